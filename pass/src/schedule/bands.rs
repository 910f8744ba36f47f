//! Perfect nests: the orders of their loops, with tiles and without.

use itertools::Itertools;

use super::cost::{self, Stride};
use super::dependences::{Dependence, Direction, Link};
use super::lanes::{Group, is_lanewise};
use super::planner::Choice;
use super::tree::Schedule;
use crate::ir::Type;
use crate::math::Counter;
use crate::refusal::Result;

pub struct Bands<'a> {
    pub group: Group<'a>,
    /// The dependences that the group's outer loops do not carry.
    pub open: &'a [&'a Dependence],
}

impl Bands<'_> {
    /// The nest in the given order. With `partner`, that loop and the innermost are tiled.
    pub fn band(&self, order: &[Counter], partner: Option<Counter>) -> Result<Choice> {
        let Group { scop, setting, trips, members, .. } = self.group;
        let statements = || members.iter().map(|&id| &scop.statements[id]);
        let (&innermost, outer) = order.split_last().expect("a band has a loop");
        let direction = |dependence: &Dependence, counter| {
            let position = scop.statements[members[0]].loops.iter().position(|&c| c == counter);
            dependence.directions[position.expect("a loop of the band")]
        };
        let is_carried = |d: &&Dependence| {
            let Direction { backward, forward, .. } = direction(d, innermost);
            (forward || backward) && outer.iter().all(|&counter| direction(d, counter).level)
        };
        let carried = self.open.iter().copied().filter(is_carried).collect_vec();
        // LLVM splits a reduction into lanes if its order does not matter.
        let is_vector =
            carried.iter().all(|d| d.commutes) && statements().all(|s| is_lanewise(scop, setting, s));
        let work: f64 = statements().map(|statement| cost::arithmetic(setting.function, statement)).sum();

        let is_integer =
            statements().flat_map(cost::elements).all(|element| matches!(element.ty, Type::Int(_)));
        let latency = |dependence: &&Dependence| match dependence.link {
            Link::Update if !dependence.commutes => cost::RECURRENCE,
            // A mispredicted branch costs more than the chain, in any order.
            Link::Neighbour if statements().all(|each| each.when.is_empty()) => {
                if is_integer {
                    work / 4.0
                } else {
                    cost::RECURRENCE + work / 2.0
                }
            }
            _ => 0.0,
        };
        let wait = carried.iter().map(latency).fold(0.0, f64::max);
        // Short rows let the processor overlap one row's chain with the next row's.
        let is_reduction =
            self.open.iter().any(|d| d.link == Link::Update && direction(d, innermost) != Direction::LEVEL);
        let is_overlapped = wait > 0.0 && partner.is_some() && !is_reduction;
        let memory: f64 = members
            .iter()
            .map(|&id| {
                cost::accesses(&scop.statements[id], innermost, partner)
                    + cost::expanded(scop, members, id, innermost, &[])
            })
            .sum();
        let run =
            trips.run(members, innermost).min(if partner.is_some() { cost::TILE as f64 } else { f64::MAX });
        let each = memory
            + work * if is_vector { cost::VECTOR_OPERATION } else { cost::SCALAR_OPERATION }
            + if is_overlapped { wait / 2.0 } else { wait }
            + cost::LOOP_ENTRY / run;
        let cost = each * members.iter().map(|&id| trips.instances(id, order)).fold(1.0, f64::max);

        let body = Schedule::sequence(members.iter().copied().map(Schedule::Statement));
        let schedule = match partner {
            None => match if carried.is_empty() { self.group.innermost(innermost)? } else { None } {
                Some(lanes) => Schedule::nest(outer, lanes),
                None => Schedule::nest(order, body),
            },
            Some(partner) => {
                let (around, tiled) = order.split_at(order.len() - 2);
                // Few rows are enough for overlap, and more streams than that defeat the prefetcher.
                let rows = setting.size(if is_overlapped { cost::OVERLAPPED_ROWS } else { cost::TILE }, 3);
                let row = Schedule::Tile(
                    innermost,
                    setting.size(cost::TILE, 3),
                    Box::new(Schedule::nest(tiled, body)),
                );
                Schedule::nest(around, Schedule::Tile(partner, rows, Box::new(row)))
            }
        };
        Ok(Choice { schedule, cost })
    }

    /// The legal ways to pick the two inner loops, if the group is a perfect nest.
    pub fn permutations(&self) -> Result<Vec<Choice>> {
        let Group { scop, trips, members, depth, .. } = self.group;
        let loops = &scop.statements[members[0]].loops;
        if loops.len() < depth + 2 || !members.iter().all(|&id| scop.statements[id].loops == *loops) {
            return Ok(Vec::new());
        }
        let ordered = || self.open.iter().filter(|dependence| !dependence.commutes);
        // What is left of a dependence after some loops, or `None` if they may reverse it.
        let survives = |dependence: &Dependence, indices: &[usize]| {
            indices.iter().try_fold(true, |is_open, &index| {
                let direction = dependence.directions[index];
                (!is_open || !direction.backward).then_some(is_open && direction.level)
            })
        };
        let mut choices = Vec::new();
        for (innermost, next) in (depth..loops.len()).rev().permutations(2).map(|pair| (pair[0], pair[1])) {
            let around =
                (depth..loops.len()).filter(|index| ![innermost, next].contains(index)).collect_vec();
            let indices = [&around[..], &[next, innermost]].concat();
            if ordered().any(|dependence| survives(dependence, &indices).is_none()) {
                continue;
            }
            let order = indices.iter().map(|&index| loops[index]).collect_vec();
            choices.push(self.band(&order, None)?);
            let can_tile =
                |d: &&Dependence| survives(d, &around) == Some(false) || !d.directions[innermost].backward;
            let is_long = |index: usize| trips.run(members, loops[index]) >= 2.0 * cost::TILE as f64;
            let mut elements = members.iter().flat_map(|&id| cost::elements(&scop.statements[id]));
            let streams = elements.any(|element| Stride::of(element, loops[innermost]) == Stride::Unit);
            if ordered().all(can_tile) && is_long(innermost) && is_long(next) && streams {
                choices.push(self.band(&order, Some(loops[next]))?);
            }
        }
        Ok(choices)
    }
}
