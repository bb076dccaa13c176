//! `samebits why`: traces what is wrong with one test case to a compiler pass and a source line,
//! and writes a bug report.

use anyhow::Result;

use super::{Project, shown_as_problem};
use crate::cli::args::WhyArgs;
use crate::cli::status::Status;
use crate::engine::why::{self, Answer};
use crate::model::report::Report;
use crate::present::output::{print, print_json};
use crate::present::{json, text};

pub fn command(project: &Project<'_>, args: &WhyArgs) -> Result<Status> {
    let answer = match ask(project, args) {
        Ok(answer) => answer,
        // A script that asked for JSON gets it even now, with the error in the report.
        Err(error) if args.json => Answer {
            case: args.case.clone(),
            report: Report::of_error(shown_as_problem(error)),
            explanation: None,
            bug_report: None,
            news: None,
        },
        Err(error) => return Err(error),
    };
    if args.json {
        print_json(&json::commands::why(&answer))?;
    } else {
        print(text::why::render(&answer))?;
    }
    Ok(answer.report.verdict.into())
}

fn ask(project: &Project<'_>, args: &WhyArgs) -> Result<Answer> {
    let answer = why::ask(&project.enter()?, args.question())?;
    if let Some(news) = &answer.news {
        text::history::announce_news(news);
    }
    // The engine has started the report's folder, but only `present` can word the explanation.
    answer.complete_bug_report(&text::why::for_bug_report(&answer))?;
    Ok(answer)
}
