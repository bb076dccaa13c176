//! GitHub's `${{ }}` expressions, with its rules for truth and equality.

use std::iter::Peekable;
use std::sync::LazyLock;
use std::vec::IntoIter;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::support::sha256;

static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{\{(.*?)\}\}").unwrap());
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"'[^']*'|[\w.-]+|&&|\|\||[=!]=|\S").unwrap());

pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A value that is one whole expression keeps its type. `context` has `inputs`, `steps` and so on.
pub fn fill(value: &Value, context: &Value) -> Value {
    let Value::String(template) = value else {
        return value.clone();
    };
    match EXPRESSION.captures(template) {
        Some(found) if found[0].len() == template.len() => evaluate(&found[1], context),
        _ => EXPRESSION
            .replace_all(template, |found: &Captures<'_>| {
                text(&evaluate(&found[1], context))
            })
            .into(),
    }
}

/// A condition that asks for no status also needs `job.status` to be `success`.
pub fn is_due(condition: Option<&String>, context: &Value) -> bool {
    let condition = condition.map_or("success()", |text| {
        text.trim_start_matches("${{").trim_end_matches("}}")
    });
    let asks_status = condition.contains("cancelled()") || condition.contains("always()");
    (asks_status || context["job"]["status"] == "success")
        && is_truthy(&evaluate(condition, context))
}

fn evaluate(expression: &str, context: &Value) -> Value {
    let tokens = Vec::from_iter(TOKEN.find_iter(expression).map(|token| token.as_str()));
    let mut parser = Parser {
        tokens: tokens.into_iter().peekable(),
        context,
    };
    let value = parser.any();
    assert_eq!(parser.tokens.next(), None, "in {expression}");
    value
}

/// The string `false` is true.
fn is_truthy(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == 0 || *value == "")
}

/// Values of different types are compared as numbers, so the string `true` is not `true`.
fn are_equal(left: &Value, right: &Value) -> bool {
    let number = |value: &Value| match value {
        Value::Bool(true) => Some(1),
        _ if !is_truthy(value) => Some(0),
        _ => text(value).parse::<i64>().ok(),
    };
    match (left, right) {
        (Value::String(left), Value::String(right)) => left.eq_ignore_ascii_case(right),
        _ => number(left).is_some() && number(left) == number(right),
    }
}

struct Parser<'a> {
    tokens: Peekable<IntoIter<&'a str>>,
    context: &'a Value,
}

impl Parser<'_> {
    fn takes(&mut self, token: &str) -> bool {
        self.tokens.next_if_eq(&token).is_some()
    }

    fn any(&mut self) -> Value {
        let left = self.all();
        if !self.takes("||") {
            return left;
        }
        let right = self.any();
        if is_truthy(&left) { left } else { right }
    }

    fn all(&mut self) -> Value {
        let left = self.comparison();
        if !self.takes("&&") {
            return left;
        }
        let right = self.all();
        if is_truthy(&left) { right } else { left }
    }

    fn comparison(&mut self) -> Value {
        let left = self.operand();
        if self.takes("==") {
            are_equal(&left, &self.operand()).into()
        } else if self.takes("!=") {
            (!are_equal(&left, &self.operand())).into()
        } else {
            left
        }
    }

    fn operand(&mut self) -> Value {
        match self.tokens.next().unwrap() {
            "!" => (!is_truthy(&self.operand())).into(),
            "(" => self.up_to_parenthesis(),
            literal if literal.starts_with('\'') => literal.trim_matches('\'').into(),
            function if self.takes("(") => self.call(function),
            path => self.look_up(path),
        }
    }

    fn up_to_parenthesis(&mut self) -> Value {
        if self.takes(")") {
            return Value::Null;
        }
        let value = self.any();
        assert!(self.takes(")"));
        value
    }

    fn call(&mut self, function: &str) -> Value {
        let argument = text(&self.up_to_parenthesis());
        let status = &self.context["job"]["status"];
        match function {
            "always" => true.into(),
            "success" | "cancelled" => (status == function).into(),
            "fromJSON" => serde_json::from_str(&argument).unwrap(),
            "hashFiles" => {
                let file = format!("{}/{argument}", text(&self.look_up("github.workspace")));
                std::fs::read(file).map(sha256).unwrap_or_default().into()
            }
            _ => panic!("unknown function {function}"),
        }
    }

    /// GitHub takes any unknown name for null. That would hide a typing error, so here only an
    /// output, a secret, a variable or a part of the event may be absent.
    fn look_up(&self, path: &str) -> Value {
        let (mut value, mut may_be_absent) = (self.context, false);
        for name in path.split('.') {
            assert!(
                may_be_absent || value.get(name).is_some(),
                "unknown expression {path}"
            );
            may_be_absent |= ["outputs", "secrets", "env", "event"].contains(&name);
            value = &value[name];
        }
        value.clone()
    }
}
