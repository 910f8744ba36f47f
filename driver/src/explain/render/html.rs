//! One page that needs no other file and no script. The templates escape every value.

use askama::Template;
use polyguard_report::Function;

use super::account::{self, Account, Verdict};
use super::excerpt::Subject;
use super::plot::Plot;
use super::source::Sources;

/// Longer code starts folded.
const OPEN_LINES: usize = 12;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    summary: Option<String>,
    /// The nests that get a section.
    full: Vec<Account<'a>>,
    /// The nests that only get a row in the overview.
    brief: Vec<Account<'a>>,
}

pub fn render(functions: &[Function], sources: &Sources) -> String {
    let has_section = |account: &Account| account.verdict != Verdict::Unchanged || account.space.is_some();
    let (full, brief) = account::accounts(functions, sources).into_iter().partition(has_section);
    format!("{}\n", Page { summary: account::summary(functions), full, brief })
}

fn class(subject: &Subject) -> &'static str {
    match subject {
        Subject::Loop => "loop",
        Subject::Removed => "removed",
        Subject::Kept => "kept",
        Subject::Obstacle => "obstacle",
    }
}

fn plot(account: &Account) -> Option<Plot> {
    account.space.and_then(Plot::new)
}

fn starts_open(lines: &[String]) -> bool {
    lines.len() <= OPEN_LINES
}
