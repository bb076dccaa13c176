//! Evaluates the boolean expressions of lit's REQUIRES, UNSUPPORTED, XFAIL and `%if`.

use regex::bytes::{Regex, RegexBuilder};

use crate::base::limits::{DEEPEST_CONDITION, LARGEST_CONDITION_PATTERN};
use crate::base::text::shorten;

/// Whether `expression` holds for `features`, or what is wrong with it.
pub fn holds(expression: &str, features: &[String]) -> Result<bool, String> {
    // An operator, a feature's name with any `{{regex}}` parts, or a stray character.
    let token = pattern!(r"&&|\|\||[!()]|(?:[-+=._a-zA-Z0-9]|\{\{.+?\}\})+|\S");
    let mut tokens: Vec<&str> = token
        .find_iter(expression)
        .map(|token| token.as_str())
        .collect();
    tokens.reverse();
    Parser { tokens, features }
        .expression()
        .map_err(|problem| format!("{problem} in `{}`", shorten(expression.trim(), 200)))
}

/// The features that `expression` asks for and `features` lacks. Those that describe the machine
/// are left out, as nothing can be installed to get them.
pub fn missing_features(expression: &str, features: &[String]) -> Vec<String> {
    let describes_machine = pattern!(r"^(target[-=]|system-|host[-=]|native$|true$)|\{\{");
    let mut missing = Vec::new();
    for operand in pattern!(r"!? *(?:[-+=._a-zA-Z0-9]|\{\{.+?\}\})+").find_iter(expression) {
        let name = operand.as_str().trim().to_owned();
        let is_negated = name.starts_with('!');
        if !is_negated && !describes_machine.is_match(&name) && !features.contains(&name) {
            missing.push(name);
        }
    }
    missing
}

/// Evaluates as it parses. Both operands of `&&` and `||` are read, so no syntax error is skipped.
struct Parser<'a> {
    /// In reverse, so that the next one can be popped.
    tokens: Vec<&'a str>,
    features: &'a [String],
}

impl Parser<'_> {
    fn accept(&mut self, wanted: &str) -> bool {
        self.tokens.pop_if(|token| *token == wanted).is_some()
    }

    fn expression(&mut self) -> Result<bool, String> {
        let value = self.disjunction(0)?;
        match self.tokens.last() {
            Some(extra) => Err(format!("unexpected `{extra}`")),
            None => Ok(value),
        }
    }

    fn disjunction(&mut self, depth: usize) -> Result<bool, String> {
        let mut value = self.conjunction(depth)?;
        while self.accept("||") {
            value |= self.conjunction(depth)?;
        }
        Ok(value)
    }

    fn conjunction(&mut self, depth: usize) -> Result<bool, String> {
        let mut value = self.term(depth)?;
        while self.accept("&&") {
            value &= self.term(depth)?;
        }
        Ok(value)
    }

    fn term(&mut self, depth: usize) -> Result<bool, String> {
        if depth > DEEPEST_CONDITION {
            return Err(format!("more than {DEEPEST_CONDITION} levels of nesting"));
        }
        match self.tokens.pop() {
            Some("!") => Ok(!self.term(depth + 1)?),
            Some("(") => {
                let value = self.disjunction(depth + 1)?;
                if !self.accept(")") {
                    return Err("a `)` is missing".into());
                }
                Ok(value)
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
        let mut features = self.features.iter();
        if name.contains("{{") {
            let regex = feature_regex(name)?;
            Ok(features.any(|feature| regex.is_match(feature.as_bytes())))
        } else {
            Ok(features.any(|feature| feature == name))
        }
    }
}

/// In `name`, the parts within `{{…}}` are regular expressions and the rest is literal.
fn feature_regex(name: &str) -> Result<Regex, &'static str> {
    let translate = |part: &regex::Captures<'_>| match part.get(1) {
        Some(regex) => format!("(?:{})", regex.as_str()),
        None => regex::escape(&part[0]),
    };
    let regex = pattern!(r"\{\{(.+?)\}\}|.").replace_all(name, translate);
    RegexBuilder::new(&format!("^{regex}$"))
        // With all of Unicode, a few dozen `\w` would exceed the size limit.
        .unicode(false)
        .size_limit(LARGEST_CONDITION_PATTERN)
        .build()
        .map_err(|error| match error {
            regex::Error::CompiledTooBig(_) => "too large a regular expression",
            _ => "a bad regular expression",
        })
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

    #[test]
    fn only_a_feature_that_could_be_added_is_missing() {
        for (expression, expected) in [
            ("a && b || c", &["b", "c"][..]),
            ("!b && ! c", &[]),
            ("native || system-darwin || target=arm || true", &[]),
            ("python{{3.*}}", &[]),
        ] {
            let missing = missing_features(expression, &["a".into()]);
            assert_eq!(missing, expected, "{expression}");
        }
    }
}
