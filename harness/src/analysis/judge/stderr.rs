//! Tells the lines of a case's standard error that vary from run to run from those that can be
//! compared between targets.
//!
//! A line that varies on one target proves nothing on any. An emulated target has the same
//! addresses in every run, and a coarse timing can agree twice by luck. So every line of the same
//! shape is left out on every target, where a shape is a line without its numbers.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;

use crate::base::digest::Digest;
use crate::model::record::{Blobs, CaseRecord, Channel, Observation, Outcome};

/// Each is tried on every line, so a stream that needs more is not compared.
const MOST_FRAMES: usize = 100;
/// A longer line that varies throughout is a message, and the next one may have any length.
const MOST_WORDS_OF_NAME: usize = 2;

/// The standard error of one run's steps and script. A stream that is empty has no entry, and one
/// that is not compared has `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Streams(BTreeMap<Channel, Option<Digest>>);

impl Streams {
    pub fn of(observed: &Observation) -> Self {
        let steps = observed.steps_by_key().into_iter();
        let streams = steps
            .map(|(key, step)| (Channel::Stderr(key), step.compared_stderr))
            .chain([(Channel::ScriptStderr, observed.compared_stderr)]);
        let not_empty = streams.filter(|(_, stream)| !stream.is_some_and(Digest::is_of_nothing));
        Self(not_empty.collect())
    }

    /// Whether they are equal wherever both are compared.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let mut channels = self.0.keys().chain(other.0.keys());
        channels.all(|channel| match (self.get(channel), other.get(channel)) {
            (Some(own), Some(other)) => own == other,
            _ => true,
        })
    }

    fn get(&self, channel: &Channel) -> Option<Digest> {
        match self.0.get(channel) {
            Some(stream) => *stream,
            None => Some(Digest::of(b"")),
        }
    }
}

/// Whether `rerun` did all that `first` did, down to its standard error.
pub fn is_repeat(first: &Outcome, rerun: &Outcome) -> bool {
    let streams = |outcome: &Outcome| outcome.finished().map(Streams::of).unwrap_or_default();
    first.agrees_with(rerun) && streams(first).agrees_with(&streams(rerun))
}

/// What varies in the standard error of one case.
#[derive(Default)]
pub struct Noise(HashMap<Channel, Filter>);

impl Noise {
    pub fn of_case(case: &CaseRecord, blobs: &dyn Blobs) -> Result<Self> {
        let mut targets = Vec::new();
        for (target, first) in &case.outcomes {
            // `--shake` changes the locale and more on purpose, which must not hide a difference.
            let reruns = case.reruns.get(target).into_iter().flatten();
            let repeats = reruns
                .filter(|rerun| !rerun.is_shaken)
                .filter_map(|rerun| rerun.differently.as_deref());
            let runs = [first].into_iter().chain(repeats);
            let finished = runs.filter_map(|outcome| outcome.finished());
            targets.push(finished.map(Streams::of).collect::<Vec<_>>());
        }
        Self::learn(targets.iter().map(Vec::as_slice), blobs)
    }

    /// Each item has all the runs on one target.
    pub fn learn<'s>(
        targets: impl IntoIterator<Item = &'s [Streams]>,
        blobs: &dyn Blobs,
    ) -> Result<Self> {
        let mut pairs: HashMap<&Channel, BTreeSet<[Digest; 2]>> = HashMap::new();
        for runs in targets {
            let channels: HashSet<&Channel> = runs.iter().flat_map(|run| run.0.keys()).collect();
            for channel in channels {
                let mut streams = runs.iter().filter_map(|run| run.get(channel));
                let Some(first) = streams.next() else {
                    continue;
                };
                for other in streams.filter(|other| *other != first) {
                    pairs.entry(channel).or_default().insert([first, other]);
                }
            }
        }
        let mut filters = HashMap::new();
        for (channel, pairs) in pairs {
            filters.insert(channel.clone(), Filter::learn(&pairs, blobs)?);
        }
        Ok(Self(filters))
    }

    pub fn is_silent(&self) -> bool {
        self.0.is_empty()
    }

    /// What is left of `text` to compare.
    pub fn steady_lines(&self, channel: &Channel, text: Vec<u8>) -> Vec<u8> {
        match self.0.get(channel) {
            Some(filter) => filter.apply(&text),
            None => text,
        }
    }

    /// `streams` without their varying lines. The hashes are only for comparing.
    pub fn steady_streams(&self, streams: &Streams, blobs: &dyn Blobs) -> Result<Streams> {
        let mut steady = streams.clone();
        for (channel, filter) in &self.0 {
            if let Some(Some(stream)) = streams.0.get(channel) {
                let text = filter.apply(&blobs.get(*stream)?);
                if text.is_empty() {
                    steady.0.remove(channel);
                } else {
                    steady.0.insert(channel.clone(), Some(Digest::of(&text)));
                }
            }
        }
        Ok(steady)
    }
}

