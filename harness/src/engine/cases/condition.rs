//! The boolean expressions of REQUIRES, UNSUPPORTED, XFAIL and `%if`.

use regex::bytes::RegexBuilder;

use crate::base::limits::{DEEPEST_CONDITION, LARGEST_CONDITION_PATTERN};
use crate::base::text::shorten;

/// Whether `expression` holds for `features`, or what is wrong with it.
pub fn holds(expression: &str, features: &[String]) -> Result<bool, String> {
    let token = pattern!(r"&&|\|\||[!()]|(?:[-+=._a-zA-Z0-9]|\{\{.+?\}\})+|\S");
    let mut tokens: Vec<&str> = token
        .find_iter(expression)
        .map(|token| token.as_str())
        .collect();
    tokens.reverse();
    let mut parser = Parser { tokens, features };
    let value = parser.any(0).and_then(|value| match parser.tokens.last() {
        Some(extra) => Err(format!("unexpected `{extra}`")),
        None => Ok(value),
    });
    value.map_err(|problem| format!("{problem} in `{}`", shorten(expression.trim(), 200)))
}

/// The features that `expression` asks for and `features` lacks, apart from those that name a machine.
pub fn wanting(expression: &str, features: &[String]) -> Vec<String> {
    let names = pattern!(r"!? *(?:[-+=._a-zA-Z0-9]|\{\{.+?\}\})+")
        .find_iter(expression)
        .map(|name| name.as_str().trim());
    let is_of_the_machine =
        |name: &str| pattern!(r"^(target[-=]|system-|host[-=]|native$|true$)|\{\{").is_match(name);
    let wanted = names
        .filter(|name| !name.starts_with('!') && !is_of_the_machine(name))
        .map(str::to_owned);
    wanted.filter(|name| !features.contains(name)).collect()
}

struct Parser<'a> {
    /// The next token is the last.
    tokens: Vec<&'a str>,
    features: &'a [String],
}

impl Parser<'_> {
    fn accept(&mut self, wanted: &str) -> bool {
        self.tokens.pop_if(|token| *token == wanted).is_some()
    }

    fn any(&mut self, depth: usize) -> Result<bool, String> {
        let mut value = self.all(depth)?;
        while self.accept("||") {
            value |= self.all(depth)?;
        }
        Ok(value)
    }

    fn all(&mut self, depth: usize) -> Result<bool, String> {
        let mut value = self.term(depth)?;
        while self.accept("&&") {
            value &= self.term(depth)?;
        }
        Ok(value)
    }

    fn term(&mut self, depth: usize) -> Result<bool, String> {
        match self.tokens.pop() {
            _ if depth > DEEPEST_CONDITION => {
                Err(format!("more than {DEEPEST_CONDITION} levels of nesting"))
            }
            Some("!") => Ok(!self.term(depth + 1)?),
            Some("(") => {
                let value = self.any(depth + 1)?;
                if self.accept(")") {
                    Ok(value)
                } else {
                    Err("a `)` is missing".into())
                }
            }
            Some("true") => Ok(true),
            Some(name) if pattern!(r"^([-+=._a-zA-Z0-9]|\{\{)").is_match(name) => {
                self.has_feature(name)
            }
            Some(other) => Err(format!("unexpected `{other}`")),
            None => Err("a feature is missing".into()),
        }
    }

    fn has_feature(&self, name: &str) -> Result<bool, String> {
        if !name.contains("{{") {
            return Ok(self.features.iter().any(|feature| feature == name));
        }
        let piece = |found: &regex::Captures<'_>| match found.get(1) {
            Some(inner) => format!("(?:{})", inner.as_str()),
            None => regex::escape(&found[0]),
        };
        let whole = pattern!(r"\{\{(.+?)\}\}|.").replace_all(name, piece);
        // With all of Unicode, a few dozen `\w` would pass the limit.
        let regex = RegexBuilder::new(&format!("^{whole}$"))
            .unicode(false)
            .size_limit(LARGEST_CONDITION_PATTERN)
            .build();
        let regex = regex.map_err(|error| match error {
            regex::Error::CompiledTooBig(_) => "too large a regular expression",
            _ => "a bad regular expression",
        })?;
        Ok(self
            .features
            .iter()
            .any(|feature| regex.is_match(feature.as_bytes())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(expression: &str) -> Result<bool, String> {
        holds(
            expression,
            &["a".into(), "target=s390x-unknown-linux-gnu".into()],
        )
    }

    #[test]
    fn expressions_follow_lit() {
        for (expression, expected) in [
            ("a", true),
            ("unknown", false),
            ("true", true),
            ("a || b && c", true),
            ("(a || b) && c", false),
            ("!a || a", true),
            ("!!a", true),
            ("target={{s390x.*}}", true),
            ("target={{aarch64|s390x}}-{{.*}}", true),
            ("target={{s390x}}", false),
            ("target=s390x", false),
            (r"target={{(\w{1,99})}}-{{[^-]+-.*}}", true),
        ] {
            assert_eq!(check(expression), Ok(expected), "{expression}");
        }
    }

    #[test]
    fn malformed_expressions_are_errors() {
        for expression in [
            "",
            "a b",
            "a &&",
            "(a",
            "a)",
            "*",
            "a & a",
            "{{(}}",
            &"(".repeat(100_000),
        ] {
            assert!(check(expression).is_err(), "{expression}");
        }
        assert!(
            check("{{(a{999}){999} }}")
                .unwrap_err()
                .contains("too large")
        );
    }
}
