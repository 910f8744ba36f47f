//! What there is to say about each nest, in the words that all formats share. All of it is printable.

use itertools::Itertools;
use polyguard_report::{Function, Nest, Obstacle, Outcome, Space};

use super::excerpt::Listing;
use super::guard::{self, Condition};
use super::source::{Place, Sources};
use super::words::{counted, printable, printable_lines};

pub const NO_NESTS: &str = "no loops were found";
pub const NO_NESTS_HELP: &str = "loops that the compiler deletes or fully unrolls never reach the pass, nor \
    do those of a generic, inline or static function that nothing uses; call or export the function. The \
    pass also skips what is built with -O0, -O1 or -Os, and IR that is marked `optnone` or `optsize`";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Rescheduled,
    ChecksRemoved,
    /// Refused, with advice.
    Refused,
    /// Refused, and there is nothing to do about it.
    Unchanged,
}

impl Verdict {
    const ALL: [Self; 4] = [Self::Rescheduled, Self::ChecksRemoved, Self::Refused, Self::Unchanged];

    pub fn of(nest: &Nest) -> Self {
        match nest.outcome {
            Outcome::Rescheduled => Self::Rescheduled,
            Outcome::ChecksRemoved => Self::ChecksRemoved,
            Outcome::Refused if nest.obstacles.iter().any(|it| it.advice.is_some()) => Self::Refused,
            Outcome::Refused => Self::Unchanged,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Rescheduled => "rescheduled",
            Self::ChecksRemoved => "streamlined",
            Self::Refused => "refused",
            Self::Unchanged => "unchanged",
        }
    }
}

pub struct Account<'a> {
    pub verdict: Verdict,
    pub function: String,
    pub place: Option<Place>,
    /// The name of the first block, which stands in for a place.
    pub header: String,
    /// What was done, or why nothing was.
    pub headline: String,
    /// Of the obstacle that the headline states.
    pub code: Option<String>,
    pub listing: Listing,
    /// Obstacles with their advice.
    pub notes: Vec<Note>,
    pub guard: Vec<Condition>,
    statements: Vec<String>,
    schedule: Vec<String>,
    pub space: Option<&'a Space>,
}

pub struct Note {
    /// `obstacle` or `help`.
    pub heading: &'static str,
    pub text: String,
}

pub fn accounts<'a>(functions: &'a [Function], sources: &Sources) -> Vec<Account<'a>> {
    let of =
        |function: &'a Function| function.nests.iter().map(move |it| Account::new(function, it, sources));
    functions.iter().flat_map(of).collect()
}

impl<'a> Account<'a> {
    fn new(function: &Function, nest: &'a Nest, sources: &Sources) -> Self {
        let header = nest.blocks.first().and_then(|&index| function.blocks.get(index));
        let start = nest.loops.first().or_else(|| header?.location.as_ref());
        Account {
            verdict: Verdict::of(nest),
            function: printable(&function.name),
            place: start.map(|location| sources.place(location)),
            header: header.map(|block| printable(&block.name)).unwrap_or_default(),
            headline: headline(nest),
            code: refusal(nest).map(|obstacle| printable(&obstacle.code)),
            listing: Listing::new(nest, sources),
            notes: notes(nest),
            guard: guard::conditions(&nest.guard),
            statements: printable_lines(&nest.statements),
            schedule: printable_lines(&nest.schedule),
            space: nest.space.as_ref(),
        }
    }

    pub fn whereabouts(&self) -> String {
        self.place.as_ref().map_or_else(|| format!("block %{}", self.header), Place::to_string)
    }

    /// The statements and the schedule, each with a heading and its meaning, unless empty.
    pub fn programs(&self) -> impl Iterator<Item = (&'static str, &'static str, &[String])> {
        let programs = [
            ("statements", "the nest as the pass models it", &self.statements[..]),
            ("schedule", "the code of the fast path", &self.schedule[..]),
        ];
        programs.into_iter().filter(|(.., lines)| !lines.is_empty())
    }

    /// When the fast path runs, if there is one.
    pub fn guard_heading(&self) -> Option<&'static str> {
        match self.verdict {
            Verdict::Refused | Verdict::Unchanged => None,
            _ if self.guard.is_empty() => Some("none is needed, so the fast path always runs"),
            _ => Some("the fast path runs if all of this holds, and the original otherwise"),
        }
    }
}

/// The obstacle that stopped the nest altogether.
fn refusal(nest: &Nest) -> Option<&Obstacle> {
    nest.obstacles.first().filter(|_| nest.outcome == Outcome::Refused)
}

fn removed_checks(nest: &Nest) -> usize {
    nest.checks.iter().filter(|check| check.removed).count()
}

pub fn headline(nest: &Nest) -> String {
    let checks = match (removed_checks(nest), nest.checks.len()) {
        (0, _) => None,
        (removed, all) if removed == all => Some(format!("{} removed", counted(all, "check"))),
        (removed, all) => Some(format!("{removed} of {all} checks removed")),
    };
    let order = match nest.outcome {
        Outcome::Refused => return printable(refusal(nest).map_or("left as it is", |it| &it.reason)),
        Outcome::ChecksRemoved => "same order".into(),
        Outcome::Rescheduled if nest.techniques.is_empty() => "new order".into(),
        Outcome::Rescheduled => format!("new order ({})", printable(&nest.techniques.join(", "))),
    };
    let versions =
        (!nest.versions.is_empty()).then(|| format!("also for {}", printable(&nest.versions.join(" and "))));
    checks.into_iter().chain([order]).chain(versions).join(", ")
}

fn notes(nest: &Nest) -> Vec<Note> {
    let mut notes = Vec::new();
    for obstacle in &nest.obstacles {
        if Some(obstacle) != refusal(nest) {
            notes.push(("obstacle", format!("{} [{}]", obstacle.reason, obstacle.code)));
        }
        notes.extend(obstacle.advice.clone().map(|advice| ("help", advice)));
    }
    notes.into_iter().unique().map(|(heading, text)| Note { heading, text: printable(&text) }).collect()
}

/// One line on all the nests. `None` if there are none.
pub fn summary(functions: &[Function]) -> Option<String> {
    let nests = functions.iter().flat_map(|function| &function.nests).collect_vec();
    let verdicts = Verdict::ALL.into_iter().filter_map(|verdict| {
        let count = nests.iter().filter(|nest| Verdict::of(nest) == verdict).count();
        (count > 0).then(|| format!("{count} {}", verdict.word()))
    });
    let checks = match nests.iter().copied().map(removed_checks).sum() {
        0 => String::new(),
        count => format!("; {} removed", counted(count, "check")),
    };
    let all = counted(nests.len(), "nest");
    (!nests.is_empty()).then(|| format!("{all}: {}{checks}", verdicts.format(", ")))
}
