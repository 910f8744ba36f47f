//! Choosing a schedule.
//!
//! The search follows Allen and Kennedy. A group of statements that share their outer loops can keep
//! its next loop, or be distributed over the components of its dependence graph. It can put its
//! independent loops in lanes, and a lone statement can become a register-tiled kernel. A perfect nest
//! can have its loops permuted and tiled. A group that is one cycle can be recast, and its pieces are
//! then planned like any group. Of these choices the cheapest wins, and a tie goes to the source's order.

use std::collections::BTreeMap;
use std::rc::Rc;

use itertools::Itertools;

use super::bands::Bands;
use super::dependences::{Conflict, Dependence, Direction, SINK, SOURCE, summarise};
use super::distribution::Distribution;
use super::lanes::Group;
use super::recast::Recast;
use super::tree::{Kernel, Schedule};
use super::work::Trips;
use super::{Setting, blocks, cost, expansion, kernel, pivots, time_tiles, wavefront};
use crate::math::Counter;
use crate::model::{Scop, Stmt, same_iteration};
use crate::refusal::Result;

#[derive(Clone)]
pub struct Choice {
    pub schedule: Schedule,
    /// For each iteration of the outer loops.
    pub cost: f64,
}

/// What is known about a SCoP, whatever its schedule.
pub struct Facts {
    pub conflicts: Vec<Conflict>,
    pub dependences: Vec<Dependence>,
    pub trips: Trips,
}

impl Facts {
    pub fn new(scop: &Scop, statements: &[Stmt], conflicts: Vec<Conflict>) -> Result<Self> {
        Ok(Facts {
            dependences: summarise(scop, &conflicts)?,
            trips: Trips::new(scop, statements)?,
            conflicts,
        })
    }
}

pub struct Planner<'a> {
    scop: &'a Scop,
    setting: &'a Setting<'a>,
    facts: &'a Facts,
    /// The statements are pieces of blocks, and are not cut again.
    is_recast: bool,
    memo: BTreeMap<(Vec<Stmt>, usize), Choice>,
}

/// A change must bring the cost down to this share, since the model is rough.
pub const WORTHWHILE: f64 = 0.85;
/// Blocks that bring the cost down to this share end the search.
const DECISIVE: f64 = 0.3;

impl<'a> Planner<'a> {
    pub fn new(scop: &'a Scop, setting: &'a Setting<'a>, facts: &'a Facts) -> Self {
        Self { scop, setting, facts, is_recast: false, memo: BTreeMap::new() }
    }

    /// The source's own order for statements that share `depth` loops.
    pub fn original(&mut self, group: &[Stmt], depth: usize) -> Result<Choice> {
        self.keep_loops(group, depth, Self::original)
    }

    pub fn best(&mut self, group: &[Stmt], depth: usize) -> Result<Choice> {
        let key = (group.to_vec(), depth);
        if let Some(known) = self.memo.get(&key) {
            return Ok(known.clone());
        }
        let best = match group.iter().map(|&id| self.loops(id).get(depth)).all_equal_value() {
            Ok(Some(_)) => self.best_for_loop(group, depth)?,
            _ => self.keep_loops(group, depth, Self::best)?,
        };
        self.memo.insert(key, best.clone());
        Ok(best)
    }

    /// The best choice for a group that shares its loop at `depth` too.
    fn best_for_loop(&mut self, group: &[Stmt], depth: usize) -> Result<Choice> {
        let open = self.open(group, depth);
        let distribution = Distribution::new(&self.group(group, depth), &open);
        let may_recast = distribution.components.len() == 1 && !self.is_recast;
        let conflicts = self.conflicts(group, depth);
        let blocked = if may_recast { self.blocks(group, depth, &conflicts)? } else { None };
        if let Some(blocked) = &blocked
            && blocked.cost < self.original(group, depth)?.cost * DECISIVE
        {
            return Ok(blocked.clone());
        }

        let kept = self.keep_loops(group, depth, Self::best)?;
        let mut rivals = Bands { group: self.group(group, depth), open: &open }.permutations()?;
        rivals.extend(blocked);
        rivals.extend(self.register_tiles(group, depth, &open)?);
        if distribution.components.len() > 1 {
            rivals.push(self.distribute(group, depth, &distribution)?);
        }
        if may_recast {
            rivals.extend(self.expansion(group, depth, &conflicts)?);
            rivals.extend(self.split(group, depth, &open, &conflicts)?);
            rivals.extend(self.time_tiles(group, depth, &conflicts, &kept)?);
        }
        // A scalar that starts afresh in each row is a component of its own, but belongs in the lanes.
        if !self.is_recast {
            rivals.extend(self.wavefront(group, depth, &open, &conflicts)?);
        }
        Ok(cheapest(rivals).filter(|rival| rival.cost < kept.cost * WORTHWHILE).unwrap_or(kept))
    }

