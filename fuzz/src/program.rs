//! The typed form of a generated kernel, which the generator, the printers, the survey and the shrinker
//! share.
//!
//! Every access is checked and element arithmetic is total, so a program can only go wrong by overflowing
//! an index or by running too long. [`crate::survey`] rules out the inputs that do either.

use std::ops;

use crate::types::Type;

pub const MAX_RANK: usize = 3;

/// Data-dependent subscripts are reduced modulo this.
pub const INDIRECT_RANGE: u64 = 61;

/// Positions in [`Program::params`], [`Program::arrays`] and [`Program::scalars`], and a counter's number.
pub type ParamId = usize;
pub type ArrayId = usize;
pub type ScalarId = usize;
pub type CounterId = usize;

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// Names the kernel and seeds its inputs.
    pub seed: u64,
    pub style: Style,
    pub params: Vec<Param>,
    pub arrays: Vec<Array>,
    pub scalars: Vec<Scalar>,
    pub counters: usize,
    pub body: Vec<Stmt>,
}

impl Program {
    /// The symbol of the function that holds the nests, as remarks and traces name it.
    pub fn kernel(&self) -> String {
        format!("kernel_{}", self.seed)
    }

    /// The symbol of the wrapper that calls the kernel with arguments from the runner.
    pub fn entry(&self) -> String {
        format!("entry_{}", self.seed)
    }

    pub fn type_of(&self, value: &Value) -> Type {
        match value {
            Value::Const(ty, _) | Value::Cast(ty, _) => *ty,
            Value::Load(access) => self.arrays[access.array].element,
            Value::Gather(array, _) => self.arrays[*array].element,
            Value::Scalar(scalar) => self.scalars[*scalar].ty,
            Value::Index(_) => self.style.counter,
            Value::Binary(_, left, _) | Value::Math(_, left) => self.type_of(left),
        }
    }
}

/// How the computation is spelled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Style {
    pub language: Language,
    /// The type of parameters, counters, loop bounds and conditions.
    pub counter: Type,
    /// The type in which subscripts are computed.
    pub subscript: Type,
    pub overflow: Overflow,
    pub passing: Passing,
    pub check: Check,
    pub dead_end: DeadEnd,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    C,
    Rust,
}

/// What index arithmetic does when it leaves its type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overflow {
    Wraps,
    /// Plain C operators, whose signed overflow is undefined.
    Undefined,
    /// Reaches a dead end.
    Fails,
}

/// How arrays reach the kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Passing {
    /// `restrict` pointers or slices, which must not overlap.
    Exclusive,
    Pointer,
    /// A pointer to a structure, whose fields the nest loads.
    Descriptor,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    /// One comparison of 64-bit unsigned numbers.
    Unsigned,
    /// `x < 0 || x >= limit`, in the subscript's type if that is at least 32 bits wide.
    TwoSided,
    /// Rust's own indexing, where the array is a flat slice.
    Native,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DeadEnd {
    /// One call that does not return.
    Call,
    /// All checks jump to one call.
    Shared,
    /// Chooses between two calls.
    Branching,
    /// Stores to a global and to the array before the call.
    Storing,
    /// Reads the scalars before the call.
    Observing,
    /// Unwinds through a destructor. Rust only.
    Unwinding,
}

/// The role of an integer parameter, from which inputs take its ordinary value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Param {
    Size,
    /// A size of a few iterations, such as a window or a batch.
    SmallSize,
    Offset,
    /// The room that a flat array leaves for one dimension: the `ld` of `i * ld + j`.
    Pitch {
        array: ArrayId,
        dim: usize,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub element: Type,
    pub rank: usize,
    pub layout: Layout,
    pub written: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Layout {
    /// One check of the flattened subscript. There is a pitch for each dimension but the first.
    Flat { pitches: Vec<Index>, offset: Option<Index> },
    /// One check for each dimension.
    Shaped(Strides),
    /// The last subscript indexes a row, which the others find in a dense table. One check for each.
    Table(Entry),
}

/// What a table holds for each row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Entry {
    /// Rows share one length, as with `double **`.
    Pointer,
    /// A pointer and a length, as with `Vec<Vec<T>>`.
    Row,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strides {
    /// Products of the dimensions.
    Dense,
    /// Given at run time, but for the last, which is one.
    Rows,
    /// All given at run time.
    Any,
}

impl Array {
    pub fn is_flat(&self) -> bool {
        matches!(self.layout, Layout::Flat { .. })
    }

    pub fn is_table(&self) -> bool {
        matches!(self.layout, Layout::Table(_))
    }

    /// What an access with these subscripts compares with the array's limits, in order.
    pub fn checked(&self, subscripts: &[Index]) -> Vec<Index> {
        let Layout::Flat { pitches, offset } = &self.layout else { return subscripts.to_vec() };
        let rest = pitches.iter().zip(&subscripts[1..]);
        let flat = rest.fold(subscripts[0].clone(), |row, (pitch, x)| row * pitch.clone() + x.clone());
        vec![offset.iter().cloned().fold(flat, ops::Add::add)]
    }
}

/// A variable that starts as an argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar {
    pub ty: Type,
    /// Whether the kernel reports its last value.
    pub live_out: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    For(Range, Vec<Stmt>),
    If(Condition, Vec<Stmt>, Vec<Stmt>),
    /// Evaluates the value, then checks the access.
    Store(Access, Value),
    Assign(ScalarId, Value),
    /// Adds one to the element of a flat array that an integer selects, as a histogram does.
    Count(ArrayId, Value),
    /// Passes a value to a function that the optimiser cannot see into.
    Call(Value),
    Block(Block),
    /// Exchanges two arrays of one type and layout, with their limits and strides.
    Swap(ArrayId, ArrayId),
    Break,
    Return,
}