/// A line's words, with `#` for each that has a digit.
type Shape = Vec<String>;

fn shape_of(line: &[u8]) -> Shape {
    let line = String::from_utf8_lossy(line);
    // Nanoseconds are not always masked, and a tool may choose its unit by the time that it took.
    let line =
        pattern!(r"<time>|\d[\d,.]* ?(ns|nsecs?|nanoseconds?)(?-u:\b)").replace_all(&line, " 0 ");
    let words = pattern!(r"-?[\w.,]*\d(?:[eE][-+]\d|[\w.,])*|\w+|\S").find_iter(&line);
    let word_or_number = |word: &str| {
        if word.bytes().any(|byte| byte.is_ascii_digit()) {
            "#".to_owned()
        } else {
            word.to_owned()
        }
    };
    words.map(|word| word_or_number(word.as_str())).collect()
}

/// A line that lists a hash table has its words in one order for each run, and in yet another on
/// another target.
fn in_any_order(mut shape: Shape) -> Shape {
    // A word with a digit has taken the comma after it along, so their number depends on the order.
    shape.retain(|word| word != ",");
    shape.sort_unstable();
    shape
}

pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

fn word_count(line: &[u8]) -> usize {
    let words = line.split(u8::is_ascii_whitespace);
    words.filter(|word| !word.is_empty()).count()
}

/// The words around something that varies and is no number, such as a random name.
#[derive(PartialEq, Eq, Hash)]
struct Frame {
    start: Shape,
    end: Shape,
    /// For a frame without a word of its own, which would otherwise fit any line.
    word_count: Option<usize>,
}

impl Frame {
    fn around(lines: [&[u8]; 2]) -> Self {
        let [first, second] = &lines.map(shape_of);
        let is_same = |(a, b): &(&String, &String)| a == b;
        let start = first.iter().zip(second).take_while(is_same).count();
        let [first_rest, second_rest] = [first, second].map(|shape| shape[start..].iter().rev());
        let end = first_rest.zip(second_rest).take_while(is_same).count();
        let (start, end) = (&first[..start], &first[first.len() - end..]);
        let has_label = start
            .iter()
            .chain(end)
            .any(|word| word.starts_with(char::is_alphabetic));
        let [count, other_count] = lines.map(word_count);
        let is_name = !has_label && count == other_count && count <= MOST_WORDS_OF_NAME;
        Self {
            start: start.to_vec(),
            end: end.to_vec(),
            word_count: is_name.then_some(count),
        }
    }

    fn fits(&self, line: &[u8], shape: &[String]) -> bool {
        shape.starts_with(&self.start)
            && shape.ends_with(&self.end)
            && self
                .word_count
                .is_none_or(|count| count == word_count(line))
    }
}

/// What varies in one stream.
#[derive(Default)]
pub(super) struct Filter {
    shapes: HashSet<Shape>,
    frames: HashSet<Frame>,
    has_any_order: bool,
    /// Lines come and go, so nothing says what another target may print.
    drops_everything: bool,
}

impl Filter {
    /// Each pair is the stream in two runs on one target.
    fn learn(pairs: &BTreeSet<[Digest; 2]>, blobs: &dyn Blobs) -> Result<Self> {
        let mut filter = Self::default();
        for [first, second] in pairs {
            filter.add(&blobs.get(*first)?, &blobs.get(*second)?);
        }
        Ok(filter)
    }

    pub fn add(&mut self, first: &[u8], second: &[u8]) {
        let only_first = self.add_shapes(first, second);
        let only_second = self.add_shapes(second, first);
        if only_first.len() == only_second.len() {
            let pairs = only_first.iter().zip(&only_second);
            self.frames
                .extend(pairs.map(|(a, b)| Frame::around([a, b])));
        }
        if only_first.len() != only_second.len() || self.frames.len() > MOST_FRAMES {
            self.drops_everything = true;
        }
        if self.apply(first) != self.apply(second) {
            self.has_any_order = true;
        }
    }