    fn loops(&self, statement: Stmt) -> &'a [Counter] {
        &self.scop.statements[statement].loops
    }

    fn group<'g>(&self, members: &'g [Stmt], depth: usize) -> Group<'g>
    where
        'a: 'g,
    {
        Group { scop: self.scop, setting: self.setting, trips: &self.facts.trips, members, depth }
    }

    /// The dependences within a group that its outer loops do not carry.
    fn open(&self, group: &[Stmt], depth: usize) -> Vec<&'a Dependence> {
        let is_open =
            |d: &&Dependence| d.depth >= depth && group.contains(&d.source) && group.contains(&d.sink);
        self.facts.dependences.iter().filter(is_open).collect()
    }

    /// The same, exactly.
    fn conflicts(&self, group: &[Stmt], depth: usize) -> Vec<Conflict> {
        let is_open =
            |c: &&Conflict| c.depth >= depth && group.contains(&c.source) && group.contains(&c.sink);
        self.facts.conflicts.iter().filter(is_open).cloned().collect()
    }

    /// Keeps the loops at `depth` as they are, and leaves what is inside them to `inner`.
    fn keep_loops(
        &mut self,
        group: &[Stmt],
        depth: usize,
        inner: fn(&mut Self, &[Stmt], usize) -> Result<Choice>,
    ) -> Result<Choice> {
        let runs = self.scop.runs(group, depth).collect_vec();
        let mut parts = Vec::new();
        for &run in &runs {
            parts.push(match self.loops(run[0]).get(depth) {
                None => {
                    let work = cost::arithmetic(self.setting.function, &self.scop.statements[run[0]]);
                    Choice {
                        schedule: Schedule::Statement(run[0]),
                        cost: 1.0 + work * cost::SCALAR_OPERATION,
                    }
                }
                Some(_) if runs.len() > 1 => inner(self, run, depth)?,
                Some(&counter) if run.iter().all(|&statement| self.loops(statement).len() == depth + 1) => {
                    Bands { group: self.group(run, depth), open: &self.open(run, depth) }
                        .band(&[counter], None)?
                }
                Some(&counter) => {
                    let body = inner(self, run, depth + 1)?;
                    let trips =
                        run.iter().map(|&id| self.facts.trips.instances(id, &[counter])).fold(1.0, f64::max);
                    Choice { schedule: Schedule::nest(&[counter], body.schedule), cost: body.cost * trips }
                }
            });
        }
        Ok(sequence(parts))
    }

    /// The ways to run a group's independent loops in vectors, around its other loops.
    fn register_tiles(&self, group: &[Stmt], depth: usize, open: &[&Dependence]) -> Result<Vec<Choice>> {
        let first = &self.scop.statements[group[0]];
        let common =
            group.iter().map(|&id| first.common_loops(&self.scop.statements[id]).len()).min().unwrap_or(0);
        let is_parallel = |&index: &usize| open.iter().all(|d| d.directions[index] == Direction::LEVEL);
        let parallel = (depth..common).filter(is_parallel).map(|index| first.loops[index]).collect_vec();
        let in_place = self.group(group, depth).around_loops(&parallel)?;
        let mut choices =
            in_place.into_iter().map(|(schedule, cost)| Choice { schedule, cost }).collect_vec();

        if let &[id] = group
            && let Some(kernel) = kernel::find(self.scop, self.setting, id, depth, &parallel, open)?
        {
            let trips = &self.facts.trips;
            let runs = [kernel.rows, kernel.lanes, kernel.reduction].map(|counter| trips.run(group, counter));
            let cost = cost::kernel(runs) * trips.instances(id, &first.loops[depth..]);
            // Costs assume long loops. At the sizes that run in place a column is in cache, and turning never pays.
            let is_straight = |choice: &&Choice| {
                let has_lanes =
                    |node: &&Schedule| matches!(node, Schedule::Lanes(it) if it.lanes == kernel.lanes);
                self.group(group, depth).streams(kernel.lanes) && choice.schedule.walk().iter().any(has_lanes)
            };
            let straight = cheapest(choices.iter().filter(is_straight).cloned().collect());
            let in_place = straight
                .or_else(|| cheapest(choices.clone()))
                .filter(|_| !self.is_recast)
                .map(|c| Box::new(c.schedule));
            choices.push(Choice { schedule: Schedule::Kernel(Kernel { in_place, ..kernel }), cost });
        }
        Ok(choices)
    }

    /// Gives each component of the dependence graph a copy of the loop at `depth`.
    fn distribute(&mut self, group: &[Stmt], depth: usize, distribution: &Distribution) -> Result<Choice> {
        let parts =
            distribution.components.iter().map(|component| self.best(component, depth)).try_collect()?;
        Ok(distribution.join(&self.group(group, depth), sequence(parts)))
    }

    /// Plans the pieces of a recast, in one iteration of its new loops.
    fn plan_pieces(&self, mut recast: Recast, depth: usize, open: &[Conflict]) -> Result<Choice> {
        let mut conflicts = recast.conflicts(open, &same_iteration(&recast.loops, SOURCE, SINK))?;
        conflicts.iter_mut().for_each(|conflict| conflict.depth += recast.loops.len());
        recast.separate_scalars(depth, &conflicts);
        let (pieces, depth) = (recast.group(), depth + recast.loops.len());
        let facts = Facts::new(&recast.scop, &pieces, conflicts)?;
        let mut planner = Planner { is_recast: true, ..Planner::new(&recast.scop, self.setting, &facts) };
        let distribution = Distribution::new(&planner.group(&pieces, depth), &planner.open(&pieces, depth));
        let Choice { schedule, cost } = planner.distribute(&pieces, depth, &distribution)?;
        Ok(Choice { schedule: around_pieces(recast, schedule), cost })
    }

    fn blocks(&self, group: &[Stmt], depth: usize, open: &[Conflict]) -> Result<Option<Choice>> {
        let Some((recast, phase, size)) = blocks::find(self.scop, self.setting, group, depth, open)? else {
            return Ok(None);
        };
        let users = group.iter().copied().filter(|&id| self.loops(id).contains(&phase)).collect_vec();
        let blocks = self.facts.trips.run(&users, phase) / size as f64;
        if blocks < 2.0 {
            return Ok(None);
        }
        let Choice { schedule, cost } = self.plan_pieces(recast, depth, open)?;
        Ok(Some(Choice { schedule, cost: cost * blocks }))
    }

    fn expansion(&self, group: &[Stmt], depth: usize, open: &[Conflict]) -> Result<Option<Choice>> {
        let Some((recast, size)) = expansion::find(self.scop, self.setting, group, depth)? else {
            return Ok(None);
        };
        let strips = self.facts.trips.run(group, self.loops(group[0])[depth]) / size as f64;
        let Choice { schedule, cost } = self.plan_pieces(recast, depth, open)?;
        // The rows go through memory, which only a large gain makes up for.
        Ok(Some(Choice { schedule, cost: 2.0 * cost * strips.max(1.0) }))
    }

    fn split(
        &self,
        group: &[Stmt],
        depth: usize,
        open: &[&Dependence],
        conflicts: &[Conflict],
    ) -> Result<Option<Choice>> {
        if open.iter().all(|dependence| dependence.depth != depth) {
            return Ok(None);
        }
        let Some(recast) = pivots::find(self.scop, group, depth)? else { return Ok(None) };
        let Choice { schedule, cost } = self.plan_pieces(recast, depth, conflicts)?;
        // Each side of the pivot is taken for a whole loop.
        Ok(Some(Choice { schedule, cost: cost / 2.0 }))
    }

    fn time_tiles(
        &self,
        group: &[Stmt],
        depth: usize,
        open: &[Conflict],
        kept: &Choice,
    ) -> Result<Option<Choice>> {
        let is_plain = |node: &&Schedule| !matches!(node, Schedule::Recast(..) | Schedule::Kernel(_));
        if !kept.schedule.walk().iter().all(is_plain)
            || self.facts.trips.run(group, self.loops(group[0])[depth]) < 4.0
        {
            return Ok(None);
        }
        let recast = time_tiles::find(self.scop, self.setting, group, depth, open)?;
        let tiled = |recast| around_pieces(recast, kept.schedule.clone());
        Ok(recast.map(|recast| Choice { schedule: tiled(recast), cost: kept.cost * cost::TIME_TILED }))
    }

    fn wavefront(
        &self,
        group: &[Stmt],
        depth: usize,
        open: &[&Dependence],
        conflicts: &[Conflict],
    ) -> Result<Option<Choice>> {
        let trips = &self.facts.trips;
        let is_long =
            |&id: &Stmt| self.loops(id)[depth..].iter().all(|&c| trips.run(&[id], c) >= cost::TILE as f64);
        if !open.iter().any(|d| d.depth == depth + 1 && d.directions.len() > depth + 1)
            || !group.iter().all(is_long)
        {
            return Ok(None);
        }
        let Some(recast) = wavefront::find(self.scop, self.setting, group, depth, conflicts)? else {
            return Ok(None);
        };
        let Some(lanes) = Group { scop: &recast.scop, ..self.group(group, depth) }.wavefront()? else {
            return Ok(None);
        };
        let cost = |&id: &Stmt| {
            let work =
                cost::arithmetic(self.setting.function, &self.scop.statements[id]) * cost::VECTOR_OPERATION;
            (cost::WAVEFRONT * (1.0 + self.setting.target.narrowness() as f64) / 2.0 + work)
                * trips.instances(id, &self.loops(id)[depth..])
        };
        Ok(Some(Choice { schedule: around_pieces(recast, lanes), cost: group.iter().map(cost).sum() }))
    }
}

fn around_pieces(recast: Recast, body: Schedule) -> Schedule {
    let body = Schedule::nest(&recast.loops, body);
    Schedule::Recast(Rc::new(recast), Box::new(body))
}

fn cheapest(choices: Vec<Choice>) -> Option<Choice> {
    choices.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost))
}

fn sequence(parts: Vec<Choice>) -> Choice {
    let cost = parts.iter().map(|part| part.cost).sum();
    Choice { schedule: Schedule::sequence(parts.into_iter().map(|part| part.schedule)), cost }
}
