//! Chooses which commit a bisection tries next. Commits are indexes, each after its parents, and
//! the last is known to be bad.

use fixedbitset::FixedBitSet;

/// At which eighth of the suspects to aim, by how many tries in a row were skipped. Commits that do
/// not build often come together, so a neighbour is tried only once.
const AIMS: [usize; 8] = [4, 4, 2, 6, 3, 5, 1, 7];

pub struct Search {
    parents: Vec<Vec<usize>>,
    /// Those that may still be the first bad one. All are `bad` or its ancestors.
    suspects: FixedBitSet,
    skipped: FixedBitSet,
    bad: usize,
    skips_in_a_row: usize,
}

impl Search {
    /// There is at least one commit.
    pub fn new(parents: Vec<Vec<usize>>) -> Self {
        let mut suspects = FixedBitSet::with_capacity(parents.len());
        suspects.insert_range(..);
        Self {
            suspects,
            skipped: FixedBitSet::with_capacity(parents.len()),
            bad: parents.len() - 1,
            skips_in_a_row: 0,
            parents,
        }
    }

    /// The oldest first.
    pub fn suspects(&self) -> Vec<usize> {
        self.suspects.ones().collect()
    }

    /// `None` when no try could narrow the suspects further.
    pub fn next(&self) -> Option<usize> {
        // For each commit, how many testable suspects are left if it is bad.
        let mut weights = vec![0; self.parents.len()];
        for commit in self.suspects.ones() {
            let own = usize::from(!self.skipped.contains(commit));
            weights[commit] = match self.parents[commit][..] {
                [] => own,
                [parent] => own + weights[parent],
                _ => self.with_ancestors(commit).difference_count(&self.skipped),
            };
        }
        let aim = AIMS[self.skips_in_a_row % AIMS.len()] * weights[self.bad];
        let testable = self
            .suspects
            .difference(&self.skipped)
            .filter(|commit| *commit != self.bad);
        testable.min_by_key(|commit| (8 * weights[*commit]).abs_diff(aim))
    }

    pub fn mark_bad(&mut self, commit: usize) {
        self.suspects = self.with_ancestors(commit);
        self.bad = commit;
        self.skips_in_a_row = 0;
    }

    pub fn mark_good(&mut self, commit: usize) {
        self.suspects.difference_with(&self.with_ancestors(commit));
        self.skips_in_a_row = 0;
    }

    pub fn skip(&mut self, commit: usize) {
        self.skipped.insert(commit);
        self.skips_in_a_row += 1;
    }

    /// Among the suspects.
    fn with_ancestors(&self, commit: usize) -> FixedBitSet {
        let mut found = FixedBitSet::with_capacity(self.parents.len());
        let mut to_visit = vec![commit];
        while let Some(commit) = to_visit.pop() {
            if self.suspects.contains(commit) && !found.put(commit) {
                to_visit.extend(&self.parents[commit]);
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The suspects that are left, and the number of tries.
    fn bisect(parents: &[Vec<usize>], culprit: usize, broken: &[usize]) -> (Vec<usize>, usize) {
        let whole = Search::new(parents.to_vec());
        let mut search = Search::new(parents.to_vec());
        let mut tries = 0;
        while let Some(commit) = search.next() {
            tries += 1;
            if broken.contains(&commit) {
                search.skip(commit);
            } else if whole.with_ancestors(commit).contains(culprit) {
                search.mark_bad(commit);
            } else {
                search.mark_good(commit);
            }
        }
        (search.suspects(), tries)
    }

    fn line(commits: usize) -> Vec<Vec<usize>> {
        (0..commits)
            .map(|commit| Vec::from_iter(commit.checked_sub(1)))
            .collect()
    }

    /// With the two ends, which are tried besides, that makes at most 10.
    #[test]
    fn among_64_commits_of_which_one_is_broken_8_tries_are_enough() {
        for culprit in 0..64 {
            for broken in 0..63 {
                let (suspects, tries) = bisect(&line(64), culprit, &[broken]);
                let expected = match culprit {
                    _ if culprit == broken || culprit == broken + 1 => vec![broken, broken + 1],
                    _ => vec![culprit],
                };
                assert_eq!(suspects, expected);
                assert!(
                    tries <= 8,
                    "{tries} tries for {culprit}, with {broken} broken"
                );
            }
        }
    }

    #[test]
    fn a_stretch_that_does_not_build_is_stepped_over() {
        let (suspects, tries) = bisect(&line(1000), 100, &Vec::from_iter(400..600));
        assert_eq!(suspects, [100]);
        assert!(tries <= 12, "{tries}");
    }

    #[test]
    fn the_culprit_is_found_through_merges() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut parents = line(40);
            for (commit, own) in parents.iter_mut().enumerate().take(39).skip(2) {
                if random.bool() {
                    *own = vec![random.usize(..commit), random.usize(..commit)];
                }
            }
            parents[39] = Vec::from_iter(0..39);
            let culprit = random.usize(..40);
            assert_eq!(bisect(&parents, culprit, &[]).0, [culprit]);
        }
    }
}