    /// Takes the shapes of the lines that `text` has more often than `other`. Returns the lines
    /// whose shape `other` does not have at all.
    fn add_shapes<'t>(&mut self, text: &'t [u8], other: &[u8]) -> Vec<&'t [u8]> {
        let mut unmatched: HashMap<&[u8], usize> = HashMap::new();
        for line in lines(other) {
            *unmatched.entry(line).or_default() += 1;
        }
        let other_shapes: HashSet<Shape> = unmatched.keys().map(|line| shape_of(line)).collect();
        let mut unknown = Vec::new();
        for line in lines(text) {
            if let Some(count @ 1..) = unmatched.get_mut(line) {
                *count -= 1;
                continue;
            }
            let shape = shape_of(line);
            if !other_shapes.contains(&shape) {
                unknown.push(line);
            }
            self.shapes.insert(in_any_order(shape));
        }
        unknown
    }

    pub fn drops_everything(&self) -> bool {
        self.drops_everything
    }

    pub fn drops(&self, line: &[u8]) -> bool {
        let shape = shape_of(line);
        self.frames.iter().any(|frame| frame.fits(line, &shape))
            || self.shapes.contains(&in_any_order(shape))
    }

    fn apply(&self, text: &[u8]) -> Vec<u8> {
        if self.drops_everything {
            return Vec::new();
        }
        let mut steady: Vec<&[u8]> = lines(text).filter(|line| !self.drops(line)).collect();
        if self.has_any_order {
            steady.sort_unstable();
        }
        steady.concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_whose_words_change_places_is_left_out_in_any_order() {
        let mut filter = Filter::default();
        filter.add(b"missing: a b c\n", b"missing: a c b\n");
        assert!(filter.drops(b"missing: c b a\n"));
        assert!(!filter.drops(b"missing: d b a\n"));
        filter.add(b"{ a, b, f32 }\n", b"{ b, a, f32 }\n");
        assert!(filter.drops(b"{ a, f32, b }\n"));
    }

    /// A row is two runs on one target, the run on another, and whether that differs from them.
    #[test]
    fn only_a_steady_line_shows_a_difference() {
        for (first, second, elsewhere, differs) in [
            ("t 1\nv 1\n", "t 2\nv 1\n", "t   3.5e-3\nv 1\n", false),
            ("t 1\nv 1\n", "t 2\nv 1\n", "t 3\nv 2\n", true),
            ("t 1\n", "t 2\n", "t 3\nwarning\n", true),
            // The second timing agreed by luck.
            ("p1 5\np2 0\n", "p1 6\np2 0\n", "p1 70\np2 9\n", false),
            (
                "in xkq now\nv 1\n",
                "in bzr now\nv 1\n",
                "in w4 now\nv 1\n",
                false,
            ),
            (
                "in xkq now\nv 1\n",
                "in bzr now\nv 1\n",
                "in wap now\nv 2\n",
                true,
            ),
            // A random name with nothing around it.
            ("xkq\nis alpha\n", "bzr\nis alpha\n", "wap\nis beta\n", true),
            (
                "xkq\nis alpha\n",
                "bzr\nis alpha\n",
                "w-4/p\nis alpha\n",
                false,
            ),
            (
                "[xk]\n[v is 1]\n",
                "[bz]\n[v is 1]\n",
                "[wa]\n[v is 2]\n",
                true,
            ),
            ("xk 1\nv is 1\n", "bz 2\nv is 1\n", "wa 3\nv is 2\n", true),
            ("have a rest\n", "try it again\n", "go\n", false),
            ("parse: 800ns\n", "parse: 912ns\n", "parse: <time>\n", false),
            ("a\nb\nc\n", "b\na\nc\n", "c\nb\na\n", false),
            ("a\nb\nc\n", "b\na\nc\n", "a\nb\nd\n", true),
            ("t 1\na\nb\n", "t 2\na\nb\n", "t 3\nb\na\n", true),
            (
                "at 1\nv 1\n",
                "at 1\nat 2\nv 1\n",
                "at 7\nat 8\nat 9\nv 1\n",
                false,
            ),
            ("at 1\nv 1\n", "at 1\nat 2\nv 1\n", "at 7\nv 2\n", true),
            ("a\n", "a\nretrying\n", "a\nwaiting\n", false),
            ("", "slow\n", "very slow\n", false),
        ] {
            let mut filter = Filter::default();
            filter.add(first.as_bytes(), second.as_bytes());
            let [first, second, other] =
                [first, second, elsewhere].map(|text| filter.apply(text.as_bytes()));
            assert_eq!(first, second, "{elsewhere}");
            assert_eq!(first != other, differs, "{elsewhere}");
        }
    }
}
