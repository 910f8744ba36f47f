//! The fast path as a small imperative program. It leaves `emit` nothing to decide.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::ir::Type;
use crate::math::{Cond, Counter, Param, Poly};
use crate::model::{Expr, Node, Scalar, Scop, Stmt};

/// A piece of scratch memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Buffer(u32);
entity_impl!(Buffer, "buffer");

pub struct Plan {
    pub body: Code,
    /// The size of each buffer in bytes, as an invariant.
    pub buffers: PrimaryMap<Buffer, Poly>,
    /// The buffers are on the stack, and their sizes are constants.
    pub is_on_stack: bool,
    /// The scalars that hold the region's live-out values at the end, with their types.
    pub results: Vec<(Scalar, Type)>,
    packing: Option<Buffer>,
}

#[derive(Clone, Debug)]
pub enum Code {
    Sequence(Vec<Code>),
    For(For),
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

/// `target = value` for each point of a tile at once: all reads come before all writes.
#[derive(Clone, Debug)]
pub struct Assign {
    pub target: Operand,
    pub value: Expr<Operand>,
    pub tile: Tile,
    /// The points at which a register takes the new value. Memory has its own mask.
    pub mask: Cond,
    /// The statement that this is, or works for.
    pub statement: Stmt,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Memory(Access),
    Register(Register),
}

/// A variable with a value for each point of the tile that last assigned it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Register {
    Scalar(Scalar),
    /// The outputs of a kernel.
    Accumulator,
    /// Outputs with one value for each lane, which the rows of a tile update in turn.
    Chain,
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
            Code::For(this) => vec![&this.body],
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
    /// Keeps this assignment's target in `register` while `body` runs.
    pub fn holding_target(&self, register: Register, body: Code) -> Code {
        let held = Operand::Register(register);
        let copy = |target: &Operand, source: &Operand| {
            Code::Assign(Assign {
                target: target.clone(),
                value: Expr::read(source.clone()),
                mask: Cond::TRUE,
                ..self.clone()
            })
        };
        Code::Sequence(vec![copy(&held, &self.target), body, copy(&self.target, &held)])
    }

    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        let operands = std::iter::once(&self.target).chain(self.value.reads());
        operands.filter_map(|operand| if let Operand::Memory(access) = operand { Some(access) } else { None })
    }
}

impl Plan {
    /// A plan that does nothing yet.
    pub fn new(scop: &Scop, is_on_stack: bool) -> Self {
        let results = scop.results.iter().map(|&scalar| (scalar, scop.scalars[scalar].ty)).collect();
        Plan { body: Code::NOTHING, buffers: PrimaryMap::new(), is_on_stack, results, packing: None }
    }

    /// The buffer for packed operands, with at least this size. Kernels run in turn, so they share it.
    pub fn packing_buffer(&mut self, bytes: i128) -> Buffer {
        let buffer = *self.packing.get_or_insert_with(|| self.buffers.push(0.into()));
        self.buffers[buffer] = self.buffers[buffer].clone().greatest(bytes.into());
        buffer
    }

    /// The polynomials that decide control flow, masks and sizes. They must not overflow.
    pub fn exact_values(&self) -> Vec<&Poly> {
        let of_code = self.body.walk().into_iter().flat_map(|code| match code {
            Code::For(this) => vec![&this.low, &this.high],
            Code::If(cond, ..) => cond.polys(),
            Code::Assign(assign) => {
                assign.accesses().flat_map(|access| access.mask.polys()).chain(assign.mask.polys()).collect()
            }
            Code::Sequence(_) | Code::When(..) | Code::Prefetch(..) => Vec::new(),
        });
        of_code.chain(self.buffers.values()).collect()
    }

    /// The offsets and indices, which matter only modulo `2^64`.
    pub fn wrapping_values(&self) -> Vec<&Poly> {
        let offsets = self.body.assignments().flat_map(Assign::accesses).map(|access| &access.offset);
        let nodes = self.body.assignments().flat_map(|assign| assign.value.nodes());
        offsets
            .chain(nodes.filter_map(|node| if let Node::Index(poly, _) = node { Some(poly) } else { None }))
            .collect()
    }
}
