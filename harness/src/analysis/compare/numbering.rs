//! Tells whether two texts in no known language differ only in how their names are numbered, as
//! `w1 = w2` and `w7 = w1` do. That proves nothing, since a name may be a port's.

use foldhash::HashMap;

use super::lexer::{Class, Token};
use super::literal;

/// The numbers that the names have on each side, so far.
#[derive(Default)]
pub struct Numbering<'a> {
    rightwards: HashMap<&'a str, &'a str>,
    leftwards: HashMap<&'a str, &'a str>,
    /// A word that changes only once may as well be a value, such as `c3` in a memory image.
    pub has_repeated_change: bool,
}

impl<'a> Numbering<'a> {
    /// Whether two lines fit a renumbering that gives each name one other name, and no two the same.
    pub fn fits(&mut self, left: &[Token<'a>], right: &[Token<'a>]) -> bool {
        left.len() == right.len() && left.iter().zip(right).all(|(a, b)| self.fits_token(a, b))
    }

    fn fits_token(&mut self, left: &Token<'a>, right: &Token<'a>) -> bool {
        if !is_numbered_name(left) || !is_numbered_name(right) {
            return left.text == right.text;
        }
        self.has_repeated_change |=
            left.text != right.text && self.rightwards.contains_key(left.text);
        let without_digits = |name: &'a str| name.chars().filter(|c| !c.is_ascii_digit());
        without_digits(left.text).eq(without_digits(right.text))
            && *self.rightwards.entry(left.text).or_insert(right.text) == right.text
            && *self.leftwards.entry(right.text).or_insert(left.text) == left.text
    }
}

/// `i32` is a type, and `a0b1c2d3` a value.
fn is_numbered_name(token: &Token<'_>) -> bool {
    matches!(token.class, Class::Word | Class::Sigil(_))
        && token.text.contains(|c: char| c.is_ascii_digit())
        && !literal::is_type_or_value(token.text)
}
