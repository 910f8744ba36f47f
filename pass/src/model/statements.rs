//! From instructions to statements.
//!
//! The translation is literal, so that it is plainly right. Each load, and each read of a phi, is a
//! statement that copies into a scalar of its own, at the very place of the instruction. Each phi is
//! a scalar that its incoming edges write. Pure operations are repeated in each statement that uses
//! them. `scalars` then removes the copies that dataflow shows to be needless.

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::accesses::Sweep;
use super::control::Control;
use super::scop::{Cell, Effect, Expr, ExprBuilder, Node, Scalar, ScalarData, Statement};
use super::symbols::{Need, Needs};
use crate::ir::{Block, CallKind, Def, Edge, Type, Value};
use crate::limits::Limit;
use crate::math::Set;
use crate::refusal::{Refusal, Result};
use crate::region::{Loop, Place, RegionLoop};

/// Orders the statements that one instruction gives rise to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Own,
    ReadBack,
    SaveForLater,
    Edge,
    AfterLoop,
    ExitEdge,
    Result,
}

/// Where a statement runs.
#[derive(Clone)]
struct Site {
    /// `None` outside the nest.
    within: Option<Loop>,
    /// The last block to have run.
    block: Block,
    /// The block that control is on its way to, if the statement is on an edge.
    towards: Option<Block>,
    place: (Place, Slot),
    domain: Set,
}

/// What a scalar holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    /// The value on its way into any phi of this one's group.
    Incoming(Value),
    /// The result of a load, a phi, or a call that may set `errno`.
    Result(Value),
    /// What a store has just written.
    Stored(Value),
    /// What a header phi's scalar holds when its loop ends.
    Final(Value),
    /// A value that is used outside its loop.
    Escaping(Value),
    LiveOut(Value),
    /// The condition of the branch on data that ends this block.
    Fork(Block),
    /// Whether this block runs in the current iteration.
    Reached(Block),
}

pub struct Translation {
    pub statements: Vec<Statement>,
    pub scalars: PrimaryMap<Scalar, ScalarData>,
    pub results: Vec<Scalar>,
}

struct Translator<'c, 'a> {
    control: &'c mut Control<'a>,
    loops: BTreeMap<Loop, &'a RegionLoop>,
    /// The representative of each phi's group.
    groups: BTreeMap<Value, Value>,
    contents: BTreeMap<Content, Scalar>,
    scalars: PrimaryMap<Scalar, ScalarData>,
    pending: Vec<Content>,
    statements: Vec<((Place, Slot), Statement)>,
    /// The effect of each call that may set `errno`.
    effect: Effect,
}

/// Before the needless copies go, there may be this many times the limit on statements.
const COPIES_PER_STATEMENT: usize = 16;

pub fn translate(control: &mut Control) -> Result<Translation> {
    let (function, region) = (control.symbols.function, control.symbols.region);
    let loops = region.root.nest().into_iter().map(|this| (this.id, this)).collect();
    let (groups, contents, scalars, pending, statements) = Default::default();
    let mut this = Translator {
        control,
        loops,
        groups,
        contents,
        scalars,
        pending,
        statements,
        effect: Effect::Ordered,
    };
    this.group_phis();

    let running =
        region.instructions(function).filter(|&value| this.site_of(value, Slot::Own).is_some()).collect_vec();
    if let Some(&opaque) = running.iter().find(|&&value| function[value].def.is_opaque()) {
        return Err(Refusal::Opaque(opaque));
    }
    let calls =
        running.iter().copied().filter(|&value| function[value].def.is_kind(CallKind::Math)).collect_vec();
    let is_root =
        |&call: &Value| matches!(&function[call].def, Def::Call { callee, .. } if callee.starts_with("sqrt"));
    this.effect = if calls.iter().all(is_root) { Effect::DomainError } else { Effect::Ordered };
    for call in calls {
        this.scalar(Content::Result(call), call)?;
    }
    let writes = running.into_iter().filter(|&value| function[value].def.is_write()).collect_vec();
    Limit::Statements.check(writes.len())?;
    for write in writes {
        this.write(write)?;
    }
    let results =
        region.live_outs.iter().map(|&value| this.scalar(Content::LiveOut(value), value)).try_collect()?;
    while let Some(content) = this.pending.pop() {
        Limit::Statements.check(this.statements.len() / COPIES_PER_STATEMENT)?;
        this.define(content)?;
    }

    this.statements.sort_by_key(|&(place, _)| place);
    let numbered = this.statements.into_iter().enumerate().map(|(order, (_, s))| Statement { order, ..s });
    Ok(Translation { statements: numbered.collect(), scalars: this.scalars, results })
}

