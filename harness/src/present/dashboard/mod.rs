//! The dashboard: a project's stored runs (its history) as web pages, served on loopback or
//! exported as files.
//!
//! A page depends only on the history and on which `Page` it is, so both ways give the same bytes.
//! Start at `page`, which lists them all. A case is referred to by its number, an index into
//! `Timeline::cases`.

mod address;
mod banner;
mod branch;
mod case;
mod case_status;
mod chart;
mod diff;
mod evidence;
pub mod export;
mod flaky;
mod grid;
mod known;
mod layout;
mod outputs;
mod overview;
mod page;
mod parts;
mod run;
mod run_list;
pub mod server;
mod site;
mod slowest;
mod standing;
mod strip;
mod versions;

pub use site::Site;
