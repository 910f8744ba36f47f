//! Symbolic evaluation of phis: inductions in loop headers, and merges elsewhere.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::domains::CounterData;
use super::steps::{Chunks, chunk};
use super::symbols::{Need, Needs, Symbols};
use crate::ir::{Binary, Block, Def, Edge, Type, Value};
use crate::math::{Atom, Cond, Counter, Poly, Set, SetExt, is_zero_on};
use crate::region::RegionLoop;

/// A header phi, with its value on entry and its next value in terms of placeholders.
struct Recurrence {
    phi: Value,
    placeholder: Atom,
    first: Poly,
    next: Poly,
    needs: Needs,
}

/// Placeholders are numbered from here, clear of the unknowns that `math` uses.
const FIRST_PLACEHOLDER: u32 = 1 << 16;

fn has_placeholder(poly: &Poly) -> bool {
    poly.any_atom(&mut |atom| matches!(atom, Atom::Unknown(_)))
}

impl Symbols<'_> {
    /// Gives a loop its counter, and expresses its inductions in that.
    pub fn enter_loop(&mut self, this: &RegionLoop) -> Counter {
        let mut recurrences = self.recurrences(this);
        if self.chunks == Chunks::Whole {
            assume_whole_chunks(&mut recurrences);
        }
        let step = |r: &Recurrence| Some(&r.next - r.placeholder.clone()).filter(Poly::is_invariant);

        // Following the source's own variable keeps a triangular nest in its natural coordinates.
        let unit_steps =
            recurrences.iter().filter_map(|r| Some((r, step(r)?.as_constant().filter(|s| s.abs() == 1)?)));
        let leader = unit_steps
            .filter(|(r, _)| self.function[r.phi].ty != Type::Pointer && r.first.is_affine())
            .min_by_key(|(r, step)| (r.first.is_invariant(), -step, r.first.terms().count()));
        let start = leader
            .map_or_else(Poly::default, |(r, step)| (&r.first * step).filter(|m| m.as_counter().is_some()));
        // A start such as `n - i`, under a loop that counts down, is natural only with its `n`.
        let is_natural = |(r, step): &(&Recurrence, i128)| {
            *step == 1
                && start.terms().any(|(_, coefficient)| coefficient < 0)
                && r.first.terms().all(|(m, c)| m.is_one() || (c.abs() == 1 && m.as_atom().is_some()))
        };
        let is_plain =
            |(r, step): &(&Recurrence, i128)| *step == 1 && (&r.first - &start).as_constant().is_some();
        let leader = leader
            .filter(|each| is_plain(each) || is_natural(each))
            .filter(|(r, _)| r.first.constant_term().abs() < 1 << 16);
        let start = leader.map_or(start, |(r, _)| r.first.clone());
        let data = CounterData {
            header: this.header,
            phi: leader.map(|(r, _)| r.phi),
            start: start.clone(),
            last: None,
        };
        let counter = self.domains.counters.push(data);
        self.domains.counter_of.insert(this.id, counter);
        let iteration = Poly::from(counter) - start;

        let mut solved: BTreeMap<Atom, Poly> = BTreeMap::new();
        let mut unsolved = Vec::new();
        for recurrence in &recurrences {
            match step(recurrence) {
                Some(step) => {
                    drop(solved.insert(recurrence.placeholder.clone(), &iteration * step + &recurrence.first))
                }
                None => unsolved.push(recurrence),
            }
        }
        // A phi that trails others holds their value from the iteration before.
        for recurrence in unsolved {
            let next = recurrence.next.substitute(&|atom| solved.get(atom).cloned());
            if has_placeholder(&next) || self.function[recurrence.phi].ty == Type::Pointer {
                continue;
            }
            let trailing = next.with(counter, &(Poly::from(counter) - 1));
            if trailing.with(counter, &self.domains.counters[counter].start) == recurrence.first {
                solved.insert(recurrence.placeholder.clone(), trailing);
            } else if trailing.is_affine() && recurrence.first.is_affine() {
                let value = Poly::select(Cond::le(&iteration, 0), recurrence.first.clone(), trailing);
                solved.insert(recurrence.placeholder.clone(), value);
            }
        }

        // One induction may be defined through another, so each carries the needs of those it names.
        for recurrence in &recurrences {
            let Some(poly) = solved.get(&recurrence.placeholder) else { continue };
            let mut needs = Needs::new();
            let resolve = |need: &Need| match need {
                Need::Holds(cond) | Need::Above(_, cond) if cond.polys().into_iter().any(has_placeholder) => {
                    let cond = cond.substitute(&|atom| solved.get(atom).cloned());
                    (!cond.polys().into_iter().any(has_placeholder))
                        .then_some(Need::HoldsIn(this.latch, cond))
                }
                need => Some(need.clone()),
            };
            let sources = sources(recurrence, &recurrences);
            if sources
                .iter()
                .flat_map(|r| &r.needs)
                .all(|need| resolve(need).map(|n| needs.insert(n)).is_some())
            {
                let width = self.function[recurrence.phi].ty.int_width().expect("an induction is an integer");
                self.memo.integers.insert(recurrence.phi, Some((poly.wrap(width), needs)));
                self.carried.remove(&recurrence.phi);
            }
        }
        counter
    }

    /// Evaluates one trip round the loop, with a placeholder for each header phi.
    fn recurrences(&mut self, this: &RegionLoop) -> Vec<Recurrence> {
        let function = self.function;
        let phis = function.phis(this.header).collect_vec();
        self.carried.extend(&phis);
        let mut firsts = Vec::new();
        for &phi in &phis {
            if function[phi].ty == Type::Int(1) || self.invariant(phi, &mut Needs::new()).is_some() {
                continue;
            }
            let entering = self.live_incoming(phi).filter(|&(from, _)| from != this.latch);
            let entering = entering.map(|(_, value)| value).all_equal_value();
            let mut needs = Needs::new();
            if let Ok(value) = entering
                && let Some(first) = self.integer_in(value, Some(this.header), &mut needs)
            {
                firsts.push((phi, Atom::Unknown(FIRST_PLACEHOLDER + firsts.len() as u32), first, needs));
            }
        }

        let memo = self.memo.clone();
        for (phi, placeholder, ..) in &firsts {
            self.memo.integers.insert(*phi, Some((placeholder.clone().into(), Needs::new())));
        }
        if let Some((cond, truth)) = function.edge_condition(Edge { from: this.latch, to: this.header }) {
            self.learn(cond, truth);
        }
        let recurrences = firsts.into_iter().filter_map(|(phi, placeholder, first, mut needs)| {
            let (_, next) = function.incoming(phi).find(|&(from, _)| from == this.latch)?;
            let next = self.integer_in(next, Some(this.latch), &mut needs)?;
            Some(Recurrence { phi, placeholder, first, next, needs })
        });
        let recurrences = recurrences.collect();
        self.memo = memo;
        recurrences
    }

    /// Records what a branch implies. Rust's `a..=b` steps by `!last`, which is 1 on the back edge.
    fn learn(&mut self, cond: Value, truth: bool) {
        let mut pending = vec![(cond, truth)];
        while let Some((value, truth)) = pending.pop() {
            let known = Some((truth.into(), Needs::new()));
            if !self.region.defines(value) || self.memo.conds.insert(value, known.clone()) == Some(known) {
                continue;
            }
            let data = &self.function[value];
            let constant = |index: usize| self.function.int(data.operands[index]).map(|int| int != 0);
            let implied: &[usize] = match data.def {
                Def::Binary(Binary::And) if truth => &[0, 1],
                Def::Binary(Binary::Or { .. }) if !truth => &[0, 1],
                Def::Select if truth && constant(2) == Some(false) => &[0, 1],
                Def::Select if !truth && constant(1) == Some(true) => &[0, 2],
                _ => &[],
            };
            pending.extend(implied.iter().map(|&index| (data.operands[index], truth)));
        }
    }

    /// The edges into a block that the walk has passed and found possible.
    pub(super) fn edges_into(&self, to: Block) -> impl Iterator<Item = Edge> {
        let edges = self.function[to].predecessors.iter().map(move |&from| Edge { from, to });
        edges.filter(|edge| self.domains.edges.contains_key(edge) && !self.cfg.dominates(edge.to, edge.from))
    }

    /// The operands of a phi, without those from edges that are known never to be taken.
    pub(super) fn live_incoming(&self, phi: Value) -> impl Iterator<Item = (Block, Value)> {
        let to = self.function[phi].block.expect("a phi is an instruction");
        self.function.incoming(phi).filter(move |&(from, _)| {
            let is_walked = self.domains.walked.contains(&from);
            self.cfg.rank(from).is_some()
                && (!is_walked || self.domains.edges.contains_key(&Edge { from, to }))
        })
    }

    /// A phi that joins branches. Earlier passes leave many whose operands all mean the same.
    pub(super) fn merge(&mut self, phi: Value, needs: &mut Needs) -> Option<Poly> {
        let to = self.function[phi].block?;
        if self.cfg.innermost(to).is_some_and(|inner| self.cfg.loops[inner].header == to) {
            return None;
        }
        let is_exact = self.domains.exact.contains(&to);
        let mut arms: Vec<(Option<Set>, Poly)> = Vec::new();
        let incoming = self.live_incoming(phi).unique().collect_vec();
        for &(from, value) in &incoming {
            let domain = self.domains.edges.get(&Edge { from, to }).cloned();
            let taken = domain.as_ref().map_or(Some(Cond::TRUE), |domain| domain.to_cond().ok())?;
            arms.push((
                domain,
                self.only_if(&taken, needs, |this, needs| this.integer_in(value, Some(to), needs))?,
            ));
        }
        if self.function[phi].ty == Type::Pointer
            && !incoming.iter().map(|&(_, value)| self.base(value)).all_equal()
        {
            return None;
        }

        let agrees = |candidate: &Poly, (domain, poly): &(Option<Set>, Poly)| {
            let difference = candidate - poly;
            let vanishes =
                |domain: &Set| is_zero_on(&difference, &domain.intersect(&self.domains.context)) == Ok(true);
            difference.is_zero() || domain.as_ref().is_some_and(vanishes)
        };
        if let Some((_, common)) =
            arms.iter().find(|(_, candidate)| arms.iter().all(|arm| agrees(candidate, arm)))
        {
            return Some(common.clone());
        }
        // Both ways of a branch on data have the whole domain. Counters pick an arm only if no two can meet.
        let are_apart = |[(first, a), (second, b)]: [&(Option<Set>, Poly); 2]| {
            let both = first.as_ref().zip(second.as_ref()).map(|(first, second)| first.intersect(second));
            a == b || both.is_some_and(|both| both.intersect(&self.domains.context).is_empty() == Ok(true))
        };
        if !is_exact
            || self.function[phi].ty == Type::Pointer
            || !arms.iter().all(|(_, poly)| poly.is_affine())
            || !arms.iter().array_combinations().all(are_apart)
        {
            return None;
        }
        let (_, mut value) = arms.pop()?;
        for (domain, poly) in arms {
            value = Poly::select(domain?.gist(&self.domains.blocks[&to]).to_cond().ok()?, poly, value);
        }
        Some(value)
    }

    /// The last value of each counter whose loop holds `value` but not `user`, innermost first.
    pub(super) fn last_values(&self, value: Value, user: Option<Block>) -> Option<Vec<(Counter, Poly)>> {
        let Some(block) = self.function[value].block.filter(|_| self.region.defines(value)) else {
            return Some(Vec::new());
        };
        let loops = self.cfg.enclosing(block).take_while_inclusive(|&each| each != self.region.root.id);
        loops
            .take_while(|&each| user.is_none_or(|user| !self.cfg.contains(each, user)))
            .map(|each| {
                let counter = *self.domains.counter_of.get(&each)?;
                Some((counter, self.domains.counters[counter].last.clone()?))
            })
            .collect()
    }
}