/// A `memset` or `memcpy` along the last dimension, if `count` is positive. Both ends are checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub target: Access,
    pub source: Source,
    /// A parameter or a constant.
    pub count: Index,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Byte(u8),
    Row(Access),
}

impl Block {
    /// The last element of the run that starts at `first`.
    pub fn last(&self, first: &Access) -> Access {
        let mut last = first.clone();
        let column = last.subscripts.last_mut().expect("an array has a dimension");
        *column = column.clone() + self.count.clone().shifted(-1);
        last
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    pub counter: CounterId,
    pub start: Index,
    pub end: Index,
    pub order: Order,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// `start..end` with this step.
    Up(i64),
    /// `start..=end`.
    Through,
    /// `start..end`, backwards.
    Down,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Affine(Comparison, Index, Index),
    Data(Comparison, Value, Value),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    Less,
    AtLeast,
    Equal,
    Unequal,
}

/// Each subscript is affine in each counter, which the survey relies on.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    pub array: ArrayId,
    pub subscripts: Vec<Index>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    /// Of floats, or of an index by a positive constant.
    Div,
    /// Of an index by a positive constant.
    Rem,
    /// Of integers.
    Xor,
    Min,
    Max,
}

/// An integer that depends on no data. Its context gives it a type, to which each leaf is cast.
#[derive(Clone, Debug, PartialEq)]
pub enum Index {
    Const(i64),
    Param(ParamId),
    Counter(CounterId),
    Binary(Op, Box<Index>, Box<Index>),
}

impl Index {
    pub fn apply(self, op: Op, right: Index) -> Index {
        Index::Binary(op, Box::new(self), Box::new(right))
    }

    pub fn uses(&self, counter: CounterId) -> bool {
        match self {
            Index::Binary(_, left, right) => left.uses(counter) || right.uses(counter),
            _ => *self == Index::Counter(counter),
        }
    }

    /// Adds a constant without writing a negative one, which an unsigned type would wrap.
    pub fn shifted(self, by: i64) -> Index {
        match by {
            0 => self,
            1.. => self + Index::Const(by),
            _ => self - Index::Const(-by),
        }
    }
}

impl ops::Add for Index {
    type Output = Index;
    fn add(self, right: Index) -> Index {
        self.apply(Op::Add, right)
    }
}

impl ops::Sub for Index {
    type Output = Index;
    fn sub(self, right: Index) -> Index {
        self.apply(Op::Sub, right)
    }
}

impl ops::Mul for Index {
    type Output = Index;
    fn mul(self, right: Index) -> Index {
        self.apply(Op::Mul, right)
    }
}

/// Data. Operands have one type and are evaluated from left to right. Integers wrap.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Const(Type, i64),
    Load(Access),
    Scalar(ScalarId),
    Index(Index),
    Cast(Type, Box<Value>),
    Binary(Op, Box<Value>, Box<Value>),
    /// The element of a flat array that an integer selects.
    Gather(ArrayId, Box<Value>),
    /// A function of the maths library. In C it may set `errno`, and Rust has only `sqrt`.
    Math(&'static str, Box<Value>),
}

impl Value {
    pub fn apply(self, op: Op, right: Value) -> Value {
        Value::Binary(op, Box::new(self), Box::new(right))
    }
}
