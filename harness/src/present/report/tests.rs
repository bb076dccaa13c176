//! Snapshots of the terminal report.
