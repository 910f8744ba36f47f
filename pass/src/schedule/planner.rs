//! Choosing a schedule.
//!
//! The search follows Allen and Kennedy. A group of statements that share their outer loops can keep
//! its next loop, or be distributed over the components of its dependence graph. A group in one
//! perfect nest can also have its loops permuted and tiled, and a lone statement can become a
//! register-tiled kernel. Of these choices the cheapest wins, and a tie goes to the source's order.

use std::collections::BTreeMap;

use itertools::Itertools;
use petgraph::algo::{has_path_connecting, tarjan_scc};
use petgraph::graphmap::DiGraphMap;

use super::cost::{self, Stride};
use super::dependences::{Dependence, Direction, Link};
use super::tree::Schedule;
use super::work::Trips;
use super::{Setting, jam, kernel};
use crate::math::Counter;
use crate::model::{Scop, Stmt, scope};
use crate::refusal::Result;

#[derive(Clone)]
pub struct Choice {
    pub schedule: Schedule,
    /// For each iteration of the outer loops.
    pub cost: f64,
}

pub struct Planner<'a> {
    pub scop: &'a Scop,
    pub setting: &'a Setting<'a>,
    pub dependences: &'a [Dependence],
    pub trips: &'a Trips,
    pub memo: BTreeMap<(Vec<Stmt>, usize), Choice>,
}

/// A change must bring the cost down to this share, since the model is rough.
pub const WORTHWHILE: f64 = 0.85;

