//! The static control part: statements with their domains and accesses.

use std::collections::HashMap;

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::ir::{Type, Value};
use crate::math::{Atom, Cond, Counter, Param, Poly, Set};

/// A variable that carries a value from one statement to another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scalar(u32);
entity_impl!(Scalar, "s");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stmt(u32);
entity_impl!(Stmt, "S");

#[derive(Clone)]
pub struct Scop {
    /// In program order.
    pub statements: PrimaryMap<Stmt, Statement>,
    pub scalars: PrimaryMap<Scalar, ScalarData>,
    /// The [`scope`] of each scalar.
    pub scopes: PrimaryMap<Scalar, Vec<Counter>>,
    /// The scalars that hold the region's live-out values at the end, in the region's order.
    pub results: Vec<Scalar>,
    /// `[params] -> { : }`: what the guard ensures about the parameters of the domains.
    pub context: Set,
}

#[derive(Clone)]
pub struct ScalarData {
    pub ty: Type,
    /// The value in the source that the scalar stands for.
    pub origin: Value,
}

/// `target = value`, at each point of `domain`.
#[derive(Clone)]
pub struct Statement {
    /// Outermost first. Statements that share a counter share that loop.
    pub loops: Vec<Counter>,
    /// Breaks the tie between statements in the same iteration of their common loops.
    pub order: usize,
    /// `[params] -> { [loops] }`
    pub domain: Set,
    pub target: Cell,
    pub value: Expr<Cell>,
    /// It runs only if these booleans have these values. Each is read only if those before it do.
    pub when: Vec<(Cell, bool)>,
    pub effect: Option<Effect>,
    /// The instruction that it comes from.
    pub origin: Value,
}

/// What the call at the root of a statement does to `errno`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It is a square root, as are all such calls in the nest. They set one value, so in any order.
    DomainError,
    /// The last call to set `errno` must stay the last.
    Ordered,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Element(Element),
    Scalar(Scalar),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Element {
    /// Arrays with different bases share no written byte; the guard sees to that.
    pub base: Param,
    /// In bytes.
    pub offset: Poly,
    /// Affine, and equal exactly if the offsets are. Empty for an array that is only read.
    pub subscripts: Vec<Poly>,
    pub ty: Type,
    pub align: u32,
}

/// A pure expression over reads of type `R`. Operands come before their users; the last is the result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expr<R>(Vec<Node<R>>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node<R> {
    Read(R),
    /// An integer that follows from counters and parameters, modulo the type's width.
    Index(Poly, Type),
    /// The constant with this bit pattern.
    Bits(u64, Type),
    /// A constant, or a value from before the nest.
    Outside(Value),
    /// This instruction's operation, on other nodes.
    Op(Value, Vec<usize>),
}

/// Builds an expression in which equal nodes are one node.
pub struct ExprBuilder<R> {
    nodes: Vec<Node<R>>,
    known: HashMap<Node<R>, usize>,
}

impl<R> Default for ExprBuilder<R> {
    fn default() -> Self {
        Self { nodes: Vec::new(), known: HashMap::new() }
    }
}

impl<R: Clone + Eq + std::hash::Hash> ExprBuilder<R> {
    pub fn push(&mut self, node: Node<R>) -> usize {
        *self.known.entry(node.clone()).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    pub fn finish(self, root: usize) -> Expr<R> {
        Expr(self.nodes).part(root)
    }
}

impl<R> Expr<R> {
    pub fn nodes(&self) -> &[Node<R>] {
        &self.0
    }

    pub fn root(&self) -> usize {
        self.0.len() - 1
    }

    pub fn reads(&self) -> impl Iterator<Item = &R> {
        self.0.iter().filter_map(|node| if let Node::Read(read) = node { Some(read) } else { None })
    }

    /// The read that the expression consists of.
    pub fn as_read(&self) -> Option<&R> {
        if let [Node::Read(read)] = &self.0[..] { Some(read) } else { None }
    }
}

impl<R: Clone + Eq + std::hash::Hash> Expr<R> {
    pub fn bits(bits: u64, ty: Type) -> Self {
        Expr(vec![Node::Bits(bits, ty)])
    }

    pub fn read(read: R) -> Self {
        Expr(vec![Node::Read(read)])
    }

