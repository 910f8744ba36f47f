//! What every family needs: declarations, loops over an axis, accesses and casts.
//!
//! Layouts are chosen last. Only then is it known whether a size can serve as an array's pitch, as `m`
//! does in `i * m + j`.

use fastrand::Rng;

use crate::program::{
    Access, Array, ArrayId, Block, CounterId, Entry, Index, Language, Layout, Op, Order, Param, Passing,
    Program, Range, Scalar, ScalarId, Source, Stmt, Strides, Style, Value,
};
use crate::random::Draw;
use crate::types::Type::{self, Float, Signed, Unsigned};

/// A counter that stays within `margin..size - margin`.
#[derive(Clone)]
pub struct Axis {
    counter: CounterId,
    pub size: Index,
    pub margin: i64,
}

impl Axis {
    pub fn index(&self) -> Index {
        Index::Counter(self.counter)
    }

    pub fn subscript(&self) -> Subscript {
        self.neighbour(0)
    }

    pub fn neighbour(&self, distance: i64) -> Subscript {
        let below = (distance.abs() <= self.margin).then(|| self.size.clone());
        Subscript { index: self.index().shifted(distance), below }
    }

    pub fn mirrored(&self) -> Subscript {
        Subscript { index: self.size.clone().shifted(-1) - self.index(), ..self.subscript() }
    }
}

#[derive(Clone)]
pub struct Subscript {
    index: Index,
    /// A size that the index is known to stay below.
    below: Option<Index>,
}

impl Subscript {
    /// Stands for all of `0..size`, to declare an array's shape.
    pub fn anywhere_below(size: Index) -> Self {
        Subscript { index: Index::Const(0), below: Some(size) }
    }
}

impl From<Index> for Subscript {
    fn from(index: Index) -> Self {
        Subscript { index, below: None }
    }
}

/// The part of its axis that a loop covers.
#[derive(Clone, Copy)]
pub enum Bounds {
    Whole,
    /// Up to an outer counter.
    Lower,
    /// From an outer counter.
    Upper,
    /// Around an outer counter.
    Band,
    /// From a parameter, or up to the lesser of two.
    Clamped,
    Half,
    Strided,
    /// All of it, in blocks.
    Tiled,
}

pub struct Builder {
    pub rng: Rng,
    /// The type of most of the data.
    pub element: Type,
    program: Program,
    /// For each array and dimension, a size that every subscript so far stays below.
    shapes: Vec<Option<Vec<Option<Index>>>>,
    /// The arrays whose last dimension must have unit stride.
    contiguous: Vec<ArrayId>,
    /// Two arrays that must share a layout.
    swapped: Option<(ArrayId, ArrayId)>,
    /// How many accesses were made, which is a fair measure of size.
    pub accesses: usize,
}

