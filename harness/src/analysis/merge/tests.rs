//! Tables of pieces, and of the runs that they join into.