    /// The expression that computes one node, with nothing else in it.
    pub fn part(&self, root: usize) -> Self {
        let mut is_used = vec![false; root + 1];
        is_used[root] = true;
        for index in (0..=root).rev() {
            if let (true, Node::Op(_, operands)) = (is_used[index], &self.0[index]) {
                operands.iter().for_each(|&operand| is_used[operand] = true);
            }
        }
        let mut renumbered = vec![0; root + 1];
        let mut nodes = Vec::new();
        for index in (0..=root).filter(|&index| is_used[index]) {
            renumbered[index] = nodes.len();
            nodes.push(self.0[index].renumber(&renumbered));
        }
        Expr(nodes)
    }

    /// Replaces each read by an expression, and first any node for which `cut` gives one.
    pub fn rewrite<S: Clone + Eq + std::hash::Hash>(
        &self,
        mut cut: impl FnMut(usize) -> Option<Expr<S>>,
        mut read: impl FnMut(&R) -> Expr<S>,
    ) -> Expr<S> {
        let mut builder = ExprBuilder::default();
        let mut renumbered: Vec<usize> = Vec::new();
        for (index, node) in self.0.iter().enumerate() {
            let mut splice = |expr: Expr<S>| {
                let mut inner = Vec::new();
                for node in &expr.0 {
                    inner.push(builder.push(node.renumber(&inner)));
                }
                inner[expr.root()]
            };
            let new = match (cut(index), node) {
                (Some(expr), _) => splice(expr),
                (None, Node::Read(source)) => splice(read(source)),
                (None, Node::Index(poly, ty)) => builder.push(Node::Index(poly.clone(), *ty)),
                (None, Node::Bits(bits, ty)) => builder.push(Node::Bits(*bits, *ty)),
                (None, Node::Outside(value)) => builder.push(Node::Outside(*value)),
                (None, Node::Op(op, operands)) => {
                    builder.push(Node::Op(*op, operands.clone()).renumber(&renumbered))
                }
            };
            renumbered.push(new);
        }
        builder.finish(renumbered[self.root()])
    }

    pub fn map_reads<S: Clone + Eq + std::hash::Hash>(&self, mut map: impl FnMut(&R) -> S) -> Expr<S> {
        self.rewrite(|_| None, |read| Expr::read(map(read)))
    }

    pub fn replace(&self, old: &R, new: &Self) -> Self {
        self.rewrite(|_| None, |read| if read == old { new.clone() } else { Expr::read(read.clone()) })
    }
}

impl<R: Clone> Node<R> {
    fn renumber(&self, new: &[usize]) -> Self {
        match self {
            Node::Op(op, operands) => Node::Op(*op, operands.iter().map(|&operand| new[operand]).collect()),
            leaf => leaf.clone(),
        }
    }
}

impl Cell {
    pub fn as_scalar(&self) -> Option<Scalar> {
        if let Cell::Scalar(scalar) = *self { Some(scalar) } else { None }
    }

    pub fn as_element(&self) -> Option<&Element> {
        if let Cell::Element(element) = self { Some(element) } else { None }
    }

    /// Whether the two belong to the same array or scalar.
    pub fn shares_storage(&self, other: &Cell) -> bool {
        match (self, other) {
            (Cell::Element(a), Cell::Element(b)) => a.base == b.base,
            _ => self == other,
        }
    }

    /// When this cell, in copy `copy` of the counters, is `other` in copy `other_copy`.
    /// The two share their storage. A scalar is one cell.
    pub fn coincides(&self, copy: u8, other: &Cell, other_copy: u8) -> Cond {
        let [ours, theirs] = [self, other].map(|cell| cell.as_element().map_or(&[][..], |e| &e.subscripts));
        Cond::all(ours.iter().zip(theirs).map(|(a, b)| Cond::equal(a.in_copy(copy), b.in_copy(other_copy))))
    }
}

impl Element {
    pub fn bytes(&self) -> i128 {
        self.ty.bytes().expect("an element has a size")
    }

    pub fn with(&self, counter: Counter, value: &Poly) -> Element {
        let subscripts = self.subscripts.iter().map(|subscript| subscript.with(counter, value)).collect();
        Element { offset: self.offset.with(counter, value), subscripts, ..self.clone() }
    }
}

impl Statement {
    /// The target, then the cells that it reads.
    pub fn cells(&self) -> impl Iterator<Item = &Cell> {
        std::iter::once(&self.target).chain(self.value.reads()).chain(self.when.iter().map(|(cell, _)| cell))
    }