impl Builder {
    pub fn new(mut rng: Rng, seed: u64, style: Style) -> Self {
        let program = Program {
            seed,
            style,
            params: vec![],
            arrays: vec![],
            scalars: vec![],
            counters: 0,
            body: vec![],
        };
        Builder {
            element: element(&mut rng),
            rng,
            program,
            shapes: vec![],
            contiguous: vec![],
            swapped: None,
            accesses: 0,
        }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Usually `ty`; with the given chance, any type that casts to it.
    pub fn source_type(&mut self, ty: Type, mixed: u32) -> Type {
        let other = element(&mut self.rng);
        if self.rng.percent(mixed) && other.casts_to(ty) { other } else { ty }
    }

    pub fn param(&mut self, param: Param) -> Index {
        self.program.params.push(param);
        Index::Param(self.program.params.len() - 1)
    }

    /// A parameter, or now and then a constant.
    pub fn size(&mut self, kind: Param) -> Index {
        match kind {
            Param::Size if self.rng.percent(5) => Index::Const(self.rng.pick(&[8, 16, 19, 32, 33])),
            Param::SmallSize if self.rng.percent(25) => Index::Const(self.rng.i64(2..=4)),
            _ => self.param(kind),
        }
    }

    pub fn axis(&mut self, size: Index, margin: i64) -> Axis {
        Axis { counter: self.counter(), size, margin }
    }

    pub fn counter(&mut self) -> CounterId {
        self.program.counters += 1;
        self.program.counters - 1
    }

    pub fn scalar(&mut self, ty: Type, live_out: bool) -> ScalarId {
        self.program.scalars.push(Scalar { ty, live_out });
        self.program.scalars.len() - 1
    }

    /// A scalar argument that nothing assigns, such as gemm's `alpha`.
    pub fn coefficient(&mut self, ty: Type) -> Value {
        Value::Scalar(self.scalar(ty, false))
    }

    pub fn array(&mut self, element: Type, rank: usize) -> ArrayId {
        self.program.arrays.push(Array {
            element,
            rank,
            layout: Layout::Shaped(Strides::Dense),
            written: false,
        });
        self.shapes.push(None);
        self.shapes.len() - 1
    }

    pub fn access(&mut self, array: ArrayId, subscripts: Vec<Subscript>) -> Access {
        self.accesses += 1;
        let sizes = || subscripts.iter().map(|subscript| subscript.below.clone());
        let shape = self.shapes[array].get_or_insert_with(|| sizes().collect());
        for (known, size) in shape.iter_mut().zip(sizes()) {
            known.take_if(|known| Some(&*known) != size.as_ref());
        }
        Access { array, subscripts: subscripts.into_iter().map(|subscript| subscript.index).collect() }
    }

    /// An access to a new array.
    pub fn fresh(&mut self, element: Type, subscripts: Vec<Subscript>) -> Access {
        let array = self.array(element, subscripts.len());
        self.access(array, subscripts)
    }

    /// For subscripts that may pass the sizes. Flat arrays then get pitches of their own.
    pub fn forget_shapes(&mut self) {
        self.shapes.iter_mut().flatten().for_each(|shape| shape.fill(None));
    }

    pub fn mark_written(&mut self, array: ArrayId) {
        self.program.arrays[array].written = true;
    }

    pub fn cast(&self, ty: Type, value: Value) -> Value {
        let from = self.program.type_of(&value);
        assert!(from.casts_to(ty), "a cast from {from} to {ty} may be undefined");
        if from == ty { value } else { Value::Cast(ty, Box::new(value)) }
    }

    pub fn load(&self, ty: Type, access: &Access) -> Value {
        self.cast(ty, Value::Load(access.clone()))
    }

    pub fn store(&mut self, access: &Access, value: Value) -> Stmt {
        let array = &mut self.program.arrays[access.array];
        array.written = true;
        let element = array.element;
        Stmt::Store(access.clone(), self.cast(element, value))
    }

    /// A flat array for data-dependent subscripts alone.
    pub fn lookup(&mut self, element: Type, written: bool) -> ArrayId {
        let id = self.array(element, 1);
        let layout = Layout::Flat { pitches: vec![], offset: None };
        self.program.arrays[id] = Array { element, rank: 1, layout, written };
        id
    }

    /// Sets or copies the first `count` elements of the rows that the accesses lie in.
    pub fn block(&mut self, target: &Access, source: Option<&Access>, count: Index) -> Stmt {
        self.mark_written(target.array);
        let byte = Source::Byte(self.rng.pick(&[0, 0, 0, 0x3f]));
        let mut row = |access: &Access| {
            self.contiguous.push(access.array);
            let mut first = access.clone();
            *first.subscripts.last_mut().expect("an array has a dimension") = Index::Const(0);
            first
        };
        Stmt::Block(Block { target: row(target), source: source.map(row).map_or(byte, Source::Row), count })
    }

    /// Exchanges two arrays. A program has at most one such pair.
    pub fn swap(&mut self, a: ArrayId, b: ArrayId) -> Stmt {
        self.swapped = Some((a, b));
        [a, b].into_iter().for_each(|array| self.mark_written(array));
        // C leaves assignments between `restrict` parameters undefined.
        let style = &mut self.program.style;
        if style.language == Language::C && style.passing == Passing::Exclusive {
            style.passing = Passing::Pointer;
        }
        Stmt::Swap(a, b)
    }

    /// Any operator that is total on `ty`.
    pub fn op(&mut self, ty: Type) -> Op {
        let special = if ty.is_float() { Op::Div } else { Op::Xor };
        self.rng.weighted(&[
            (10, Op::Add),
            (4, Op::Sub),
            (5, Op::Mul),
            (1, special),
            (1, Op::Min),
            (1, Op::Max),
        ])
    }

    /// A loop over `axis` inside the loops over `outer`.
    pub fn looped(&mut self, axis: &Axis, outer: &[Axis], bounds: Bounds, body: Vec<Stmt>) -> Stmt {
        let (start, end) = self.span(axis, outer, bounds);
        let order = match bounds {
            Bounds::Strided => Order::Up(self.rng.i64(2..=4)),
            _ => self.rng.weighted(&[(20, Order::Up(1)), (2, Order::Down), (1, Order::Through)]),
        };
        let over = |start, end: Index| {
            let end = if order == Order::Through { end.shifted(-1) } else { end };
            Stmt::For(Range { counter: axis.counter, start, end, order }, body)
        };
        let Bounds::Tiled = bounds else { return over(start, end) };
        let (counter, step) = (self.counter(), self.rng.pick(&[4, 7, 16]));
        let block = Index::Counter(counter);
        let inner = over(block.clone(), block.shifted(step).apply(Op::Min, end.clone()));
        Stmt::For(Range { counter, start, end, order: Order::Up(step) }, vec![inner])
    }

    fn span(&mut self, axis: &Axis, outer: &[Axis], bounds: Bounds) -> (Index, Index) {
        let (start, end) = (Index::Const(axis.margin), axis.size.clone().shifted(-axis.margin));
        // An outer counter of the same range needs no clamp.
        let twin = outer.iter().rfind(|other| other.size == axis.size && other.margin >= axis.margin);
        let clamp = |index: Index, op, limit| if twin.is_some() { index } else { index.apply(op, limit) };
        let diagonal = self.rng.i64(0..=1);
        match (bounds, twin.or(outer.last()).map(Axis::index)) {
            (Bounds::Lower, Some(other)) => (start, clamp(other.shifted(diagonal), Op::Min, end)),
            (Bounds::Upper, Some(other)) => (clamp(other.shifted(diagonal), Op::Max, start), end),
            (Bounds::Band, Some(other)) => {
                let width = self.rng.i64(1..=9);
                let first = other.clone().apply(Op::Max, Index::Const(axis.margin + width)).shifted(-width);
                (first, other.shifted(width + 1).apply(Op::Min, end))
            }
            (Bounds::Clamped, _) if self.rng.bool() => (self.param(Param::Offset).shifted(axis.margin), end),
            (Bounds::Clamped, _) => (start, end.apply(Op::Min, self.param(Param::Size))),
            (Bounds::Half, _) => (start, end.apply(Op::Div, Index::Const(2))),
            _ => (start, end),
        }
    }

    pub fn finish(mut self, body: Vec<Stmt>) -> Program {
        let tables = self.rng.weighted(&[(14, 0), (4, 100), (2, 50)]);
        let entry = self.rng.weighted(&[(3, Entry::Row), (1, Entry::Pointer)]);
        let flat = self.rng.weighted(&[(5, 100), (4, 0), (1, 50)]);
        let strides = self.rng.weighted(&[(3, Strides::Dense), (2, Strides::Rows), (5, Strides::Any)]);
        for array in 0..self.shapes.len() {
            self.program.arrays[array].layout = match strides {
                // A lookup has its layout already.
                _ if self.shapes[array].is_none() => continue,
                _ if self.program.arrays[array].rank > 1 && self.rng.percent(tables) => Layout::Table(entry),
                _ if self.rng.percent(flat) => self.flat_layout(array),
                Strides::Any if self.contiguous.contains(&array) => Layout::Shaped(Strides::Rows),
                _ => Layout::Shaped(strides),
            };
        }
        if let Some((a, b)) = self.swapped {
            self.program.arrays[b].layout = self.program.arrays[a].layout.clone();
        }
        Program { body, ..self.program }
    }

    fn flat_layout(&mut self, array: ArrayId) -> Layout {
        let shape = self.shapes[array].take().expect("every array is accessed");
        let pitches = shape.into_iter().enumerate().skip(1).map(|(dim, size)| match size {
            Some(_) if dim == 1 && self.rng.percent(5) => Index::Const(self.rng.pick(&[75, 128])),
            Some(size) if self.rng.percent(70) => size,
            _ => self.param(Param::Pitch { array, dim }),
        });
        let pitches = pitches.collect();
        let offset = match self.rng.u32(..100) {
            0..8 => Some(self.param(Param::Offset)),
            8..12 => Some(Index::Const(self.rng.i64(1..=9))),
            _ => None,
        };
        Layout::Flat { pitches, offset }
    }
}

fn element(rng: &mut Rng) -> Type {
    let bits = rng.weighted(&[(1, 8), (1, 16), (2, 32), (2, 64)]);
    rng.weighted(&[(3, Float(32)), (3, Float(64)), (2, Signed(bits)), (2, Unsigned(bits))])
}
