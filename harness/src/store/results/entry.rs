//! What is kept of one case's result on one emulated target, and of the files that it depends on.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::store::format::Outcome;

/// An item holds a list of these, the newest first, for one case and one way of running it.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub inputs: Inputs,
    /// Those of its outputs that no native run had are items too, under their hashes.
    pub outcome: Outcome,
    /// A hash of what the native targets did in the same run.
    pub natives: Digest,
    /// It was repeated in a new process.
    pub is_confirmed: bool,
    /// In milliseconds since 1970.
    pub ran_at: i64,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    /// The items with the lists that many cases have in common: of programs, libraries and the like.
    pub shared: BTreeSet<Digest>,
    pub others: Vec<Input>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub path: String,
    pub contents: Contents,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub enum Contents {
    Absent,
    File {
        digest: Digest,
        mode: u32,
    },
    /// A folder that was not listed.
    Folder,
    /// A hash of a folder's names, and of what kind of file each is.
    Listing(Digest),
    Link(String),
}