    pub fn map_cells(&self, map: impl Fn(&Cell) -> Cell) -> Statement {
        let when = self.when.iter().map(|(cell, truth)| (map(cell), *truth)).collect();
        Statement { target: map(&self.target), value: self.value.map_reads(&map), when, ..self.clone() }
    }

    /// The statement with `value` for a counter in its cells and indices. The domain stays.
    pub fn with(&self, counter: Counter, value: &Poly) -> Statement {
        let mut new = self.map_cells(|cell| match cell {
            Cell::Element(element) => Cell::Element(element.with(counter, value)),
            Cell::Scalar(_) => cell.clone(),
        });
        for node in &mut new.value.0 {
            if let Node::Index(poly, _) = node {
                *poly = poly.with(counter, value);
            }
        }
        new
    }

    pub fn reads(&self, cell: &Cell) -> bool {
        self.cells().skip(1).any(|read| read == cell)
    }

    pub fn common_loops(&self, other: &Statement) -> &[Counter] {
        &self.loops[..self.loops.iter().zip(&other.loops).take_while(|(a, b)| a == b).count()]
    }

    /// The ways in which an instance of this statement can precede one of `other`: for each common
    /// loop, in an earlier iteration of it; and last, in the same iteration of all.
    pub fn ways_before(&self, copy: u8, other: &Statement, other_copy: u8) -> Vec<Cond> {
        let common = self.common_loops(other);
        let earlier = |depth: usize| {
            let counter = common[depth];
            let is_earlier = Cond::lt(Atom::Copy(copy, counter), Atom::Copy(other_copy, counter));
            Cond::all([same_iteration(&common[..depth], copy, other_copy), is_earlier])
        };
        let alongside =
            Cond::all([same_iteration(common, copy, other_copy), (self.order < other.order).into()]);
        (0..common.len()).map(earlier).chain([alongside]).collect()
    }
}

/// That two copies of the counters agree on `loops`.
pub fn same_iteration(loops: &[Counter], copy: u8, other_copy: u8) -> Cond {
    Cond::all(
        loops.iter().map(|&counter| Cond::equal(Atom::Copy(copy, counter), Atom::Copy(other_copy, counter))),
    )
}

/// The loops around every access to a scalar. No value of it outlives an iteration of these.
pub fn scope<'s>(statements: impl IntoIterator<Item = &'s Statement>, scalar: Scalar) -> &'s [Counter] {
    let mut users = statements.into_iter().filter(|s| s.cells().any(|cell| *cell == Cell::Scalar(scalar)));
    let Some(first) = users.next() else { return &[] };
    users.map(|other| first.common_loops(other)).min_by_key(|loops| loops.len()).unwrap_or(&first.loops)
}

impl Scop {
    pub fn new(
        statements: Vec<Statement>,
        scalars: PrimaryMap<Scalar, ScalarData>,
        results: Vec<Scalar>,
        context: Set,
    ) -> Self {
        let scopes = scalars.keys().map(|scalar| scope(&statements, scalar).to_vec()).collect();
        Scop { statements: statements.into_iter().collect(), scalars, scopes, results, context }
    }

    /// The scalars that only `group` uses, and that do not outlive an iteration of its loop at `depth`.
    pub fn locals(&self, group: &[Stmt], depth: usize) -> Vec<Scalar> {
        let is_local = |&scalar: &Scalar| {
            self.scopes[scalar].len() > depth && self.users(scalar).iter().all(|user| group.contains(user))
        };
        self.scalars.keys().filter(is_local).collect()
    }

    /// A group that shares `depth` loops, as its loops and its lone statements at that depth.
    pub fn runs<'g>(&self, group: &'g [Stmt], depth: usize) -> impl Iterator<Item = &'g [Stmt]> {
        let loop_of = move |id: &Stmt| self.statements[*id].loops.get(depth);
        group.chunk_by(move |a, b| loop_of(a).is_some() && loop_of(a) == loop_of(b))
    }

    /// The statements that read or write a scalar.
    pub fn users(&self, scalar: Scalar) -> Vec<Stmt> {
        let uses = |statement: &Statement| statement.cells().any(|cell| *cell == Cell::Scalar(scalar));
        self.statements.iter().filter(|(_, statement)| uses(statement)).map(|(id, _)| id).collect()
    }
}
