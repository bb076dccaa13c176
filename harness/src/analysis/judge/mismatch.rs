//! Finds and classifies every difference between the sides of one case. A side is the targets on
//! which the case did the same.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;

use super::divergence::{Divergence, How, with_stderr};
use super::sides::{Pair, Side};
use super::stderr::Noise;
use super::varying::Varying;
use crate::analysis::compare::classify;
use crate::analysis::compare::excerpt::first_differences;
use crate::base::digest::Digest;
use crate::model::difference::{Clue, Difference};
use crate::model::excerpt::Excerpt;
use crate::model::finding::{Aspect, Course, Discrepancy, Site};
use crate::model::kind::Kind;
use crate::model::policy::Declared;
use crate::model::record::{Blobs, Channel, TestResult, transcript};

/// One difference between two sides.
#[derive(Clone)]
pub struct Mismatch {
    pub site: Site,
    /// The targets of the side that the site's targets were compared with.
    pub compared_with: Vec<String>,
    pub discrepancy: Discrepancy,
    pub clue: Clue,
    pub excerpt: Excerpt,
    /// It was made from different input, so an earlier mismatch may be all there is to it.
    pub has_other_input: bool,
}

impl Mismatch {
    /// It has no place and no targets yet.
    pub fn of_output(difference: Difference) -> Self {
        let discrepancy = Discrepancy::of_output(&difference);
        let mut mismatch = Self::new(difference.kind, discrepancy, difference.excerpt);
        mismatch.clue = difference.clue;
        mismatch.site.changes += difference.description.more_places;
        mismatch
    }

    /// A difference in the course that the script took, such as an exit status, and not in an
    /// output.
    fn of_course(course: Course, excerpt: Excerpt) -> Self {
        let mut mismatch = Self::new(
            Kind::Structure,
            Discrepancy::Course(course.clone()),
            excerpt,
        );
        match course {
            Course::FileRenamed { names: [_, other] } => mismatch.site.other_name = Some(other),
            // The place says it all, and a temporary file has another name in the transcript.
            Course::FileOnOneSide { .. } => mismatch.site.evidence = 0,
            _ => {}
        }
        mismatch
    }

    fn new(kind: Kind, discrepancy: Discrepancy, excerpt: Excerpt) -> Self {
        Self {
            site: Site {
                kind,
                place: None,
                pinned_at: None,
                aspect: Aspect::Transcript,
                other_name: None,
                targets: Vec::new(),
                changes: 1,
                evidence: hash((&discrepancy, differing_lines(&excerpt))),
            },
            compared_with: Vec::new(),
            discrepancy,
            clue: Clue::None,
            excerpt,
            has_other_input: false,
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The lines that differ, without the names that an unrelated change renumbers.
pub fn differing_lines(excerpt: &Excerpt) -> Vec<String> {
    let numbered_name = pattern!(r"[%^][\w$.]+|\bv\d+\b");
    let rows = excerpt.rows.iter();
    let lines = rows.flat_map(|row| [&row.left, &row.right]).flatten();
    lines
        .map(|line| {
            numbered_name
                .replace_all(line.text.trim(), "%")
                .into_owned()
        })
        .collect()
}

/// By the hashes of two texts. One pair often shows again, as a file or in a later step.
type Classified = HashMap<[Digest; 2], Vec<Mismatch>>;

pub struct Comparer<'c> {
    /// What changes from run to run, and so proves nothing.
    pub varying: &'c Varying,
    /// The sides' transcripts differ in arguments for which their steps have a placeholder.
    pub has_varying_arguments: bool,
    pub noise: &'c Noise,
    pub declared: &'c Declared,
    pub blobs: &'c dyn Blobs,
}

impl Comparer<'_> {
    /// Compares `side` with the reference, the first of `earlier`. What the reference lacks is
    /// compared with the next side that has it.
    pub fn mismatches(&self, side: &Side<'_>, earlier: &[Side<'_>]) -> Result<Vec<Mismatch>> {
        let mut all = Vec::new();
        let mut classified = Classified::new();
        for (index, partner) in earlier.iter().enumerate() {
            let pair = Pair::new(partner, side);
            let mut divergences = with_stderr(partner.observed, side.observed);
            let mut found = Vec::new();
            if index == 0 {
                found.extend(self.difference_in_result(&pair, &divergences)?);
            }
            divergences.retain(|divergence| {
                !self.varying.leaves_out(divergence)
                    && !earlier[..index].iter().any(|side| side.settles(divergence))
                    && !pair.explains(divergence)
            });
            for divergence in &divergences {
                found.extend(self.classify(divergence, &pair, &mut classified)?);
            }
            for mismatch in &mut found {
                mismatch.site.targets.clone_from(&side.targets);
                mismatch.compared_with.clone_from(&partner.targets);
            }
            all.extend(found);
        }
        Ok(all)
    }

