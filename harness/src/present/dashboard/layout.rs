//! What every page of the dashboard has around its content: the HTML head, the navigation, and
//! warnings about stored runs that cannot be read.

use anyhow::Error;
use maud::{DOCTYPE, Markup, html};

use super::site::{FIRST_PAGE, SCRIPT, STYLE_SHEET, Site, Tab};
use crate::base::text::printable;

/// Allows only the site's own style and scripts, on a server or on disk.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'self' file:; \
    script-src 'self' file:; img-src data:; base-uri 'none'; form-action 'none'";
const ICON: &str = "data:image/svg+xml,\
    %3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E\
    %3Crect width='16' height='16' rx='4' fill='%232f5fd0'/%3E\
    %3Cpath d='M4 5h8M4 8h8M4 11h8' stroke='white' stroke-width='1.6'/%3E\
    %3C/svg%3E";
const MOST_BRANCHES: usize = 30;
const MOST_PROBLEMS: usize = 5;

/// A whole document. It has navigation if it belongs to a `branch`.
pub fn page(
    site: &Site,
    title: &str,
    branch: Option<&str>,
    current_tab: Option<Tab>,
    content: &Markup,
) -> String {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            (head(title))
            body {
                a.skip href="#content" { "Skip to the content" }
                header.top {
                    a.brand href=(FIRST_PAGE) { span.logo aria-hidden="true" { "≡" } "samebits" }
                    @if let Some(branch) = branch {
                        (tab_bar(site, branch, current_tab))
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

fn tab_bar(site: &Site, branch: &str, current: Option<Tab>) -> Markup {
    html! {
        nav aria-label="Pages" {
            @for tab in Tab::ALL {
                @let aria_current = (current == Some(tab)).then_some("page");
                a href=(site.tab_link(tab, branch)) aria-current=[aria_current] { (tab.title()) }
            }
        }
    }
}

/// Links to the same tab of each branch.
fn branch_menu(site: &Site, current: &str, tab: Tab) -> Markup {
    html! {
        details.branches {
            summary { span.muted { "Branch " } (printable(current)) }
            ul {
                @for branch in site.branches.iter().take(MOST_BRANCHES) {
                    @let aria_current = (branch == current).then_some("true");
                    li {
                        a href=(site.tab_link(tab, branch)) aria-current=[aria_current] {
                            (printable(branch))
                        }
                    }
                }
            }
        }
    }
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
