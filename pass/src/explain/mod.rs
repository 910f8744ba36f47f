//! The report on one function, which `polyguard explain` renders.

mod space;

use std::io::Write;
use std::path::{Path, PathBuf};

use cranelift_entity::EntityRef;
use itertools::Itertools;
use polyguard_report as report;

use crate::host::{Source, is_library};
use crate::ir::{Block, Edge, Function};
use crate::options::Options;
use crate::pipeline::{FastPath, Outcome, Rescheduled, contain};
use crate::print::{self, Names};
use crate::refusal::{Refusal, Result};
use crate::region::{Cfg, Loop, Region, Returning};
use crate::target::Target;

/// Where reports go, if they are asked for.
pub fn folder() -> Option<PathBuf> {
    std::env::var_os(report::FOLDER_VARIABLE).map(PathBuf::from)
}

/// Each report gets a new file, since compilers run side by side.
pub fn write(folder: &Path, function: &report::Function) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let (mut file, _) =
            tempfile::Builder::new().prefix("report-").suffix(".json").tempfile_in(folder)?.keep()?;
        file.write_all(&serde_json::to_vec(function)?)
    };
    if function.nests.is_empty() {
        return Ok(());
    }
    write().map_err(|error| Refusal::Host(format!("{}: {error}", report::FOLDER_VARIABLE)))
}

struct Explainer<'a> {
    source: &'a Source<'a>,
    function: &'a Function,
    cfg: &'a Cfg,
    returning: Returning,
    /// What the plans were made for, if the function got that far.
    setting: Option<(Target, Options)>,
}

pub fn function(
    source: &Source,
    function: &Function,
    cfg: &Cfg,
    setting: Option<(Target, Options)>,
    outcomes: &[Outcome],
) -> report::Function {
    let explainer = Explainer { source, function, cfg, returning: Returning::new(function), setting };
    let block = |block: Block| report::Block {
        name: print::block_name(function, block),
        location: source.location(function[block].instructions.iter().rev().copied()),
        successors: function.edges_from(block).map(|edge| edge.to.index()).collect(),
    };
    report::Function {
        symbol: function.name.clone(),
        name: report::source_name(&function.name),
        blocks: function.blocks.keys().map(block).collect(),
        nests: outcomes.iter().map(|outcome| explainer.nest(outcome)).filter(is_of_interest).collect(),
    }
}

/// A user can do nothing about a library's loop, and need not hear that it stays.
fn is_of_interest(nest: &report::Nest) -> bool {
    nest.outcome != report::Outcome::Refused
        || nest.loops.is_empty()
        || nest.loops.iter().any(|start| !is_library(&start.file))
}

impl Explainer<'_> {
    fn nest(&self, Outcome { header, result }: &Outcome) -> report::Nest {
        let Self { source, function, cfg, .. } = *self;
        let root = cfg.innermost(*header).expect("a header is in its loop");
        let loops = cfg.nest(root);
        let region = contain(|| Region::new(function, cfg, &self.returning, root)).ok();
        let is_removed = |edge: &Edge| result.as_ref().is_ok_and(|rewrite| !rewrite.kept().contains(edge));
        let check = |edge: &Edge| report::Check {
            location: source.location(
                [function.terminator(edge.from)]
                    .into_iter()
                    .chain(function[edge.to].instructions.iter().copied()),
            ),
            from: edge.from.index(),
            to: edge.to.index(),
            removed: is_removed(edge),
        };
        let mut nest = report::Nest {
            loops: loops.iter().filter_map(|&each| self.loop_location(each)).dedup().collect(),
            depth: cfg.loops[root].size.depth,
            blocks: loops
                .iter()
                .flat_map(|&each| &cfg.loops[each].own_blocks)
                .map(|block| block.index())
                .collect(),
            checks: region.iter().flat_map(|region| &region.dead_ends).map(check).collect(),
            outcome: report::Outcome::Refused,
            guard: Vec::new(),
            obstacles: Vec::new(),
            techniques: Vec::new(),
            versions: Vec::new(),
            statements: String::new(),
            schedule: String::new(),
            space: None,
        };
        let is_rescheduled = result.as_ref().is_ok_and(|rewrite| rewrite.is_rescheduled());
        if let (Some(region), 2, Some(setting)) = (&region, nest.depth, self.setting) {
            nest.space = contain(|| space::space(function, cfg, region, is_rescheduled.then_some(setting)))
                .ok()
                .flatten();
        }
        let rewrite = match result {
            Ok(rewrite) => rewrite,
            Err(refusal) => return report::Nest { obstacles: vec![self.obstacle(refusal)], ..nest },
        };

        let names = &Names::new(function, &rewrite.premises);
        let tests = rewrite.guard.steps.iter().map(|step| print::step(names, step));
        nest.guard = tests.map(|(kind, condition)| report::Test { kind, condition }).collect();
        match &rewrite.fast_path {
            FastPath::Rescheduled(rescheduled) => {
                let Rescheduled { scop, scheduled, .. } = &**rescheduled;
                nest.versions = print::versions(rescheduled);
                nest.outcome = report::Outcome::Rescheduled;
                nest.techniques =
                    print::techniques(&scheduled.schedule).into_iter().map(String::from).collect();
                [nest.statements, nest.schedule] =
                    print::listings(source, function, names, scop, &scheduled.plan);
            }
            FastPath::Unchecked(_, why) => {
                let kept =
                    rewrite.kept().map(|edge| Refusal::DataDependent(function.terminator(edge.from))).next();
                let reasons = [why].into_iter().filter(|&why| *why != Refusal::NoGain).chain(&kept);
                nest.outcome = report::Outcome::ChecksRemoved;
                nest.obstacles =
                    reasons.map(|why| self.obstacle(why)).unique_by(|each| each.code.clone()).collect();
            }
        }
        nest
    }

    /// Where the front end says that a loop starts, or else where it is counted or entered.
    fn loop_location(&self, this: Loop) -> Option<report::Location> {
        let Self { source, function, cfg, .. } = *self;
        let data = &cfg.loops[this];
        let branches = data
            .latches
            .iter()
            .chain(&function[data.header].predecessors)
            .map(|&from| function.terminator(from));
        source.loop_location(function.terminator(data.latches[0])).or_else(|| source.location(branches))
    }

    fn obstacle(&self, refusal: &Refusal) -> report::Obstacle {
        report::Obstacle {
            code: <&str>::from(refusal).into(),
            reason: refusal.to_string(),
            advice: refusal.advice().map(String::from),
            location: self.source.location(refusal.culprit(self.function)),
        }
    }
}
