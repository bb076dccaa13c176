//! Tables of runs and of what judging must make of them.