    /// Whether two sides differ only in what is left out, such as a file that varies.
    pub fn finds_nothing_between(&self, left: &Side<'_>, right: &Side<'_>) -> Result<bool> {
        if !left.ends_like(right) {
            return Ok(false);
        }
        let pair = Pair::new(left, right);
        for divergence in with_stderr(left.observed, right.observed) {
            if self.varying.leaves_out(&divergence) {
                continue;
            }
            let How::Contents(left, right) = divergence.how else {
                return Ok(false);
            };
            let [left, right] = self.texts(&divergence, [left, right], &pair)?;
            if left != right {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn classify(
        &self,
        divergence: &Divergence,
        pair: &Pair<'_, '_>,
        classified: &mut Classified,
    ) -> Result<Vec<Mismatch>> {
        let mut found = match &divergence.how {
            How::Course(course) => vec![Mismatch::of_course(course.clone(), Excerpt::default())],
            How::Contents(left, right) => {
                let texts = self.texts(divergence, [*left, *right], pair)?;
                let entry = classified.entry(texts.each_ref().map(|text| Digest::of(text)));
                entry.or_insert_with(|| self.classify_texts(&texts)).clone()
            }
        };
        for mismatch in &mut found {
            mismatch.site.place = Some(divergence.place());
            mismatch.site.pinned_at = divergence.pinned_at();
            mismatch.site.aspect = divergence.aspect();
            mismatch.has_other_input = divergence.has_other_input;
        }
        Ok(found)
    }

    /// What there is to compare of two outputs.
    fn texts(
        &self,
        divergence: &Divergence,
        outputs: [Digest; 2],
        pair: &Pair<'_, '_>,
    ) -> Result<[Vec<u8>; 2]> {
        let channel = &divergence.channel;
        let texts = divergence
            .read(outputs, self.blobs)?
            .map(|text| self.noise.steady_lines(channel, text));
        if *channel == Channel::ScriptStdout && pair.explains_script_output(&texts, self.blobs)? {
            return Ok(Default::default());
        }
        Ok(self.varying.steady_lines(channel, texts))
    }

    fn classify_texts(&self, texts: &[Vec<u8>; 2]) -> Vec<Mismatch> {
        let mut found = Vec::new();
        for difference in classify(&texts[0], &texts[1], self.declared) {
            let mut mismatch = Mismatch::of_output(difference);
            // The excerpt does not show all that differs, so only equal outputs prove that another
            // run has the same difference.
            if mismatch.excerpt.omitted > 0 {
                mismatch.site.evidence = hash(texts);
            }
            found.push(mismatch);
        }
        found
    }

    /// Scripts that end differently, where no failure, step or file accounts for that.
    fn difference_in_result(
        &self,
        pair: &Pair<'_, '_>,
        divergences: &[Divergence],
    ) -> Result<Option<Mismatch>> {
        let Pair { left, right, .. } = pair;
        if pair.has_failure() || left.outcome.sha256 == right.outcome.sha256 {
            return Ok(None);
        }
        let results = [left.outcome.result, right.outcome.result];
        let end = |side: &Side<'_>| (side.observed.exit, side.observed.line);
        // XFAIL says that a test fails, and not that it may fail elsewhere on each target.
        let fail_differently = results == [TestResult::Xfail; 2] && end(left) != end(right);
        let has_ignored_files = [left, right]
            .iter()
            .any(|side| !side.observed.ignored_files.is_empty());
        let is_accounted_for = ((has_ignored_files || self.has_varying_arguments)
            && end(left) == end(right))
            || divergences
                .iter()
                .any(|divergence| divergence.aspect() == Aspect::Transcript);
        if is_accounted_for && !fail_differently {
            return Ok(None);
        }
        let whole = |side: &Side<'_>| transcript(side.outcome.result, side.observed, self.blobs);
        let excerpt = first_differences(&whole(left)?, &whole(right)?);
        Ok(Some(Mismatch::of_course(
            Course::ResultsDiffer(results),
            excerpt,
        )))
    }
}
