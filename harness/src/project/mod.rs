//! The user's project: its configuration, its files and its repository.

pub mod config;
pub mod copy;
pub mod glob;
pub mod init;
pub mod repository;
pub mod sources;
pub mod submodules;
pub mod work_tree;