/// Takes each step of `min(size, left)` to be `size`.
fn assume_whole_chunks(recurrences: &mut [Recurrence]) {
    let chunks =
        recurrences.iter().filter_map(|r| Some((r.placeholder.clone(), chunk(&r.placeholder, &r.next)?)));
    for (left, (least, size)) in chunks.collect_vec() {
        for recurrence in recurrences.iter_mut().filter(|r| r.next.any_atom(&mut |atom| *atom == least)) {
            recurrence.next = recurrence.next.substitute(&|atom| (*atom == least).then(|| size.clone()));
            recurrence.needs.insert(Need::Holds(Cond::le(&size, left.clone())));
        }
    }
}

/// A recurrence and all those whose placeholders it depends on.
fn sources<'r>(recurrence: &'r Recurrence, all: &'r [Recurrence]) -> Vec<&'r Recurrence> {
    let mut found = vec![recurrence];
    let mut index = 0;
    while let Some(&current) = found.get(index) {
        let conds = current.needs.iter().filter_map(|need| {
            if let Need::Holds(cond) | Need::Above(_, cond) = need { Some(cond) } else { None }
        });
        let polys = conds.flat_map(Cond::polys).chain([&current.next]).collect_vec();
        for other in all {
            let is_named = polys.iter().any(|poly| poly.any_atom(&mut |atom| *atom == other.placeholder));
            if is_named && found.iter().all(|known| known.phi != other.phi) {
                found.push(other);
            }
        }
        index += 1;
    }
    found
}
