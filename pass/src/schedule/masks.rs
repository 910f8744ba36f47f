//! Masks for tiles that reach past the edge of their domain.

use itertools::Itertools;

use super::plan::{Access, Axis, Operand, Tile};
use super::scan::Position;
use crate::math::{Cond, Counter, Poly, Set, SetExt};
use crate::model::Expr;
use crate::refusal::Result;

/// Confines each access of a tile to the elements that some instance in the domain accesses.
///
/// A mask names only the counters that its access does. So rows that share an operand still share
/// its load.
pub struct Masks<'a> {
    /// `[params] -> { [outer counters, inner] }`
    pub domain: &'a Set,
    pub inner: Vec<Counter>,
    pub at: &'a Position,
    pub tile: &'a Tile,
}

impl Masks<'_> {
    pub fn access(&self, access: &Access) -> Result<Access> {
        let is_unused = |counter: Counter| self.inner.contains(&counter) && !access.offset.mentions(counter);
        // { [outer counters, used] : ∃ unused : domain }, without what the loops and the tile imply.
        let accessed = self.domain.exists(|variable| variable.as_counter().is_some_and(is_unused));
        let axes = self.tile.axes().filter(|axis| !is_unused(axis.counter));
        let known = self.at.enforced.and(&Cond::all(axes.map(Axis::bounds)));
        Ok(Access { mask: accessed.simplify().gist(&known).to_cond()?, ..access.clone() })
    }

    /// Which points of the tile are in the domain, among those that satisfy `given`.
    pub fn points(&self, given: &Cond) -> Result<Cond> {
        let known = Cond::all(self.tile.axes().map(Axis::bounds).chain([given.clone()]));
        Ok(self.domain.simplify().gist(&self.at.enforced.and(&known)).to_cond()?)
    }

    pub fn reads(
        &self,
        value: &Expr<Operand>,
        needs_mask: impl Fn(&Access) -> bool,
    ) -> Result<Expr<Operand>> {
        let mut masked = value.clone();
        for operand in value.reads() {
            if let Operand::Memory(access) = operand
                && needs_mask(access)
            {
                masked = masked.replace(operand, &Expr::read(Operand::Memory(self.access(access)?)));
            }
        }
        Ok(masked)
    }
}

/// That a convex condition holds all over a tile, which it does if it holds on the corners.
pub fn on_corners(cond: &Cond, tile: &Tile) -> Cond {
    let axes = tile.axes().collect_vec();
    let worst = |poly: &Poly| {
        axes.iter().fold(poly.clone(), |poly, Axis { counter, origin, length, .. }| {
            let falls =
                poly.stride(*counter).and_then(|stride| stride.as_constant()).expect("a linear constraint")
                    < 0;
            poly.with(*counter, &(origin + if falls { i128::from(length - 1) } else { 0 }))
        })
    };
    match cond {
        Cond::NonNegative(poly) => Cond::non_negative(worst(poly)),
        Cond::Zero(poly) => on_corners(&Cond::between(0, poly, 0), tile),
        Cond::All(parts) => Cond::all(parts.iter().map(|part| on_corners(part, tile))),
        Cond::Any(parts) => Cond::any(parts.iter().map(|part| on_corners(part, tile))),
    }
}
