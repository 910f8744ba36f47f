//! Dominators and natural loops.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};

use crate::ir::{Block, Edge, Function};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    pub latches: Vec<Block>,
    pub parent: Option<Loop>,
    /// In the order of their headers.
    pub children: Vec<Loop>,
    /// The blocks that are in no inner loop, in reverse post-order.
    pub own_blocks: Vec<Block>,
    /// What the loop and all inside it amount to.
    pub size: Size,
}

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub depth: usize,
    pub loops: usize,
    pub instructions: usize,
}

pub struct Cfg {
    pub loops: PrimaryMap<Loop, LoopData>,
    pub outermost: Vec<Loop>,
    /// The place in reverse post-order. `None` for a block that cannot be reached.
    rank: SecondaryMap<Block, Option<usize>>,
    innermost: SecondaryMap<Block, Option<Loop>>,
    immediate_dominator: SecondaryMap<Block, Option<Block>>,
    /// When a walk of the dominator tree enters and leaves each block.
    visit: SecondaryMap<Block, (usize, usize)>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let node = |block: Block| NodeIndex::new(block.index());
        let block = |node: NodeIndex| Block::new(node.index());
        let mut graph: DiGraph<(), ()> = DiGraph::new();
        for _ in function.blocks.keys() {
            graph.add_node(());
        }
        for edge in function.blocks.keys().flat_map(|from| function.edges_from(from)) {
            graph.add_edge(node(edge.from), node(edge.to), ());
        }
        let entry = NodeIndex::new(0);
        let mut order: Vec<Block> = DfsPostOrder::new(&graph, entry).iter(&graph).map(block).collect();
        order.reverse();

        let mut cfg = Cfg {
            loops: PrimaryMap::new(),
            outermost: Vec::new(),
            rank: SecondaryMap::new(),
            innermost: SecondaryMap::new(),
            immediate_dominator: SecondaryMap::new(),
            visit: SecondaryMap::new(),
        };
        let dominators = dominators::simple_fast(&graph, entry);
        for (rank, &each) in order.iter().enumerate() {
            cfg.rank[each] = Some(rank);
            cfg.immediate_dominator[each] = dominators.immediate_dominator(node(each)).map(block);
        }
        cfg.number_dominator_tree(&order);
        cfg.find_loops(function, &order);
        cfg
    }

    /// Gives each subtree an interval, so that a dominance query takes constant time.
    fn number_dominator_tree(&mut self, order: &[Block]) {
        let mut size: SecondaryMap<Block, usize> = SecondaryMap::with_default(1);
        for &block in order.iter().rev() {
            if let Some(parent) = self.immediate_dominator[block] {
                size[parent] += size[block];
            }
        }
        let mut next_free: SecondaryMap<Block, usize> = SecondaryMap::new();
        for &block in order {
            let start = self.immediate_dominator[block].map_or(0, |parent| {
                next_free[parent] += size[block];
                next_free[parent] - size[block]
            });
            self.visit[block] = (start, start + size[block]);
            next_free[block] = start + 1;
        }
    }

    /// Walks back from each latch to its header, inner loops first.
    fn find_loops(&mut self, function: &Function, order: &[Block]) {
        for &header in order.iter().rev() {
            let predecessors = function[header].predecessors.iter().copied();
            let latches: Vec<Block> = predecessors.filter(|&block| self.dominates(header, block)).collect();
            if latches.is_empty() {
                continue;
            }
            let mut pending = latches.clone();
            let (children, own_blocks, size) = Default::default();
            let this =
                self.loops.push(LoopData { header, latches, parent: None, children, own_blocks, size });
            self.innermost[header] = Some(this);
            while let Some(block) = pending.pop() {
                let next = match self.enclosing(block).last() {
                    Some(outer) if outer == this => continue,
                    Some(inner) => {
                        self.loops[inner].parent = Some(this);
                        self.loops[inner].header
                    }
                    None => {
                        self.innermost[block] = Some(this);
                        block
                    }
                };
                pending
                    .extend(function[next].predecessors.iter().filter(|&&block| self.rank[block].is_some()));
            }
        }
        for &block in order {
            let Some(this) = self.innermost[block] else { continue };
            self.loops[this].own_blocks.push(block);
            self.loops[this].size.instructions += function[block].instructions.len();
            if self.loops[this].header == block {
                match self.loops[this].parent {
                    Some(parent) => self.loops[parent].children.push(this),
                    None => self.outermost.push(this),
                }
            }
        }
        // An inner loop was made before its parent.
        for this in self.loops.keys() {
            let size = &mut self.loops[this].size;
            (size.depth, size.loops) = (size.depth + 1, size.loops + 1);
            let inner = *size;
            if let Some(parent) = self.loops[this].parent {
                let outer = &mut self.loops[parent].size;
                outer.depth = outer.depth.max(inner.depth);
                outer.loops += inner.loops;
                outer.instructions += inner.instructions;
            }
        }
    }

    pub fn rank(&self, block: Block) -> Option<usize> {
        self.rank[block]
    }

    /// False if either block cannot be reached.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, end) = self.visit[above];
        self.rank[below].is_some() && (start..end).contains(&self.visit[below].0)
    }

    /// The strict dominators of a block, nearest first.
    pub fn dominators(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.immediate_dominator[block], |&block| self.immediate_dominator[block])
    }

    /// The loops around a block, innermost first.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost[block], |&inner| self.loops[inner].parent)
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        self.enclosing(block).any(|each| each == outer)
    }

    /// A loop and all the loops inside it, outer before inner.
    pub fn nest(&self, outer: Loop) -> Vec<Loop> {
        std::iter::once(outer)
            .chain(self.loops[outer].children.iter().flat_map(|&child| self.nest(child)))
            .collect()
    }

    pub fn blocks(&self, outer: Loop) -> impl Iterator<Item = Block> {
        self.nest(outer).into_iter().flat_map(|each| self.loops[each].own_blocks.iter().copied())
    }

    /// The edges that leave a loop, in the order of their sources.
    pub fn exits(&self, function: &Function, outer: Loop) -> Vec<Edge> {
        let edges = self.blocks(outer).flat_map(|block| function.edges_from(block));
        let mut exits: Vec<Edge> = edges.filter(|edge| !self.contains(outer, edge.to)).collect();
        exits.sort_by_key(|edge| self.rank[edge.from]);
        exits
    }
}
