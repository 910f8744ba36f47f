//! What `print<polyguard>` and the remarks say.

mod code;
mod names;

use std::fmt::Write;

use itertools::Itertools;
pub use names::{Names, block_name};

use crate::guard::{BOUND_BITS, Step};
use crate::host::Source;
use crate::ir::Function;
use crate::math::{Atom, Cond};
use crate::model::{RowRange, Scop};
use crate::pipeline::{FastPath, Outcome, Rescheduled, Rewrite, Version};
use crate::refusal::Refusal;
use crate::schedule::plan::Plan;
use crate::schedule::{Schedule, Technique};

/// Text that is built line by line.
#[derive(Default)]
struct Page {
    text: String,
    indent: usize,
}

impl Page {
    fn line(&mut self, line: impl std::fmt::Display) {
        writeln!(self.text, "{:width$}{line}", "", width = 2 * self.indent).expect("a string takes any text");
    }

    fn under(&mut self, heading: impl std::fmt::Display, body: impl FnOnce(&mut Self)) {
        self.line(heading);
        self.indent += 1;
        body(self);
        self.indent -= 1;
    }
}

/// The remark for a rewritten nest.
pub fn summary(function: &Function, rewrite: &Rewrite) -> String {
    let checks = match rewrite.removed.len() {
        1 => "1 check".into(),
        count => format!("{count} checks"),
    };
    let guard = if rewrite.guard.steps.is_empty() { "with no guard" } else { "behind one guard" };
    let name = &function.name;
    match &rewrite.fast_path {
        FastPath::Rescheduled(rescheduled) => {
            let how = techniques(&rescheduled.scheduled.schedule).join(", ");
            let versions = match versions(rescheduled).join(" and ") {
                none if none.is_empty() => none,
                levels => format!("; also for {levels}"),
            };
            format!("rescheduled a nest in `{name}` ({how}) and removed {checks}, {guard}{versions}")
        }
        FastPath::Unchecked(_, Refusal::NoGain) => {
            format!("removed {checks} from a loop in `{name}`, {guard}")
        }
        FastPath::Unchecked(_, why) => {
            format!("removed {checks} from a loop in `{name}`, {guard}; its order stays: {why}")
        }
    }
}

/// The newer CPUs that a nest has versions for, the oldest first.
pub fn versions(rescheduled: &Rescheduled) -> Vec<String> {
    rescheduled
        .versions
        .iter()
        .rev()
        .flat_map(|version| version.target.level)
        .map(|level| level.to_string())
        .collect()
}

/// The mechanisms that a schedule uses.
pub fn techniques(schedule: &Schedule) -> Vec<&'static str> {
    let all = schedule.walk().into_iter().filter_map(technique).unique().collect_vec();
    if all.is_empty() { vec!["reordered"] } else { all }
}

fn technique(node: &Schedule) -> Option<&'static str> {
    Some(match node {
        Schedule::Kernel(_) => "register tiles",
        Schedule::Lanes(lanes) if lanes.rows.is_none() && lanes.body.loops().is_empty() => "vectorised",
        Schedule::Lanes(_) => "unrolled and jammed",
        Schedule::Tile(..) => "tiled",
        Schedule::Threads(..) => "threads",
        Schedule::Recast(recast, _) => match recast.technique {
            Technique::Blocks => "blocked",
            Technique::TimeTiles => "time tiles",
            Technique::Wavefront => "wavefront",
            Technique::Expansion => "expanded",
            Technique::Split => "split at a pivot",
        },
        Schedule::Sequence(_) | Schedule::Loop(..) | Schedule::Statement(_) => return None,
    })
}

pub fn function(source: &Source, function: &Function, outcomes: &[Outcome]) -> String {
    let mut page = Page::default();
    for Outcome { header, result } in outcomes {
        page.under(
            format!("polyguard: nest at {} in {}", block_name(function, *header), function.name),
            |page| match result {
                Ok(rewrite) => nest(page, source, function, rewrite),
                Err(refusal) => page.line(format!("refused: {refusal}")),
            },
        );
    }
    page.text
}

