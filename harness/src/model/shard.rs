//! One of the parts into which `--shard K/N` divides a run's cases.

use std::fmt;
use std::str::FromStr;

use crate::base::digest::Digest;

/// Part `number` of `of`, counted from 1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    pub number: u64,
    pub of: u64,
}

impl Shard {
    /// The shard, out of `of`, that has the case `id`. Only the id decides, so adding or removing
    /// other cases never moves it.
    pub fn holding(id: &str, of: u64) -> Self {
        Self {
            number: Digest::of(id.as_bytes()).first_word() % of.max(1) + 1,
            of,
        }
    }

    pub fn has(self, id: &str) -> bool {
        Self::holding(id, self.of) == self
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some((number, of)) = text.split_once('/')
            && let (Ok(number), Ok(of)) = (number.parse(), of.parse())
            && (1..=of).contains(&number)
        {
            return Ok(Self { number, of });
        }
        Err("write K/N, such as 2/3, with K from 1 to N")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.number, self.of)
    }
}

#[cfg(test)]
mod tests {
    /// The first eight bytes of SHA-256("abc") are ba7816bf8f01cfea. Shards run by two releases
    /// must agree.
    #[test]
    fn a_cases_shard_is_fixed() {
        assert_eq!(super::Shard::holding("abc", 256).number, 0xea + 1);
    }
}
