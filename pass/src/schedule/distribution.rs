//! Splitting a loop over the components of its dependence graph.

use itertools::Itertools;
use petgraph::algo::{has_path_connecting, tarjan_scc};
use petgraph::graphmap::DiGraphMap;

use super::cost;
use super::dependences::Dependence;
use super::lanes::Group;
use super::planner::Choice;
use super::tree::Schedule;
use crate::math::Poly;
use crate::model::Stmt;

/// So many iterations share the arrays that their scalars become.
const EXPANDED_STRIP: i128 = 384;
/// So many rows stay in cache from one component to the next.
const SHARED_STRIP: i128 = 16;

pub struct Distribution {
    /// In an order that respects the dependences, and each in program order.
    pub components: Vec<Vec<Stmt>>,
    /// How many values of scalars have to go through memory.
    cells: f64,
}

impl Distribution {
    pub fn new(group: &Group, open: &[&Dependence]) -> Self {
        let Group { scop, setting, trips, members, depth } = *group;
        let mut graph: DiGraphMap<Stmt, ()> =
            open.iter().filter(|d| !d.commutes).map(|d| (d.source, d.sink)).collect();
        for &statement in members {
            graph.add_node(statement);
        }
        // A scalar that is split between copies needs an array, which must be smaller than the work.
        let mut expandable = Vec::new();
        for scalar in scop.locals(members, depth) {
            let (scope, users) = (&scop.scopes[scalar], scop.users(scalar));
            let has_deeper_user = users.iter().any(|&user| scop.statements[user].loops.len() > scope.len());
            let is_small = scope.len() - depth <= 2 && scop.scalars[scalar].ty.bytes().is_some();
            if setting.may_allocate() && has_deeper_user && is_small {
                expandable.push((trips.instances(users[0], &scope[depth..]), users));
            } else {
                graph.extend(users.iter().copied().circular_tuple_windows::<(_, _)>());
            }
        }

        let place = |id: &Stmt| members.iter().position(|member| member == id);
        let sorted = |component: Vec<Stmt>| component.into_iter().sorted_by_key(place).collect_vec();
        let mut waiting =
            tarjan_scc(&graph).into_iter().map(sorted).sorted_by_key(|c| place(&c[0])).collect_vec();
        let mut components = Vec::new();
        while !waiting.is_empty() {
            let waits = |c: &Vec<Stmt>| {
                waiting.iter().any(|other| other != c && has_path_connecting(&graph, other[0], c[0], None))
            };
            let next =
                waiting.iter().position(|component| !waits(component)).expect("components form no cycle");
            components.push(waiting.remove(next));
        }
        let is_split = |users: &[Stmt]| !components.iter().any(|c| users.iter().all(|user| c.contains(user)));
        let cells = expandable.iter().filter(|(_, users)| is_split(users)).map(|(cells, _)| cells).sum();
        Distribution { components, cells }
    }

    /// The distributed loop, given the components' own schedules in sequence.
    ///
    /// In strips it bounds the memory of expanded scalars, and keeps what fusion gave the source.
    pub fn join(&self, group: &Group, parts: Choice) -> Choice {
        let Group { scop, setting, members, depth, .. } = *group;
        let counter = scop.statements[members[0]].loops.get(depth).copied();
        let swept = |component: &Vec<Stmt>| {
            let arrays = component.iter().map(|&id| &scop.statements[id]).flat_map(|statement| {
                let is_row = |offset: &Poly| {
                    counter.is_some_and(|c| offset.mentions(c))
                        && statement.loops.iter().skip(depth + 1).any(|&c| offset.mentions(c))
                };
                cost::elements(statement)
                    .filter(move |e| {
                        is_row(&e.offset) && cost::Stride::of(e, statement.loops[depth]) == cost::Stride::Far
                    })
                    .map(|element| element.base)
            });
            arrays.unique().collect_vec()
        };
        let blocks_itself = |node: &&Schedule| match node {
            Schedule::Kernel(_) | Schedule::Recast(..) => true,
            Schedule::Tile(tiled, size, _) => Some(*tiled) == counter && *size > SHARED_STRIP,
            _ => false,
        };
        let shares_rows = !self.components.iter().flat_map(swept).all_unique()
            && !parts.schedule.walk().iter().any(blocks_itself);
        let size = match () {
            _ if shares_rows => Some(setting.size(SHARED_STRIP, 7)),
            _ if self.cells > 0.0 => Some(setting.size(EXPANDED_STRIP, 29)),
            _ => None,
        };
        let schedule = match counter.zip(size) {
            Some((counter, size)) => Schedule::Tile(counter, size, Box::new(parts.schedule)),
            None => parts.schedule,
        };
        Choice { schedule, cost: parts.cost + self.cells * cost::EXPANSION }
    }
}