impl Planner<'_> {
    /// The source's own order for statements that share `depth` loops.
    pub fn original(&mut self, group: &[Stmt], depth: usize) -> Result<Choice> {
        self.keep_loops(group, depth, Self::original)
    }

    pub fn best(&mut self, group: &[Stmt], depth: usize) -> Result<Choice> {
        let key = (group.to_vec(), depth);
        if let Some(known) = self.memo.get(&key) {
            return Ok(known.clone());
        }
        let mut best = self.keep_loops(group, depth, Self::best)?;
        let mut rivals = self.permutations(group, depth);
        rivals.extend(self.distribute(group, depth)?);
        if let &[statement] = group {
            rivals.extend(self.register_tiles(statement, depth)?);
        }
        if let Some(rival) = rivals.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost))
            && rival.cost < best.cost * WORTHWHILE
        {
            best = rival;
        }
        self.memo.insert(key, best.clone());
        Ok(best)
    }

    /// The ways to run the remaining loops of a lone statement in register tiles.
    fn register_tiles(&self, statement: Stmt, depth: usize) -> Result<Vec<Choice>> {
        let (scop, setting, group) = (self.scop, self.setting, &[statement]);
        let Some((outputs, reductions)) =
            kernel::split_loops(scop, setting, statement, depth, &self.open(group, depth))?
        else {
            return Ok(Vec::new());
        };
        let iterations = self.iterations(&self.loops(statement)[depth..]);
        let mut choices = Vec::new();
        if let Some(kernel) = kernel::find(scop, setting, statement, &outputs, &reductions) {
            let [rows, lanes] = [kernel.rows, kernel.lanes].map(|counter| self.run(group, counter));
            choices.push(Choice {
                schedule: Schedule::Kernel(kernel),
                cost: cost::KERNEL * kernel::waste(rows, lanes) * iterations,
            });
        }
        if outputs.iter().all(|&counter| self.run(group, counter) >= cost::TILE as f64)
            && let Some((schedule, cost)) = jam::find(scop, setting, statement, &outputs, &reductions)?
        {
            choices.push(Choice { schedule, cost: cost * iterations });
        }
        Ok(choices)
    }

    fn loops(&self, statement: Stmt) -> &[Counter] {
        &self.scop.statements[statement].loops
    }

    fn iterations(&self, loops: &[Counter]) -> f64 {
        loops.iter().map(|counter| self.trips.of_loop[counter]).product()
    }

    /// The trip count of a loop, if it were the group's innermost.
    fn run(&self, group: &[Stmt], counter: Counter) -> f64 {
        group.iter().map(|&statement| self.trips.innermost[&(statement, counter)]).fold(1.0, f64::max)
    }

    /// The dependences within a group that its outer loops do not carry.
    fn open(&self, group: &[Stmt], depth: usize) -> Vec<&Dependence> {
        let is_open =
            |d: &&Dependence| d.depth >= depth && group.contains(&d.source) && group.contains(&d.sink);
        self.dependences.iter().filter(is_open).collect()
    }

    /// Keeps the loops at `depth` as they are, and leaves what is inside them to `inner`.
    fn keep_loops(
        &mut self,
        group: &[Stmt],
        depth: usize,
        inner: fn(&mut Self, &[Stmt], usize) -> Result<Choice>,
    ) -> Result<Choice> {
        let scop = self.scop;
        let loop_of = |statement: &Stmt| scop.statements[*statement].loops.get(depth).copied();
        let runs = group.chunk_by(|a, b| loop_of(a).is_some() && loop_of(a) == loop_of(b)).collect_vec();
        let mut parts = Vec::new();
        for &run in &runs {
            parts.push(match loop_of(&run[0]) {
                None => Choice { schedule: Schedule::Statement(run[0]), cost: 1.0 },
                Some(_) if runs.len() > 1 => inner(self, run, depth)?,
                Some(counter) if run.iter().all(|&statement| self.loops(statement).len() == depth + 1) => {
                    self.band(run, depth, &[counter], None)
                }
                Some(counter) => {
                    let body = inner(self, run, depth + 1)?;
                    Choice {
                        schedule: Schedule::Loop(counter, Box::new(body.schedule)),
                        cost: body.cost * self.trips.of_loop[&counter],
                    }
                }
            });
        }
        Ok(sequence(parts))
    }

    /// A perfect nest in the given order. With `partner`, that loop and the innermost are tiled.
    fn band(&self, group: &[Stmt], depth: usize, order: &[Counter], partner: Option<Counter>) -> Choice {
        let (&innermost, outer) = order.split_last().expect("a band has a loop");
        let position =
            |counter| self.loops(group[0]).iter().position(|&c| c == counter).expect("a loop of the band");
        let chains = self
            .open(group, depth)
            .into_iter()
            .filter(|dependence| {
                let direction = |counter| dependence.directions[position(counter)];
                let waits = match dependence.link {
                    Link::Update => !cost::is_reassociable(
                        self.scop,
                        self.setting.function,
                        &self.scop.statements[dependence.sink],
                    ),
                    // A mispredicted branch costs more than the chain, in any order.
                    link => {
                        link == Link::Neighbour
                            && group.iter().all(|&each| self.scop.statements[each].when.is_empty())
                    }
                };
                waits && direction(innermost).forward && outer.iter().all(|&counter| direction(counter).level)
            })
            .collect_vec();
        let accesses: f64 =
            group.iter().map(|&s| cost::accesses(&self.scop.statements[s], innermost, partner)).sum();
        // Short rows let the processor overlap one row's chain with the next row's.
        let is_reduction = self
            .open(group, depth)
            .iter()
            .any(|d| d.link == Link::Update && d.directions[position(innermost)] != Direction::LEVEL);
        let is_overlapped = !chains.is_empty() && partner.is_some() && !is_reduction;
        let wait = match (chains.is_empty(), is_overlapped) {
            (true, _) => 0.0,
            (false, true) => cost::RECURRENCE / 2.0,
            (false, false) => cost::RECURRENCE,
        };
        let run = if partner.is_some() {
            self.run(group, innermost).min(cost::TILE as f64)
        } else {
            self.run(group, innermost)
        };
        let cost = (accesses + cost::expanded(self.scop, group, innermost) + wait + cost::LOOP_ENTRY / run)
            * self.iterations(order);

        let body = Schedule::sequence(group.iter().map(|&statement| Schedule::Statement(statement)));
        let schedule = match partner {
            None => Schedule::nest(order, body),
            Some(partner) => {
                let (around, tiled) = order.split_at(order.len() - 2);
                // Few rows are enough for overlap, and more streams than that defeat the prefetcher.
                let rows = if is_overlapped {
                    self.setting.tile().min(cost::OVERLAPPED_ROWS)
                } else {
                    self.setting.tile()
                };
                let row =
                    Schedule::Tile(innermost, self.setting.tile(), Box::new(Schedule::nest(tiled, body)));
                Schedule::nest(around, Schedule::Tile(partner, rows, Box::new(row)))
            }
        };
        Choice { schedule, cost }
    }

    /// The legal ways to pick the two inner loops of a perfect nest, with tiles and without.
    fn permutations(&self, group: &[Stmt], depth: usize) -> Vec<Choice> {
        let loops = self.loops(group[0]);
        if loops.len() < depth + 2 || !group.iter().all(|&statement| self.loops(statement) == loops) {
            return Vec::new();
        }
        let open = self.open(group, depth);
        let mut choices = Vec::new();
        for (innermost, next) in (depth..loops.len()).rev().permutations(2).map(|pair| (pair[0], pair[1])) {
            let around =
                (depth..loops.len()).filter(|index| ![innermost, next].contains(index)).collect_vec();
            // What is left of a dependence after some loops, or `None` if they may reverse it.
            let survives = |dependence: &Dependence, indices: &[usize]| {
                indices.iter().try_fold(true, |is_open, &index| {
                    let direction = dependence.directions[index];
                    (!is_open || !direction.backward).then_some(is_open && direction.level)
                })
            };
            let indices = [&around[..], &[next, innermost]].concat();
            if open.iter().any(|dependence| survives(dependence, &indices).is_none()) {
                continue;
            }
            let order = indices.iter().map(|&index| loops[index]).collect_vec();
            choices.push(self.band(group, depth, &order, None));
            let can_tile =
                |d: &&Dependence| survives(d, &around) == Some(false) || !d.directions[innermost].backward;
            let is_long = |index: usize| self.run(group, loops[index]) >= 2.0 * cost::TILE as f64;
            let streams = |&statement: &Stmt| {
                let strides =
                    cost::elements(&self.scop.statements[statement]).map(|e| Stride::of(e, loops[innermost]));
                strides.into_iter().any(|stride| stride == Stride::Unit)
            };
            if open.iter().all(can_tile) && is_long(innermost) && is_long(next) && group.iter().any(streams) {
                choices.push(self.band(group, depth, &order, Some(loops[next])));
            }
        }
        choices
    }

    /// Gives each component of the dependence graph a copy of the loop at `depth`.
    fn distribute(&mut self, group: &[Stmt], depth: usize) -> Result<Option<Choice>> {
        let Ok(Some(&counter)) =
            group.iter().map(|&statement| self.loops(statement).get(depth)).all_equal_value()
        else {
            return Ok(None);
        };
        let mut graph: DiGraphMap<Stmt, ()> =
            self.open(group, depth).iter().map(|d| (d.source, d.sink)).collect();
        for &statement in group {
            graph.add_node(statement);
        }
        // A scalar that is split between copies needs an array, which must be smaller than the work.
        let mut expandable = Vec::new();
        let written =
            group.iter().filter_map(|&statement| self.scop.statements[statement].target.as_scalar()).unique();
        for scalar in written {
            let scope = scope(self.scop.statements.values(), scalar);
            let users = self.scop.users(scalar).into_iter().filter(|user| group.contains(user)).collect_vec();
            if scope.len() <= depth {
                continue;
            }
            let has_deeper_user = users.iter().any(|&user| self.loops(user).len() > scope.len());
            let is_small = scope.len() - depth <= 2 && self.scop.scalars[scalar].ty.bytes().is_some();
            if self.setting.may_allocate() && has_deeper_user && is_small {
                expandable.push((users, self.iterations(&scope[depth..])));
            } else {
                graph.extend(users.iter().copied().circular_tuple_windows::<(_, _)>());
            }
        }

        let mut components = tarjan_scc(&graph)
            .into_iter()
            .map(|c| c.into_iter().sorted().collect_vec())
            .sorted()
            .collect_vec();
        if components.len() == 1 {
            return Ok(None);
        }
        let is_split = |users: &[Stmt]| !components.iter().any(|c| users.iter().all(|user| c.contains(user)));
        let cells: f64 = expandable.iter().filter(|(users, _)| is_split(users)).map(|(_, cells)| cells).sum();
        let mut parts = Vec::new();
        while !components.is_empty() {
            let waits = |c: &Vec<Stmt>| {
                components.iter().any(|other| other != c && has_path_connecting(&graph, other[0], c[0], None))
            };
            let next =
                components.iter().position(|component| !waits(component)).expect("components form no cycle");
            parts.push(self.best(&components.remove(next), depth)?);
        }
        let Choice { schedule, cost } = sequence(parts);
        // Strips bound the memory that the new arrays take.
        let schedule = if cells > 0.0 {
            Schedule::Tile(counter, self.setting.strip(), Box::new(schedule))
        } else {
            schedule
        };
        Ok(Some(Choice { schedule, cost: cost + cells * cost::EXPANSION }))
    }
}

fn sequence(parts: Vec<Choice>) -> Choice {
    let cost = parts.iter().map(|part| part.cost).sum();
    Choice { schedule: Schedule::sequence(parts.into_iter().map(|part| part.schedule)), cost }
}
