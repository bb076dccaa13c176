//! The results that lit gives a test, and the lines in which it prints them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TestResult {
    Pass,
    FlakyPass,
    ExpectedFailure,
    Unsupported,
    Skipped,
    Excluded,
    Fail,
    UnexpectedPass,
    Unresolved,
    Timeout,
}

impl TestResult {
    const ALL: [Self; 10] = [
        Self::Pass,
        Self::FlakyPass,
        Self::ExpectedFailure,
        Self::Unsupported,
        Self::Skipped,
        Self::Excluded,
        Self::Fail,
        Self::UnexpectedPass,
        Self::Unresolved,
        Self::Timeout,
    ];

    /// What lit prints before the name of a test.
    pub fn code(self) -> &'static str {
        match self {
            Self::Pass => "PASS",
            Self::FlakyPass => "FLAKYPASS",
            Self::ExpectedFailure => "XFAIL",
            Self::Unsupported => "UNSUPPORTED",
            Self::Skipped => "SKIPPED",
            Self::Excluded => "EXCLUDED",
            Self::Fail => "FAIL",
            Self::UnexpectedPass => "XPASS",
            Self::Unresolved => "UNRESOLVED",
            Self::Timeout => "TIMEOUT",
        }
    }

    /// Its key among the counts that `samebits explain` prints.
    pub fn count_name(self) -> &'static str {
        match self {
            Self::Pass => "passed",
            Self::FlakyPass => "flaky",
            Self::ExpectedFailure => "xfail",
            Self::Unsupported => "unsupported",
            Self::Skipped => "skipped",
            Self::Excluded => "excluded",
            Self::Fail => "failed",
            Self::UnexpectedPass => "xpass",
            Self::Unresolved => "unresolved",
            Self::Timeout => "timeout",
        }
    }

    pub fn is_failure(self) -> bool {
        matches!(
            self,
            Self::Fail | Self::UnexpectedPass | Self::Unresolved | Self::Timeout
        )
    }

    /// Reads a label in the summary of any version of lit.
    fn from_label(label: &str) -> Option<Self> {
        Some(match label {
            "Passed" | "Expected Passes" => Self::Pass,
            "Passed With Retry" | "Passes With Retry" => Self::FlakyPass,
            "Expectedly Failed" | "Expected Failures" => Self::ExpectedFailure,
            "Unsupported" | "Unsupported Tests" => Self::Unsupported,
            "Skipped" | "Skipped Tests" => Self::Skipped,
            "Excluded" => Self::Excluded,
            "Failed" | "Unexpected Failures" | "Failing" => Self::Fail,
            "Unexpectedly Passed" | "Unexpected Passes" | "Unexpected Passing" => {
                Self::UnexpectedPass
            }
            "Unresolved" | "Unresolved Tests" => Self::Unresolved,
            "Timed Out" | "Individual Timeouts" => Self::Timeout,
            _ => return None,
        })
    }
}

/// Reads `FAIL: suite :: path (3 of 58)`, without a regular expression: a log may have millions.
pub fn parse_result_line(text: &str) -> Option<(TestResult, &str)> {
    if !text.ends_with(')') {
        return None;
    }
    let (before_colon, rest) = text.split_once(':')?;
    let code = before_colon.rsplit(' ').next()?;
    let result = TestResult::ALL
        .into_iter()
        .find(|result| result.code() == code)?;
    let (test, position) = rest.rsplit_once('(')?;
    if position.split(' ').nth(1) != Some("of") || !is_test_name(test) {
        return None;
    }
    Some((result, test.trim()))
}

pub fn is_test_name(text: &str) -> bool {
    text.contains(" :: ")
}

/// Reads `Failed Tests (2):`, under which lit lists those tests.
pub fn parse_list_heading(text: &str) -> Option<TestResult> {
    let (label, _) = text.strip_suffix("):")?.rsplit_once(" Tests (")?;
    TestResult::from_label(label)
}

/// Reads `Passed: 56 (96.55%)`.
pub fn parse_count(text: &str) -> Option<(TestResult, u64)> {
    let found = pattern!(r"^([A-Za-z ]+?) *: +([0-9]+)( \(.*%\))?$").captures(text)?;
    Some((TestResult::from_label(&found[1])?, found[2].parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_line_needs_a_code_a_test_and_a_position() {
        for (line, expected) in [
            ("FAIL: a :: b (1 of 2)", Some((TestResult::Fail, "a :: b"))),
            (
                "[ 50%] XPASS: a :: b (c) (1 of 2)",
                Some((TestResult::UnexpectedPass, "a :: b (c)")),
            ),
            ("FAILED: a :: b (1 of 2)", None),
            ("FAIL: b (1 of 2)", None),
            ("FAIL: a :: b (twice)", None),
        ] {
            assert_eq!(parse_result_line(line), expected, "{line}");
        }
    }
}