fn nest(page: &mut Page, source: &Source, function: &Function, rewrite: &Rewrite) {
    let Rewrite { region, premises, guard, fast_path, .. } = rewrite;
    let names = Names::new(function, premises);
    let block = |block| block_name(function, block);
    page.line(summary(function, rewrite));
    page.under("region:", |page| {
        page.line(format!("blocks: {}", region.blocks.iter().copied().map(block).join(", ")));
        page.line(format!("exit: {} -> {}", block(region.exit.from), block(region.exit.to)));
        for edge in &region.dead_ends {
            let fate = if rewrite.removed.contains(edge) { "removed" } else { "kept" };
            page.line(format!("dead end: {} -> {} ({fate})", block(edge.from), block(edge.to)));
        }
    });
    let steps = guard.steps.iter().map(|each| step(&names, each)).collect_vec();
    page.under(if steps.is_empty() { "assumptions: none" } else { "assumptions:" }, |page| {
        steps.iter().for_each(|(kind, text)| page.line(format!("{kind}: {text}")));
    });
    let printer = code::Printer { source, function, names: &names };
    if let FastPath::Rescheduled(rescheduled) = fast_path {
        page.under("statements:", |page| printer.statements(page, &rescheduled.scop));
    }
    let fast = |page: &mut Page| match fast_path {
        FastPath::Rescheduled(rescheduled) => {
            printer.plan(page, &rescheduled.scop, &rescheduled.scheduled.plan)
        }
        FastPath::Unchecked(..) => page.line("{ /* original code, without the removed checks */ }"),
    };
    page.under("code:", |page| {
        if steps.is_empty() {
            return fast(page);
        }
        let is_clause = |step: &Step| matches!(step, Step::Test(_, Cond::Any(_)));
        let tests = guard
            .steps
            .iter()
            .zip(&steps)
            .map(|(step, (_, text))| if is_clause(step) { format!("({text})") } else { text.clone() });
        let continuation = format!("\n{:width$}&& ", "", width = 2 * page.indent + 4);
        page.under(format!("if ({})", tests.format(&continuation)), fast);
        page.under("else", |page| page.line("{ /* original code */ }"));
    });
    let FastPath::Rescheduled(rescheduled) = fast_path else { return };
    for Version { target, guard, scheduled } in &rescheduled.versions {
        let tests = guard.steps.iter().map(|each| format!(" && ({})", step(&names, each).1)).join("");
        let level = target.level.expect("a version is for a newer CPU");
        page.under(format!("in its place, if {level}{tests}:"), |page| {
            printer.plan(page, &rescheduled.scop, &scheduled.plan)
        });
    }
}

/// The kind of a guard's step, and its test.
pub fn step(names: &Names, step: &Step) -> (String, String) {
    match step {
        Step::Worthwhile(cond) => ("work".into(), names.cond(cond)),
        Step::Test(kind, cond) => (kind.to_string(), names.cond(cond)),
        Step::Uniform(params) => {
            let mut tests = params.iter().map(|(param, test)| match *test == Cond::FALSE {
                true => format!("same_in_each_row({})", names.atom(&Atom::Param(*param))),
                false => {
                    let is_bound = |cond: &Cond| {
                        cond.polys().iter().any(|poly| poly.constant_term() >= (1 << BOUND_BITS) - 1)
                    };
                    let rest = test.clone().into_conjuncts().into_iter().filter(|cond| !is_bound(cond));
                    let length = names.atom(&Atom::Param(*param));
                    format!("in_each_row(fits{BOUND_BITS}({length}), {})", names.cond(&Cond::all(rest)))
                }
            });
            ("bounds".into(), tests.join(" && "))
        }
        Step::ForRows(rows, cond) => {
            let range = |(index, rows): (usize, &RowRange)| {
                format!("r{index} = {}..={}", names.poly(&rows.first), names.poly(&rows.last))
            };
            (
                "overlap".into(),
                format!("for_each({}, {})", rows.iter().enumerate().map(range).join(", "), names.cond(cond)),
            )
        }
        Step::Bounded(values) => (
            "wrap".into(),
            format!("fits{BOUND_BITS}({})", values.iter().map(|m| names.monomial(m)).join(", ")),
        ),
    }
}

/// The statements and the code of a rescheduled nest.
pub fn listings(
    source: &Source,
    function: &Function,
    names: &Names,
    scop: &Scop,
    plan: &Plan,
) -> [String; 2] {
    let printer = code::Printer { source, function, names };
    let mut pages = [Page::default(), Page::default()];
    printer.statements(&mut pages[0], scop);
    printer.plan(&mut pages[1], scop, plan);
    pages.map(|page| page.text)
}
