//! What every page has around its content.

use maud::{DOCTYPE, Markup, html};

use super::{FIRST_PAGE, SCRIPT, STYLE, Site, Tab};
use crate::base::text::printable;

/// Only the site's own style and scripts, on a server or on disk.
const POLICY: &str = "default-src 'none'; style-src 'self' file:; script-src 'self' file:; img-src data:; base-uri 'none'; form-action 'none'";
const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E%3Crect width='16' height='16' rx='4' fill='%232f5fd0'/%3E%3Cpath d='M4 5h8M4 8h8M4 11h8' stroke='white' stroke-width='1.6'/%3E%3C/svg%3E";
const MOST_BRANCHES: usize = 30;

pub fn page(
    site: &Site,
    title: &str,
    branch: Option<&str>,
    current: Option<Tab>,
    content: &Markup,
) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (printable(title)) " · samebits" }
                link rel="icon" href=(ICON);
                link rel="stylesheet" href=(STYLE);
                script src=(SCRIPT) defer {}
            }
            body {
                a.skip href="#content" { "Skip to the content" }
                header.top {
                    a.brand href=(FIRST_PAGE) { span.logo aria-hidden="true" { "≡" } "samebits" }
                    @if let Some(branch) = branch {
                        nav aria-label="Pages" {
                            @for tab in Tab::ALL {
                                a href=(site.tab_link(tab, branch))
                                aria-current=[(current == Some(tab)).then_some("page")] {
                                    (tab.title())
                                }
                            }
                        }
                        (branches(site, branch, current.unwrap_or(Tab::Overview)))
                    }
                }
                main id="content" tabindex="-1" {
                    @for problem in site.timeline.problems.iter().take(5) {
                        p.notice role="alert" {
                            strong { "A run is left out, and may be the newest. " } (printable(problem))
                        }
                    }
                    (content)
                }
            }
        }
    };
    page.into_string()
}

fn branches(site: &Site, current: &str, tab: Tab) -> Markup {
    html! {
        details.branches {
            summary { span.muted { "Branch " } (printable(current)) }
            ul {
                @for branch in site.branches.iter().take(MOST_BRANCHES) {
                    li {
                        a href=(site.tab_link(tab, branch)) aria-current=[(branch == current).then_some("true")] {
                            (printable(branch))
                        }
                    }
                }
            }
        }
    }
}

pub fn failure(site: &Site, error: &anyhow::Error) -> String {
    message(
        site,
        "This page cannot be made",
        &format!("{error:#}. To mend it, import that run again."),
    )
}

pub fn message(site: &Site, title: &str, text: &str) -> String {
    let content = html! {
        section.empty { h1 { (title) } p { (printable(text)) } p { a href=(FIRST_PAGE) { "Go to the overview" } } }
    };
    page(site, title, None, None, &content)
}
