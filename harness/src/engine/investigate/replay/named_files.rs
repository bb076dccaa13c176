//! Finds the files that a step's arguments name: as a whole argument, or as a word inside one, as
//! in `--input=top.v` or `-p 'read_verilog top.v; proc'`.

use std::ops::Range;
use std::path::Path;

/// Relative names, and contents.
pub type Files = Vec<(String, Vec<u8>)>;

/// A piece of an argument that may be the path of a file.
pub struct Mention {
    /// The argument's index.
    pub index: usize,
    span: Range<usize>,
    pub path: String,
    pub is_whole: bool,
}

pub fn whole_arguments(args: &[String]) -> Vec<Mention> {
    let mention = |(index, arg): (usize, &String)| Mention {
        index,
        span: 0..arg.len(),
        path: arg.clone(),
        is_whole: true,
    };
    args.iter().enumerate().map(mention).collect()
}

/// Each word inside an argument, and each quoted text that is more than a word.
pub fn inside_arguments(args: &[String]) -> Vec<Mention> {
    let word = pattern!(r#"[^\s=,;:"'@(){}<>|]+"#);
    let quoted = pattern!(r#""[^"]*"|'[^']*'"#);
    let mut mentions = Vec::new();
    for (index, arg) in args.iter().enumerate() {
        let mut spans: Vec<Range<usize>> = word.find_iter(arg).map(|it| it.range()).collect();
        spans.extend(quoted.find_iter(arg).map(|it| it.start() + 1..it.end() - 1));
        spans.sort_by_key(|span| (span.start, span.end));
        spans.dedup();
        spans.retain(|span| span.len() < arg.len());
        mentions.extend(spans.into_iter().map(|span| Mention {
            index,
            path: arg[span.clone()].to_owned(),
            span,
            is_whole: false,
        }));
    }
    mentions
}

/// Puts `new` in the place of each of `mentions` that is `old`, unless it follows `-o`.
pub fn rename(args: &mut [String], mentions: &[Mention], old: &str, new: &str) {
    // From the end, so that the spans before stay true.
    for mention in mentions.iter().rev() {
        let is_output = mention.index > 0 && args[mention.index - 1] == "-o";
        if mention.path == old && !is_output {
            args[mention.index].replace_range(mention.span.clone(), new);
        }
    }
}

/// The name that the file at `path` has among `Files`.
pub fn relative_name(path: &str) -> &str {
    path.trim_start_matches("./")
}

pub fn read(path: &str, files: &Files) -> Option<Vec<u8>> {
    match files.iter().find(|(name, _)| name == relative_name(path)) {
        Some((_, contents)) => Some(contents.clone()),
        None => read_absolute(path),
    }
}

pub fn read_absolute(path: &str) -> Option<Vec<u8>> {
    if path.starts_with('/') && Path::new(path).is_file() {
        std::fs::read(path).ok()
    } else {
        None
    }
}
