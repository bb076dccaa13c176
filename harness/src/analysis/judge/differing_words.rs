//! Recognises outputs that differ only in a machine's name, in paths, or in generated names.

use crate::model::excerpt::Excerpt;
use crate::model::record::TargetRecord;

/// Each word of an excerpt's left side that is another on its right, with that other.
pub struct DifferingWords<'a>(Vec<[&'a str; 2]>);

impl<'a> DifferingWords<'a> {
    /// There are none if words come or go.
    pub fn of(excerpt: &'a Excerpt) -> Self {
        let mut pairs = Vec::new();
        for row in &excerpt.rows {
            let (Some(left), Some(right)) = (&row.left, &row.right) else {
                return Self(Vec::new());
            };
            let [left, right] = [left, right].map(|line| line.text.split_whitespace());
            if left.clone().count() != right.clone().count() {
                return Self(Vec::new());
            }
            let differing = left.zip(right).filter(|(left, right)| left != right);
            pairs.extend(differing.map(<[&str; 2]>::from));
        }
        Self(pairs)
    }

    /// Whether each has its own target's processor in it, as a triple does.
    pub fn name_their_processors(&self, [left, right]: [&TargetRecord; 2]) -> bool {
        let names = |word: &str, target: &TargetRecord| {
            let word = word.replace("powerpc", "ppc");
            word.contains(&target.processor)
        };
        left.processor != right.processor && self.all(|[a, b]| names(a, left) && names(b, right))
    }

    /// Whether they differ only within absolute paths.
    pub fn are_paths(&self) -> bool {
        // `:` and `,` end a path, as a line number may follow.
        let path = pattern!(r#"(^|["'`(=]|^-[IL])(<\w+>)?(/[\w.+@~-]+){2,}/?"#);
        self.all(|[a, b]| path.replace_all(a, "$1/") == path.replace_all(b, "$1/"))
    }

    /// Whether several differ, each only in the number of a name such as `_12_` or `$auto$7`.
    pub fn are_generated_names(&self) -> bool {
        let number = pattern!(r"([$_])\d+");
        self.0.len() > 1
            && self.all(|[a, b]| number.replace_all(a, "$1") == number.replace_all(b, "$1"))
    }

    fn all(&self, holds: impl Fn([&str; 2]) -> bool) -> bool {
        !self.0.is_empty() && self.0.iter().copied().all(holds)
    }
}
