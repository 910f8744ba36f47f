//! The fast path as a small imperative program. It leaves `emit` nothing to decide.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::ir::Type;
use crate::math::{Cond, Counter, Extreme, Param, Poly};
use crate::model::{Expr, Node, Scalar, Scop, Stmt};

/// A piece of scratch memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Buffer(u32);
entity_impl!(Buffer, "buffer");

pub struct Plan {
    pub body: Code,
    pub buffers: PrimaryMap<Buffer, Scratch>,
    /// Buffers that outgrow the stack may go on the heap. Without it, their sizes are small constants.
    pub may_allocate: bool,
    /// The scalars that hold the region's live-out values at the end, with their types.
    pub results: Vec<(Scalar, Type)>,
    packing: Option<Buffer>,
}

pub struct Scratch {
    /// An invariant.
    pub bytes: Poly,
    /// Each thread needs its own.
    pub is_private: bool,
}

#[derive(Clone, Debug)]
pub enum Code {
    Sequence(Vec<Code>),
    For(For),
    Shared(Shared),
    If(Cond, Box<Code>, Box<Code>),
    /// Runs the code if a boolean has this value.
    When(Scalar, bool, Box<Code>),
    Assign(Assign),
    /// Asks for the cache lines of a tile of memory.
    Prefetch(Access, Tile),
}

/// `for (counter = low; counter <= high; counter += step)`
#[derive(Clone, Debug)]
pub struct For {
    pub counter: Counter,
    pub low: Poly,
    pub high: Poly,
    pub step: i128,
    /// How many iterations to unroll, in a loop that is already as it should be.
    /// `None` leaves the loop to LLVM's vectoriser and unroller.
    pub unroll: Option<u32>,
    pub body: Box<Code>,
}

/// Runs `body` for runs `first..=last` that make up `low..=high`, in any order or at once.
#[derive(Clone, Debug)]
pub struct Shared {
    pub first: Counter,
    pub last: Counter,
    pub low: Poly,
    pub high: Poly,
    /// Runs are best a multiple of this long.
    pub grain: i128,
    /// A thread loses little by starting afresh after this many values.
    pub least_task: i128,
    /// Where the work lies, if runs of equal length differ in it.
    pub heavy_end: Option<Extreme>,
    /// The work repays threads.
    pub pays: Cond,
    pub body: Box<Code>,
}

/// `target = value` for each point of a tile at once: all reads come before all writes.
#[derive(Clone, Debug)]
pub struct Assign {
    pub target: Operand,
    pub value: Expr<Operand>,
    pub tile: Tile,
    /// The points at which a register takes the new value. Memory has its own mask.
    pub mask: Cond,
    /// Only the points at which these booleans have these values take part.
    pub when: Vec<(Register, bool)>,
    /// The statement that this is, or works for.
    pub statement: Stmt,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Memory(Access),
    Register(Register),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Register {
    Scalar(Scalar),
    /// A value for each point of the tile that last assigned it.
    Tile(u32),
    /// Whether any square root has had a negative operand.
    DomainError,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub base: Base,
    /// In bytes.
    pub offset: Poly,
    pub ty: Type,
    pub align: u32,
    /// Only these points touch memory. At the others a read gives zero.
    pub mask: Cond,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Base {
    Array(Param),
    Buffer(Buffer),
}

/// A rectangle of points. The default is a single point.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tile {
    /// Each row is a copy of the code.
    pub rows: Option<Axis>,
    /// With the number of lanes in a vector, which divides the length.
    pub lanes: Option<(Axis, u32)>,
}

/// `counter` takes `length` values, from `origin` up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    pub counter: Counter,
    pub origin: Poly,
    pub length: u32,
    /// It repeats this value rather than pass it.
    pub last: Option<Poly>,
}

impl Axis {
    pub fn new(counter: Counter, origin: Counter, length: u32) -> Self {
        Axis { counter, origin: origin.into(), length, last: None }
    }

    /// The counter's value in the copy with this index.
    pub fn at(&self, index: u32) -> Poly {
        let value = &self.origin + i128::from(index);
        self.last.clone().filter(|_| index > 0).into_iter().fold(value, Poly::least)
    }

    pub fn bounds(&self) -> Cond {
        let last = self.last.iter().map(|last| Cond::le(self.counter, last));
        Cond::all(last.chain([Cond::between(
            &self.origin,
            self.counter,
            &self.origin + i128::from(self.length - 1),
        )]))
    }
}

impl Tile {
    pub fn axes(&self) -> impl Iterator<Item = &Axis> {
        self.rows.iter().chain(self.lanes.iter().map(|(axis, _)| axis))
    }
}

