//! Describes a kernel's arguments.

use std::ops::Range;

use clap::ValueEnum;
use strum::Display;

/// Displays as its name in Rust.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, ValueEnum)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    F32,
    F64,
    I32,
    #[value(skip)]
    I8,
    #[value(skip)]
    U8,
    #[value(skip)]
    Usize,
}

impl Type {
    pub fn c_name(self) -> &'static str {
        match self {
            Type::F32 => "float",
            Type::F64 => "double",
            Type::I32 => "int32_t",
            Type::I8 => "int8_t",
            Type::U8 => "uint8_t",
            Type::Usize => "size_t",
        }
    }

    pub fn bytes(self) -> usize {
        match self {
            Type::I8 | Type::U8 => 1,
            Type::F32 | Type::I32 => 4,
            Type::F64 => 8,
            Type::Usize => size_of::<usize>(),
        }
    }

    /// A read-only array of random numbers in `-1.0..1.0`, which truncate to zero as integers.
    pub fn input(self, len: usize) -> Argument {
        Argument { ty: self, passing: Passing::Shared, len, touched: len, fill: Box::new(|_, random| random) }
    }

    /// As [`Self::input`], but the kernel may write it.
    pub fn output(self, len: usize) -> Argument {
        self.input(len).mutable()
    }

    pub fn scalar(self, value: f64) -> Argument {
        Argument { passing: Passing::Value, touched: 0, ..self.input(1).filled(move |_, _| value) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Value,
    Shared,
    Mutable,
}

/// A scalar is one element, passed by value.
pub struct Argument {
    pub ty: Type,
    pub passing: Passing,
    len: usize,
    /// How many elements the kernel must read or write.
    touched: usize,
    /// Maps an index and a random number in `-1.0..1.0` to that element's initial value.
    fill: Box<dyn Fn(usize, f64) -> f64>,
}

impl Argument {
    pub fn mutable(self) -> Self {
        Self { passing: Passing::Mutable, ..self }
    }

    /// Says that the kernel touches only half of this matrix.
    pub fn triangle(self) -> Self {
        Self { touched: self.len / 2, ..self }
    }

    pub fn filled(self, fill: impl Fn(usize, f64) -> f64 + 'static) -> Self {
        Self { fill: Box::new(fill), ..self }
    }

    pub fn zeroed(self) -> Self {
        self.filled(|_, _| 0.0)
    }

    /// Spreads the random numbers over `range`.
    pub fn within(self, range: Range<i64>) -> Self {
        let (start, width) = (range.start as f64, (range.end - range.start) as f64);
        self.filled(move |_, random| start + (random + 1.0) / 2.0 * width)
    }

    pub fn touched_bytes(&self) -> usize {
        self.touched * self.ty.bytes()
    }

    pub fn values(&self, random: &mut fastrand::Rng) -> impl Iterator<Item = f64> {
        (0..self.len).map(|index| (self.fill)(index, random.f64() * 2.0 - 1.0))
    }
}
