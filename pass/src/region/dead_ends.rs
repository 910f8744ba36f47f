//! Telling the normal exit of a nest from its dead ends.
//!
//! The choice affects speed alone. Whichever edge is called the exit, the guard must prove that no
//! other edge out of the nest is taken, or else the fast path keeps that edge.

use cranelift_entity::EntitySet;

use super::{Cfg, Loop};
use crate::ir::{Block, Def, Edge, Function};

/// The blocks from which a `ret` can be reached without unwinding.
///
/// Any other block is a dead end: it may branch, load, store or spin, but it ends in
/// `unreachable`, or in a `catch` that only an unwind edge reaches.
pub struct Returning(EntitySet<Block>);

impl Returning {
    pub fn new(function: &Function) -> Self {
        let def = |block| &function[function.terminator(block)].def;
        let mut pending: Vec<Block> =
            function.blocks.keys().filter(|&block| *def(block) == Def::Return).collect();
        let mut returning = EntitySet::new();
        while let Some(block) = pending.pop() {
            if returning.insert(block) {
                let unwinds =
                    |from: Block| *def(from) == Def::Invoke && function[from].successors[0] != block;
                pending.extend(function[block].predecessors.iter().filter(|&&from| !unwinds(from)));
            }
        }
        Self(returning)
    }

    /// The edge by which an ordinary run leaves `nest`.
    ///
    /// The later criteria decide for an early `return`, and in a `main` that ends in `exit()`.
    pub fn normal_exit(&self, function: &Function, cfg: &Cfg, nest: Loop) -> Option<Edge> {
        let data = &cfg.loops[nest];
        let candidates =
            cfg.exits(function, nest).into_iter().filter(|edge| cfg.innermost(edge.from) == Some(nest));
        candidates.max_by_key(|edge| {
            (
                data.parent.is_some_and(|parent| cfg.contains(parent, edge.to)),
                self.0.contains(edge.to),
                function[function.terminator(edge.to)].def != Def::Unreachable,
                data.latches.contains(&edge.from),
                edge.from == data.header,
            )
        })
    }
}