impl Code {
    pub const NOTHING: Code = Code::Sequence(Vec::new());

    pub fn when(cond: Cond, then: Code) -> Code {
        Code::either(cond, then, Code::NOTHING)
    }

    pub fn either(cond: Cond, then: Code, otherwise: Code) -> Code {
        match cond.as_constant() {
            Some(true) => then,
            Some(false) => otherwise,
            None => Code::If(cond, Box::new(then), Box::new(otherwise)),
        }
    }

    /// This node and all below it.
    pub fn walk(&self) -> Vec<&Code> {
        let children: Vec<&Code> = match self {
            Code::Sequence(parts) => parts.iter().collect(),
            Code::For(For { body, .. }) | Code::Shared(Shared { body, .. }) => vec![body],
            Code::When(_, _, body) => vec![body],
            Code::If(_, then, otherwise) => vec![then, otherwise],
            Code::Assign(_) | Code::Prefetch(..) => Vec::new(),
        };
        std::iter::once(self).chain(children.into_iter().flat_map(Code::walk)).collect()
    }

    pub fn assignments(&self) -> impl Iterator<Item = &Assign> {
        self.walk()
            .into_iter()
            .filter_map(|code| if let Code::Assign(assign) = code { Some(assign) } else { None })
    }
}

impl Assign {
    pub fn new(target: Operand, value: Expr<Operand>, tile: Tile, statement: Stmt) -> Self {
        Assign { target, value, tile, mask: Cond::TRUE, when: Vec::new(), statement }
    }

    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        let operands = std::iter::once(&self.target).chain(self.value.reads());
        operands.filter_map(|operand| if let Operand::Memory(access) = operand { Some(access) } else { None })
    }
}

impl Plan {
    /// A plan that does nothing yet.
    pub fn new(scop: &Scop, may_allocate: bool) -> Self {
        let results = scop.results.iter().map(|&scalar| (scalar, scop.scalars[scalar].ty)).collect();
        Plan { body: Code::NOTHING, buffers: PrimaryMap::new(), may_allocate, results, packing: None }
    }

    pub fn add_buffer(&mut self, bytes: Poly, is_private: bool) -> Buffer {
        self.buffers.push(Scratch { bytes, is_private })
    }

    /// The buffer for packed operands and turned rows, with at least this size if `needed` holds.
    /// Its users run in turn, so they share it.
    pub fn packing_buffer(&mut self, bytes: i128, needed: &Cond) -> Buffer {
        let buffer = self.packing.unwrap_or_else(|| self.add_buffer(0.into(), true));
        self.packing = Some(buffer);
        let needed = if self.may_allocate { needed.clone() } else { Cond::TRUE };
        let size = &mut self.buffers[buffer].bytes;
        *size = size.clone().greatest(Poly::select(needed, bytes.into(), 0.into()));
        buffer
    }

    pub fn is_packing(&self, base: Base) -> bool {
        self.packing.map(Base::Buffer) == Some(base)
    }

    /// The polynomials that decide control flow, masks and sizes. They must not overflow.
    pub fn exact_values(&self) -> Vec<&Poly> {
        let of_code = self.body.walk().into_iter().flat_map(|code| match code {
            Code::For(this) => vec![&this.low, &this.high],
            Code::Shared(this) => vec![&this.low, &this.high],
            Code::If(cond, ..) => cond.polys(),
            Code::Assign(assign) => {
                let masks = assign.accesses().map(|access| &access.mask).chain([&assign.mask]);
                masks.flat_map(Cond::polys).chain(assign.tile.axes().flat_map(|axis| &axis.last)).collect()
            }
            Code::Sequence(_) | Code::When(..) | Code::Prefetch(..) => Vec::new(),
        });
        of_code.chain(self.buffers.values().map(|buffer| &buffer.bytes)).collect()
    }

    /// The offsets and indices, which matter only modulo `2^64`, and the tests that decide only speed.
    pub fn wrapping_values(&self) -> Vec<&Poly> {
        let offsets = self.body.assignments().flat_map(Assign::accesses).map(|access| &access.offset);
        let nodes = self.body.assignments().flat_map(|assign| assign.value.nodes());
        let tests = self
            .body
            .walk()
            .into_iter()
            .flat_map(|code| if let Code::Shared(this) = code { this.pays.polys() } else { Vec::new() });
        offsets
            .chain(tests)
            .chain(nodes.filter_map(|node| if let Node::Index(poly, _) = node { Some(poly) } else { None }))
            .collect()
    }
}
