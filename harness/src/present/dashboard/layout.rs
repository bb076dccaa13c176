//! What every page of the dashboard has around its content: the HTML head, the navigation, and
//! warnings about stored runs that cannot be read.

use anyhow::Error;
use maud::{DOCTYPE, Markup, html};

use super::address::{FIRST_PAGE, SCRIPT, STYLE_SHEET, tab_link};
use super::branch::Branch;
use super::site::{Site, Tab};
use crate::base::text::printable;

/// Allows only the site's own style and scripts, on a server or on disk.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'self' file:; \
    script-src 'self' file:; img-src data:; base-uri 'none'; form-action 'none'";
const ICON: &str = "data:image/svg+xml,\
    %3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E\
    %3Crect width='16' height='16' rx='4' fill='%232f5fd0'/%3E\
    %3Cpath d='M4 5h8M4 8h8M4 11h8' stroke='white' stroke-width='1.6'/%3E\
    %3C/svg%3E";
const MOST_BRANCHES: usize = 100;
const MOST_PROBLEMS: usize = 5;

/// A whole document. It has navigation if it belongs to a `branch`.
pub fn page(
    site: &Site,
    title: &str,
    branch: Option<&Branch>,
    current_tab: Option<Tab>,
    content: &Markup,
) -> String {
    let home = branch.map_or(FIRST_PAGE.to_owned(), |branch| {
        tab_link(Tab::Overview, branch)
    });
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            (head(title))
            body {
                a.skip href="#content" { "Skip to the content" }
                header.top {
                    a.brand href=(home) { span.logo aria-hidden="true" { "≡" } "samebits" }
                    @if let Some(branch) = branch {
                        (tab_bar(branch, current_tab))
                        (branch_menu(site, branch, current_tab.unwrap_or(Tab::Overview)))
                    }
                }
                main id="content" tabindex="-1" {
                    @for problem in site.timeline.problems.iter().take(MOST_PROBLEMS) {
                        p.notice role="alert" {
                            strong { "A run is left out, and may be the newest. " }
                            (printable(problem))
                        }
                    }
                    (content)
                }
            }
        }
    };
    document.into_string()
}

fn head(title: &str) -> Markup {
    html! {
        head {
            meta charset="utf-8";
            meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { (printable(title)) " · samebits" }
            link rel="icon" href=(ICON);
            link rel="stylesheet" href=(STYLE_SHEET);
            script src=(SCRIPT) defer {}
        }
    }
}

fn tab_bar(branch: &Branch, current: Option<Tab>) -> Markup {
    html! {
        nav aria-label="Pages" {
            @for tab in Tab::ALL {
                @let aria_current = (current == Some(tab)).then_some("page");
                a href=(tab_link(tab, branch)) aria-current=[aria_current] { (tab.title()) }
            }
        }
    }
}

/// Links to the same tab of each branch.
fn branch_menu(site: &Site, current: &Branch, tab: Tab) -> Markup {
    let numbered = site.branches.iter().enumerate();
    let listed =
        numbered.filter(|(index, branch)| *index < MOST_BRANCHES || branch.key == current.key);
    html! {
        details.branches {
            summary { span.muted { "Branch " } (printable(&current.name)) }
            ul {
                @for (_, branch) in listed {
                    @let aria_current = (branch.key == current.key).then_some("true");
                    li {
                        a href=(tab_link(tab, branch)) aria-current=[aria_current] {
                            (printable(&branch.name))
                            @if branch.is_default { " " span.muted { "default" } }
                        }
                    }
                }
            }
        }
    }
}

/// What an export has at an address without a branch.
pub fn redirection(name: &str) -> String {
    let document = html! {
        (DOCTYPE)
        meta http-equiv="refresh" content={ "0; url=" (name) };
        title { "Moved" }
        link rel="icon" href="data:,";
        a href=(name) { "This page has moved." }
    };
    document.into_string()
}

pub fn error_page(site: &Site, error: &Error) -> String {
    let text = format!("{error:#}. To mend it, import that run again.");
    message_page(site, "This page cannot be made", &text)
}

pub fn not_found_page(site: &Site) -> String {
    message_page(site, "No such page", "Its run may have left the history.")
}

fn message_page(site: &Site, title: &str, text: &str) -> String {
    let content = html! {
        section.empty {
            h1 { (title) }
            p { (printable(text)) }
            p { a href=(FIRST_PAGE) { "Go to the overview" } }
        }
    };
    page(site, title, None, None, &content)
}
