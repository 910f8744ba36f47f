//! Loops that scan iteration domains.
//!
//! A loop's bounds come from projecting the domains onto its counter and those around it, so they
//! cover every instance. They may cover more. So each statement finally tests whatever part of its
//! domain the loops around it have not enforced, and for a convex domain that is nothing.

use itertools::Itertools;

use super::plan::{Code, For};
use crate::math::{Atom, Cond, Counter, Extreme, Poly, Set, SetExt, bounds};
use crate::refusal::{Refusal, Result};

/// A place in the generated loops.
#[derive(Clone)]
pub struct Position {
    /// The counters that have values here.
    pub bound: Vec<Counter>,
    /// `[params] -> { [bound] }`: what holds here.
    pub enforced: Set,
    /// The tiles around this place: a counter, the counter of its first value there, and its last.
    tiles: Vec<(Counter, Counter, Poly)>,
}

/// A loop without its body.
pub struct Header {
    this: For,
    /// The position of the body.
    pub inside: Position,
}

impl Position {
    pub fn outermost(context: &Set) -> Self {
        Self { bound: Vec::new(), enforced: context.clone(), tiles: Vec::new() }
    }

    /// `[params] -> { [bound, the domain's other counters] }`: the instances that belong here.
    pub fn restrict(&self, domain: &Set) -> Set {
        let in_tile =
            |(counter, first, last): &(Counter, Counter, Poly)| Cond::between(*first, *counter, last);
        let own = self
            .tiles
            .iter()
            .filter(|(counter, ..)| domain.variables().iter().any(|v| v.as_counter() == Some(*counter)));
        domain.intersect(&self.enforced).and(&Cond::all(own.map(in_tile)))
    }

    /// What is left to test of a set, with the counters that are neither bound nor `kept` hidden.
    pub fn residue(&self, set: &Set, kept: &[Counter]) -> Result<Cond> {
        let visible = self.restrict(set).project_onto(&[&self.bound, kept].concat());
        Ok(visible.gist(&self.enforced).simplify().to_cond()?)
    }

    pub fn assuming(&self, cond: &Cond) -> Position {
        Position { enforced: self.enforced.and(cond).simplify(), ..self.clone() }
    }

    /// The least and the greatest value of `counter` in any of `domains`. `None` if all are empty.
    pub fn range(&self, counter: Counter, domains: &[&Set]) -> Result<Option<(Poly, Poly)>> {
        let visible = [&self.bound[..], &[counter]].concat();
        let shadows = domains.iter().map(|domain| self.restrict(domain).project_onto(&visible).relax());
        let shadow = shadows.reduce(|a, b| a.union(&b)).expect("a loop has a statement").simplify();
        if shadow.is_empty()? {
            return Ok(None);
        }
        let [low, high] = [Extreme::Least, Extreme::Greatest].map(|side| {
            bounds(&shadow, &Atom::Counter(counter).into(), side)?.ok_or_else(Refusal::unbounded)
        });
        Ok(Some((low?, high?)))
    }

    /// A loop over `counter`.
    pub fn open(&self, counter: Counter, domains: &[&Set]) -> Result<Option<Header>> {
        Ok(self.range(counter, domains)?.map(|range| self.header(counter, range, 1)))
    }

    /// A loop in which `first` steps through the values of `counter` in tiles of `size`.
    pub fn open_tiles(
        &self,
        counter: Counter,
        first: Counter,
        size: i128,
        domains: &[&Set],
    ) -> Result<Option<Header>> {
        Ok(self.range(counter, domains)?.map(|range| self.tiles_between(counter, first, range, size)))
    }

    /// The same, for the tiles that start within `starts`.
    pub fn tiles_between(
        &self,
        counter: Counter,
        first: Counter,
        starts: (Poly, Poly),
        size: i128,
    ) -> Header {
        let mut header = self.header(first, starts, size);
        if first != counter {
            header.inside.tiles.push((counter, first, Poly::from(first) + (size - 1)));
        }
        header
    }

    /// The first value and the size of the innermost tile of a counter.
    pub fn strip(&self, counter: Counter) -> Option<(Counter, i128)> {
        let own = self.tiles.iter().rev().filter(|&&(tiled, ..)| tiled == counter);
        own.into_iter()
            .find_map(|(_, first, last)| Some((*first, (last - Poly::from(*first)).as_constant()? + 1)))
    }

    /// Inside one thread's share of the values of `counter`.
    pub fn share(
        &self,
        counter: Counter,
        (first, last): (Counter, Counter),
        (low, high): (&Poly, &Poly),
    ) -> Position {
        let outer = self.header(first, (low.clone(), high.clone()), 1).inside;
        let mut inside = outer.header(last, (first.into(), high.clone()), 1).inside;
        inside.tiles.push((counter, first, last.into()));
        inside
    }

    /// Like [`Self::open_tiles`], but starting at `start`, so that several loops agree on the tiles.
    pub fn steps(
        &self,
        counter: Counter,
        first: Counter,
        start: Counter,
        size: u32,
        domain: &Set,
    ) -> Result<Header> {
        let high = self.range(counter, &[domain])?.map_or_else(|| Poly::from(start) - 1, |(_, high)| high);
        Ok(self.tiles_between(counter, first, (start.into(), high), size.into()))
    }

    fn header(&self, counter: Counter, (low, high): (Poly, Poly), step: i128) -> Header {
        let mut inside = self.clone();
        inside.bound.push(counter);
        // Knowing less is safe, and only convex knowledge keeps the sets small.
        let limits = [Cond::le(&low, counter), Cond::le(counter, &high)];
        for limit in limits.iter().map(|limit| self.enforced.and(limit).simplify()).collect_vec() {
            if limit.disjunct_count().ok() <= self.enforced.disjunct_count().ok() {
                inside.enforced = inside.enforced.intersect(&limit).simplify();
            }
        }
        Header { this: For { counter, low, high, step, unroll: None, body: Box::new(Code::NOTHING) }, inside }
    }
}

impl Header {
    pub fn low(&self) -> &Poly {
        &self.this.low
    }

    pub fn high(&self) -> &Poly {
        &self.this.high
    }

    /// The same loop from a later start.
    pub fn starting_at(mut self, low: Poly) -> Self {
        self.this.low = low;
        self
    }

    pub fn around(&self, body: Code) -> Code {
        Code::For(For { body: Box::new(body), ..self.this.clone() })
    }

    /// A loop that LLVM is to leave as it is, but for unrolling it so many times.
    pub fn finished(&self, unroll: u32, body: Code) -> Code {
        Code::For(For { body: Box::new(body), unroll: Some(unroll), ..self.this.clone() })
    }
}
