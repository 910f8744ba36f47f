//! A read-only copy of one LLVM function, with only what the analysis needs.
//!
//! Every stage before `emit` works on this copy. So none of them can change the IR, and none needs
//! `unsafe`. Whatever has no variant here is [`Def::Other`], which the model treats as opaque.

use cranelift_entity::{PrimaryMap, entity_impl};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// An instruction, argument or constant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    pub from: Block,
    pub to: Block,
}

pub struct Function {
    pub name: String,
    /// The first block is the entry.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, ValueData>,
}

pub struct BlockData {
    pub name: String,
    /// Phis first and the terminator last.
    pub instructions: Vec<Value>,
    /// Distinct.
    pub predecessors: Vec<Block>,
    /// In the terminator's order.
    pub successors: Vec<Block>,
    /// The terminator closes a loop that this pass made or kept as a fallback.
    pub marked: bool,
}

pub struct ValueData {
    pub name: String,
    pub ty: Type,
    pub def: Def,
    /// Without block operands and callees.
    pub operands: Vec<Value>,
    pub users: Vec<Value>,
    /// A floating-point operation with the flag `reassoc`.
    pub may_reassociate: bool,
    /// `None` unless this is an instruction.
    pub block: Option<Block>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    /// At most 64 bits wide.
    Int(u32),
    F32,
    F64,
    /// In address space 0, and 64 bits wide.
    Pointer,
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Def {
    Argument {
        noalias: bool,
        dereferenceable: u64,
    },
    /// Sign-extended. The null pointer is 0.
    Int(i64),
    Global {
        dereferenceable: u64,
        constant: bool,
    },
    Constant,
    Alloca,
    /// The block that each operand comes from.
    Phi(Vec<Block>),
    Binary(Binary),
    Cast(Cast),
    Compare(Predicate),
    /// A floating-point operation or conversion. It cannot trap.
    Float(FloatOp),
    Select,
    Freeze,
    /// `operands[0] + offset + Σ scales[i] × operands[i + 1]`, in bytes.
    Offset {
        offset: i64,
        scales: Vec<i64>,
    },
    Extract(u32),
    /// Neither volatile nor atomic.
    Load {
        align: u32,
        invariant: bool,
    },
    /// Neither volatile nor atomic. The operands are the value and the address.
    Store {
        align: u32,
    },
    Call {
        callee: String,
        kind: CallKind,
    },
    /// With a condition as its operand, or without.
    Branch,
    Switch,
    Return,
    /// The successors are the normal and the unwind block.
    Invoke,
    Unreachable,
    Other {
        copyable: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div(Sign),
    Rem(Sign),
    Shl,
    Shr(Sign),
    And,
    Or { disjoint: bool },
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Truncate,
    Extend(Sign),
    PointerToInt,
    IntToPointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    Equal,
    NotEqual,
    Less(Sign),
    LessOrEqual(Sign),
    Greater(Sign),
    GreaterOrEqual(Sign),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Sub,
    /// With `contract`, the back end may fuse the product into a sum that uses it.
    Mul {
        contract: bool,
    },
    Div,
    Negate,
    Compare,
    Convert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallKind {
    /// Only informs the optimiser, so new code may leave it out.
    Hint,
    Min(Sign),
    Max(Sign),
    SaturatingSub,
    /// `llvm.*.with.overflow`
    Checked(Binary, Sign),
    /// An intrinsic that works on each lane of a vector alike, and cannot trap.
    Lanewise,
    /// Touches no memory and always returns.
    Pure,
    /// `memset`: the operands are the target, the byte and the length.
    Fill,
    /// `memcpy`: the operands are the target, the source and the length.
    Copy,
    /// A function of the C library that is pure but for setting `errno`.
    Math,
    /// `llvm.is.constant`, which may always be false.
    False,
    /// Starts or ends the life of a stack slot.
    Lifetime,
    Opaque {
        copyable: bool,
    },
}

impl Type {
    /// The width of an integer or pointer.
    pub fn int_width(self) -> Option<u32> {
        match self {
            Type::Int(width) => Some(width),
            Type::Pointer => Some(64),
            _ => None,
        }
    }

    /// The size in memory, for types that fill it exactly.
    pub fn bytes(self) -> Option<i128> {
        match self {
            Type::Int(width @ (8 | 16 | 32 | 64)) => Some(i128::from(width / 8)),
            Type::F32 => Some(4),
            Type::F64 | Type::Pointer => Some(8),
            _ => None,
        }
    }
}

impl Def {
    /// Whether the result depends on the operands alone, with no effect but a possible trap.
    pub fn is_pure(&self) -> bool {
        match self {
            Def::Call { kind, .. } => {
                use CallKind::*;
                matches!(kind, Min(_) | Max(_) | SaturatingSub | Checked(..) | Lanewise | Pure)
            }
            Def::Binary(_) | Def::Cast(_) | Def::Compare(_) | Def::Float(_) => true,
            Def::Select | Def::Freeze | Def::Offset { .. } | Def::Extract(_) => true,
            _ => false,
        }
    }

    pub fn is_kind(&self, wanted: CallKind) -> bool {
        matches!(self, Def::Call { kind, .. } if *kind == wanted)
    }

    /// Whether it writes memory in a way that the model can follow.
    pub fn is_write(&self) -> bool {
        matches!(self, Def::Store { .. } | Def::Call { kind: CallKind::Fill | CallKind::Copy, .. })
    }

    /// Whether it calls a function of unknown cost.
    pub fn is_call(&self) -> bool {
        matches!(self, Def::Call { callee, kind: CallKind::Opaque { .. } } if !callee.starts_with("llvm."))
    }

    /// Whether it may write memory in a way that the model cannot see, or fail to return.
    pub fn is_opaque(&self) -> bool {
        matches!(
            self,
            Def::Other { .. } | Def::Call { kind: CallKind::Opaque { .. } | CallKind::Lifetime, .. }
        )
    }
}

impl std::ops::Index<Value> for Function {
    type Output = ValueData;

    fn index(&self, value: Value) -> &ValueData {
        &self.values[value]
    }
}

impl std::ops::Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl Function {
    pub fn terminator(&self, block: Block) -> Value {
        *self[block].instructions.last().expect("a block has a terminator")
    }

    /// The condition under which control takes `edge`, and the value that it must have.
    pub fn edge_condition(&self, edge: Edge) -> Option<(Value, bool)> {
        let branch = &self[self.terminator(edge.from)];
        match (&branch.def, &branch.operands[..], &self[edge.from].successors[..]) {
            (Def::Branch, &[condition], &[then, otherwise]) if then != otherwise => {
                Some((condition, edge.to == then))
            }
            _ => None,
        }
    }

    pub fn edges_from(&self, from: Block) -> impl Iterator<Item = Edge> {
        use itertools::Itertools;
        self[from].successors.iter().unique().map(move |&to| Edge { from, to })
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> {
        self[block].instructions.iter().copied().take_while(|&value| matches!(self[value].def, Def::Phi(_)))
    }

    /// The predecessors of a phi with their values. Empty for anything else.
    pub fn incoming(&self, phi: Value) -> impl Iterator<Item = (Block, Value)> {
        let blocks = if let Def::Phi(blocks) = &self[phi].def { &blocks[..] } else { &[] };
        blocks.iter().copied().zip(self[phi].operands.iter().copied())
    }

    pub fn int(&self, value: Value) -> Option<i64> {
        if let Def::Int(int) = self[value].def { Some(int) } else { None }
    }

    /// An `fmuladd` that has to stay whole.
    pub fn is_fused(&self, value: Value) -> bool {
        !self[value].may_reassociate
            && matches!(&self[value].def, Def::Call { callee, .. } if callee.starts_with("llvm.fmuladd."))
    }

    /// Whether a pure instruction may run on any operands, and on each lane of a vector.
    pub fn is_lanewise(&self, value: Value) -> bool {
        let data = &self[value];
        let is_number = |ty| matches!(ty, Type::Int(_) | Type::F32 | Type::F64);
        let is_total = match data.def {
            Def::Binary(Binary::Div(_) | Binary::Rem(_)) => {
                self.int(data.operands[1]).is_some_and(|d| d != 0 && d != -1)
            }
            Def::Call { kind: CallKind::Pure, .. } => false,
            _ => data.def.is_pure(),
        };
        is_total && is_number(data.ty) && data.operands.iter().all(|&operand| is_number(self[operand].ty))
    }
}