impl<'a> Translator<'_, 'a> {
    /// Lets phis that feed one another share a scalar, as the source's variable did.
    ///
    /// A phi's scalar is live only from an edge to the start of the next block. So phis of different
    /// blocks never interfere, and any such grouping is correct.
    fn group_phis(&mut self) {
        let symbols = &self.control.symbols;
        let function = symbols.function;
        let phis = symbols.region.blocks.iter().flat_map(|&block| function.phis(block)).collect_vec();
        let mut groups = UnionFind::<usize>::new(phis.len());
        for (index, &phi) in phis.iter().enumerate() {
            for &operand in &function[phi].operands {
                let feeders = phis
                    .iter()
                    .positions(|&other| other == operand || self.next_value(other) == Some(operand));
                for other in feeders {
                    let roots = [groups.find(index), groups.find(other)];
                    let members = (0..phis.len()).filter(|&member| roots.contains(&groups.find(member)));
                    if members.map(|member| function[phis[member]].block).all_unique() {
                        groups.union(index, other);
                    }
                }
            }
        }
        self.groups = phis.iter().enumerate().map(|(index, &phi)| (phi, phis[groups.find(index)])).collect();
    }

    fn loop_of(&self, block: Block) -> Option<&'a RegionLoop> {
        self.loops.get(&self.control.symbols.cfg.innermost(block)?).copied()
    }

    /// What a header phi takes from the back edge.
    fn next_value(&self, phi: Value) -> Option<Value> {
        let function = self.control.symbols.function;
        let this =
            self.loop_of(function[phi].block?).filter(|this| Some(this.header) == function[phi].block)?;
        function.incoming(phi).find(|&(from, _)| from == this.latch).map(|(_, value)| value)
    }

    /// `None` if the instruction never runs.
    fn site_of(&self, instruction: Value, slot: Slot) -> Option<Site> {
        let symbols = &self.control.symbols;
        let block = symbols.function[instruction].block?;
        let domain = symbols.domains.blocks.get(&block)?.clone();
        Some(Site {
            within: symbols.cfg.innermost(block),
            block,
            towards: None,
            place: (symbols.region.place(instruction), slot),
            domain,
        })
    }

    fn site_after(&self, this: &RegionLoop, exit: Edge, slot: Slot) -> Option<Site> {
        let symbols = &self.control.symbols;
        Some(Site {
            within: symbols.cfg.loops[this.id].parent.filter(|parent| self.loops.contains_key(parent)),
            block: exit.from,
            towards: None,
            place: (symbols.region.place(symbols.function.terminator(this.latch)), slot),
            domain: symbols.domains.edges.get(&exit)?.clone(),
        })
    }

    fn site_on(&self, edge: Edge) -> Option<Site> {
        let symbols = &self.control.symbols;
        match self.loop_of(edge.from) {
            Some(this) if this.exits.contains(&edge) => self.site_after(this, edge, Slot::ExitEdge),
            Some(_) => {
                let domain = symbols.domains.edges.get(&edge)?.clone();
                Some(Site {
                    domain,
                    towards: Some(edge.to),
                    ..self.site_of(symbols.function.terminator(edge.from), Slot::Edge)?
                })
            }
            None => {
                let domain = Set::universe(symbols.domains.context.context());
                Some(Site {
                    within: None,
                    block: edge.from,
                    towards: None,
                    place: (Place::default(), Slot::Edge),
                    domain,
                })
            }
        }
    }

    fn scalar(&mut self, content: Content, like: Value) -> Result<Scalar> {
        let ty = self.control.symbols.function[like].ty;
        if ty == Type::Other {
            return Err(Refusal::UnsupportedType(like));
        }
        Ok(self.intern(content, ScalarData { ty, origin: like }))
    }

    fn intern(&mut self, content: Content, data: ScalarData) -> Scalar {
        *self.contents.entry(content).or_insert_with(|| {
            self.pending.push(content);
            self.scalars.push(data)
        })
    }

    /// The scalar that a phi reads. Only the phis that something reads get their edges written.
    fn incoming(&mut self, phi: Value) -> Result<Cell> {
        let shared = self.groups[&phi];
        let existing = self.contents.iter().find_map(|(content, &scalar)| {
            matches!(*content, Content::Incoming(other) if self.groups[&other] == shared).then_some(scalar)
        });
        Ok(Cell::Scalar(match existing {
            Some(scalar) => {
                if self.contents.insert(Content::Incoming(phi), scalar).is_none() {
                    self.pending.push(Content::Incoming(phi));
                }
                scalar
            }
            None => self.scalar(Content::Incoming(phi), phi)?,
        }))
    }

    /// Adds the statement of a store, a `memset` or a `memcpy`.
    fn write(&mut self, write: Value) -> Result<()> {
        let data = &self.control.symbols.function[write];
        let site = self.site_of(write, Slot::Own).expect("the write runs");
        if let Def::Store { .. } = data.def {
            let target = Cell::Element(self.control.element(write)?);
            return self.assign(target, data.operands[0], write, site);
        }
        let ty = self.control.element_type(write)?;
        let Sweep { counter, domain, target, source } = self.control.sweep(write, ty)?;
        let value = match source {
            Some(source) => Expr::read(Cell::Element(source)),
            None => {
                let byte =
                    self.control.symbols.function.int(data.operands[1]).ok_or(Refusal::Opaque(write))?;
                Expr::bits(u64::from_ne_bytes([byte as u8; 8]), ty)
            }
        };
        self.push(Cell::Element(target), value, write, Site { domain, ..site })?.loops.push(counter);
        Ok(())
    }

    /// The tests of data under which a block runs.
    fn when_in(&mut self, block: Block) -> Result<Vec<(Cell, bool)>> {
        if !self.control.conditional.contains(&block) {
            return Ok(Vec::new());
        }
        let this = self.loop_of(block).expect("a conditional block is in the nest");
        if block != this.header && self.control.symbols.cfg.dominates(block, this.latch) {
            return self.when_in(this.header);
        }
        if let [only] = self.control.symbols.edges_into(block).collect_vec()[..] {
            return self.when_on(only);
        }
        let mut when = self.when_in(self.iteration_start(block))?;
        when.push((self.boolean(Content::Reached(block), block), true));
        Ok(when)
    }

    fn when_on(&mut self, edge: Edge) -> Result<Vec<(Cell, bool)>> {
        let mut when = self.when_in(edge.from)?;
        Limit::Statements.check(when.len())?;
        if self.control.forks.contains(&edge.from) {
            let (_, truth) =
                self.control.symbols.function.edge_condition(edge).expect("a fork has a condition");
            when.push((self.boolean(Content::Fork(edge.from), edge.from), truth));
        }
        Ok(when)
    }

    /// The header of the loop that holds the edges into a block.
    fn iteration_start(&self, block: Block) -> Block {
        let cfg = self.control.symbols.cfg;
        let mut headers = cfg.enclosing(block).map(|each| cfg.loops[each].header);
        headers.find(|&header| header != block).expect("a conditional block is not the nest's header")
    }

    fn boolean(&mut self, content: Content, block: Block) -> Cell {
        let origin = self.control.symbols.function.terminator(block);
        Cell::Scalar(self.intern(content, ScalarData { ty: Type::Int(1), origin }))
    }

    /// Clears a block's flag at the start of each iteration, and sets it on each edge into the block.
    fn flag_edges(&mut self, block: Block, flag: Cell) -> Result<()> {
        let symbols = &self.control.symbols;
        let origin = symbols.function.terminator(block);
        let start = self.site_of(symbols.function[self.iteration_start(block)].instructions[0], Slot::Own);
        let edges = symbols.edges_into(block).filter_map(|edge| Some((self.site_on(edge)?, 1))).collect_vec();
        for (site, bits) in start.map(|site| (site, 0)).into_iter().chain(edges) {
            self.push(flag.clone(), Expr::bits(bits, Type::Int(1)), origin, site)?;
        }
        Ok(())
    }

    /// Adds the statements that give a scalar its content.
    fn define(&mut self, content: Content) -> Result<()> {
        let (function, region) = (self.control.symbols.function, self.control.symbols.region);
        let target = Cell::Scalar(self.contents[&content]);
        let runs = |site: Option<Site>| site.ok_or(Refusal::NeverPasses);
        let (source, origin, site) = match content {
            Content::Incoming(phi) => return self.write_edges(phi, target),
            Content::Reached(block) => return self.flag_edges(block, target),
            Content::Fork(block) => {
                let branch = function.terminator(block);
                return self.assign(
                    target,
                    function[branch].operands[0],
                    branch,
                    runs(self.site_of(branch, Slot::Own))?,
                );
            }
            Content::Result(call) if function[call].def.is_kind(CallKind::Math) => {
                let site = runs(self.site_of(call, Slot::Own))?;
                let value = self.expression(call, true, &site)?;
                self.push(target, value, call, site)?.effect = Some(self.effect);
                return Ok(());
            }
            Content::Escaping(value) => {
                return self.assign(target, value, value, runs(self.site_of(value, Slot::SaveForLater))?);
            }
            Content::LiveOut(value) => {
                return self.assign(
                    target,
                    value,
                    value,
                    runs(self.site_after(&region.root, region.exit, Slot::Result))?,
                );
            }
            Content::Result(phi) if matches!(function[phi].def, Def::Phi(_)) => {
                (self.incoming(phi)?, phi, self.site_of(phi, Slot::Own))
            }
            Content::Result(load) => {
                (Cell::Element(self.control.element(load)?), load, self.site_of(load, Slot::Own))
            }
            Content::Stored(store) => {
                (Cell::Element(self.control.element(store)?), store, self.site_of(store, Slot::ReadBack))
            }
            Content::Final(phi) => {
                let this = function[phi]
                    .block
                    .and_then(|block| self.loop_of(block))
                    .expect("the phi is in the nest");
                (self.incoming(phi)?, phi, self.site_after(this, this.exits[0], Slot::AfterLoop))
            }
        };
        self.push(target, Expr::read(source), origin, runs(site)?).map(drop)
    }

    fn write_edges(&mut self, phi: Value, target: Cell) -> Result<()> {
        let to = self.control.symbols.function[phi].block.expect("a phi is an instruction");
        let incoming = self.control.symbols.live_incoming(phi).unique().collect_vec();
        let (outside, inside): (Vec<_>, Vec<_>) =
            incoming.into_iter().partition(|&(from, _)| self.loop_of(from).is_none());
        if !outside.iter().map(|&(_, value)| value).all_equal() {
            return Err(Refusal::Unstructured(to));
        }
        for (from, value) in outside.into_iter().take(1).chain(inside) {
            if let Some(site) = self.site_on(Edge { from, to }) {
                self.assign(target.clone(), value, phi, site)?;
            }
        }
        Ok(())
    }

    fn assign(&mut self, target: Cell, value: Value, origin: Value, site: Site) -> Result<()> {
        let value = self.expression(value, false, &site)?;
        self.push(target, value, origin, site).map(drop)
    }

    /// With `is_defining`, the root is computed here even if it would otherwise be read from a scalar.
    fn expression(&mut self, value: Value, is_defining: bool, site: &Site) -> Result<Expr<Cell>> {
        let function = self.control.symbols.function;
        // Operands come before their users in program order, so no recursion is needed.
        let mut leaves = BTreeMap::new();
        let mut operations = BTreeMap::new();
        let mut pending = vec![value];
        while let Some(each) = pending.pop() {
            if leaves.contains_key(&each) || operations.contains_key(&each) {
                continue;
            }
            match if is_defining && each == value { None } else { self.leaf(each, site)? } {
                Some(node) => drop(leaves.insert(each, node)),
                None => {
                    operations.insert(each, self.control.symbols.region.place(each));
                    pending.extend(&function[each].operands);
                }
            }
        }
        let mut builder = ExprBuilder::default();
        let mut nodes: BTreeMap<Value, usize> =
            leaves.into_iter().map(|(each, node)| (each, builder.push(node))).collect();
        for (each, _) in operations.into_iter().sorted_by_key(|&(_, place)| place) {
            let operands = function[each].operands.iter().map(|operand| nodes[operand]).collect();
            nodes.insert(each, builder.push(Node::Op(each, operands)));
        }
        Ok(builder.finish(nodes[&value]))
    }

    /// The node for a value that is not to be computed from its operands at `site`.
    fn leaf(&mut self, value: Value, site: &Site) -> Result<Option<Node<Cell>>> {
        let symbols = &self.control.symbols;
        let (function, cfg, region) = (symbols.function, symbols.cfg, symbols.region);
        let Some(block) = function[value].block.filter(|_| region.defines(value)) else {
            return Ok(Some(Node::Outside(value)));
        };
        if function[value].def.is_kind(CallKind::False) {
            return Ok(Some(Node::Bits(0, Type::Int(1))));
        }
        let is_in_scope = |block: Block| {
            let holder = cfg.innermost(block).expect("a region's blocks are in loops");
            site.within.is_some_and(|within| cfg.contains(holder, cfg.loops[within].header))
        };
        let is_phi = matches!(function[value].def, Def::Phi(_));
        let is_header_phi = self.next_value(value).is_some();

        // Reading a stored value back undoes what GVN did, and is how the source most often had it.
        let is_available = |&&store: &&Value| {
            let data = &function[store];
            let is_store =
                matches!(data.def, Def::Store { .. }) && data.operands[0] == value && region.defines(store);
            is_store
                && (region.place(store), Slot::ReadBack) < site.place
                && data.block.is_some_and(|block| cfg.dominates(block, site.block) && is_in_scope(block))
        };
        let is_computed = !is_header_phi && !matches!(function[value].def, Def::Load { .. });
        let store =
            function[value].users.iter().filter(is_available).max_by_key(|&&store| region.place(store));
        let content = if let Some(&store) = store.filter(|_| is_computed) {
            Content::Stored(store)
        } else if let Some(index) = self.index(value, site, is_header_phi || !is_in_scope(block))? {
            return Ok(Some(index));
        } else if !is_in_scope(block) {
            let left = cfg
                .enclosing(block)
                .map_while(|each| self.loops.get(&each))
                .filter(|this| !is_in_scope(this.header));
            let holds_at_end = |this: &&RegionLoop| {
                let &[exit] = &this.exits[..] else { return None };
                let holds = |&phi: &Value| match exit.from == this.latch {
                    true => self.next_value(phi) == Some(value),
                    false => exit.from == this.header && phi == value,
                };
                function.phis(this.header).find(holds)
            };
            left.filter_map(holds_at_end).last().map_or(Content::Escaping(value), Content::Final)
        } else if is_phi
            || matches!(function[value].def, Def::Load { .. } | Def::Call { kind: CallKind::Math, .. })
        {
            Content::Result(value)
        } else {
            return if function[value].def.is_pure() { Ok(None) } else { Err(Refusal::Opaque(value)) };
        };
        Ok(Some(Node::Read(Cell::Scalar(self.scalar(content, value)?))))
    }

    /// An induction, or a value that leaves a loop, in closed form.
    fn index(&mut self, value: Value, site: &Site, is_worthwhile: bool) -> Result<Option<Node<Cell>>> {
        let symbols = &mut self.control.symbols;
        let ty = symbols.function[value].ty;
        if !is_worthwhile || !matches!(ty, Type::Int(2..)) {
            return Ok(None);
        }
        let mut needs = Needs::new();
        let user = site.within.map(|within| symbols.cfg.loops[within].header);
        let Some(poly) = symbols.integer_in(value, user, &mut needs) else { return Ok(None) };
        // Data may wrap as it likes and may be overwritten, and neither should fail the guard.
        let is_harmless = |need: &Need| match need {
            Need::Holds(cond) | Need::Above(_, cond) => cond.is_invariant(),
            Need::HoldsIn(..) | Need::Uniform(_) => false,
            Need::Unchanged(load) => self.control.hoisted.contains(load),
        };
        if !needs.iter().all(is_harmless) {
            return Ok(None);
        }
        self.control.rely_on(needs, site.block)?;
        Ok(Some(Node::Index(poly, ty)))
    }

    fn push(&mut self, target: Cell, value: Expr<Cell>, origin: Value, site: Site) -> Result<&mut Statement> {
        let when = match site.towards {
            Some(to) => self.when_on(Edge { from: site.block, to })?,
            None => self.when_in(site.block)?,
        };
        let symbols = &self.control.symbols;
        let around = site
            .within
            .into_iter()
            .flat_map(|within| symbols.cfg.enclosing(symbols.cfg.loops[within].header));
        let mut loops = around.map_while(|each| symbols.domains.counter_of.get(&each).copied()).collect_vec();
        loops.reverse();
        let statement =
            Statement { loops, order: 0, domain: site.domain, target, value, when, effect: None, origin };
        Ok(&mut self.statements.push_mut((site.place, statement)).1)
    }
}
