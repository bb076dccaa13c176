//! The arguments of `samebits bisect`.

use std::num::NonZeroUsize;

use clap::Args;

use super::build::BuildArgs;
use crate::base::text::suggest;
use crate::engine::bisect::Question;
use crate::model::kind::Kind;

#[derive(Args)]
pub struct BisectArgs {
    /// A case's id, or a part of it that no other has
    pub case: String,
    /// A commit without the finding; repeat it for more
    #[arg(long, value_name = "REV", required = true)]
    pub good: Vec<String>,
    /// A commit with the finding
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    pub bad: String,
    /// The finding's kind, if the case has several [default: the gravest]
    #[arg(long, value_parser = kind_named)]
    pub kind: Option<Kind>,
    /// Run an unstable case N times at each commit [default: by how seldom it varies]
    #[arg(long, value_name = "N")]
    pub repeat: Option<NonZeroUsize>,
    #[command(flatten)]
    pub build: BuildArgs,
    /// Run the case at every commit, and reuse no result of an earlier run
    #[arg(long)]
    pub fresh: bool,
    /// Print JSON in place of text
    #[arg(long)]
    pub json: bool,
}

fn kind_named(name: &str) -> Result<Kind, String> {
    let names = Kind::ALL.map(|kind| kind.to_string());
    match names.iter().position(|known| known == name) {
        Some(index) => Ok(Kind::ALL[index]),
        None => Err(suggest(name, names.iter().map(String::as_str))),
    }
}

impl BisectArgs {
    pub fn question(&self) -> Question<'_> {
        Question {
            case: &self.case,
            good: &self.good,
            bad: &self.bad,
            kind: self.kind,
            runs: self.repeat.map(NonZeroUsize::get),
            build: self.build.options(),
            is_fresh: self.fresh,
        }
    }
}
