//! A kernel's arguments: how they are described, filled and compared.

use anyhow::{Result, bail};
use clap::ValueEnum;
use strum::Display;

/// Displays as its name in Rust.
#[derive(Clone, Copy, PartialEq, Display, ValueEnum)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    F32,
    F64,
    I32,
    U8,
    Usize,
}

impl Type {
    pub fn c_name(self) -> &'static str {
        match self {
            Type::F32 => "float",
            Type::F64 => "double",
            Type::I32 => "int32_t",
            Type::U8 => "uint8_t",
            Type::Usize => "size_t",
        }
    }

    /// How far a reordered computation may stray, as a fraction of the array's largest magnitude.
    fn tolerance(self) -> f64 {
        match self {
            Type::F32 => 1e-4,
            Type::F64 => 1e-12,
            Type::I32 | Type::U8 | Type::Usize => 0.0,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Value,
    Shared,
    Mutable,
}

/// Describes an argument. A scalar is one element, passed by value.
pub struct Argument {
    pub ty: Type,
    pub passing: Passing,
    len: usize,
    /// Maps an index and a random number in `-1.0..1.0` to that element's initial value.
    fill: Box<dyn Fn(usize, f64) -> f64>,
}

impl Argument {
    pub fn scalar(ty: Type, value: f64) -> Self {
        Self { passing: Passing::Value, ..Self::array(ty, 1).filled(move |_, _| value) }
    }

    /// A read-only array of random numbers in `-1.0..1.0`. Integer arrays need [`Self::filled`].
    pub fn array(ty: Type, len: usize) -> Self {
        Self { ty, passing: Passing::Shared, len, fill: Box::new(|_, random| random) }
    }

    pub fn mutable(self) -> Self {
        Self { passing: Passing::Mutable, ..self }
    }

    pub fn filled(self, fill: impl Fn(usize, f64) -> f64 + 'static) -> Self {
        Self { fill: Box::new(fill), ..self }
    }

    fn buffer(&self, random: &mut fastrand::Rng) -> Buffer {
        let values = (0..self.len).map(|index| (self.fill)(index, random.f64() * 2.0 - 1.0));
        match self.ty {
            Type::F32 => Buffer::F32(values.map(|value| value as _).collect()),
            Type::F64 => Buffer::F64(values.collect()),
            Type::I32 => Buffer::I32(values.map(|value| value as _).collect()),
            Type::U8 => Buffer::U8(values.map(|value| value as _).collect()),
            Type::Usize => Buffer::Usize(values.map(|value| value as _).collect()),
        }
    }
}

#[derive(Clone)]
enum Buffer {
    F32(Vec<f32>),
    F64(Vec<f64>),
    I32(Vec<i32>),
    U8(Vec<u8>),
    Usize(Vec<usize>),
}

/// Evaluates `$body` with `$vec` bound to the buffer's vector, whatever its type.
macro_rules! with_vec {
    ($buffer:expr, |$vec:ident| $body:expr) => {
        match $buffer {
            Buffer::F32($vec) => $body,
            Buffer::F64($vec) => $body,
            Buffer::I32($vec) => $body,
            Buffer::U8($vec) => $body,
            Buffer::Usize($vec) => $body,
        }
    };
}

impl Buffer {
    /// The elements, widened. Distinct floats stay distinct, as do integers below 2^53.
    #[expect(clippy::unnecessary_cast, reason = "one arm is f64 already")]
    fn values(&self) -> Box<dyn Iterator<Item = f64> + '_> {
        with_vec!(self, |vec| Box::new(vec.iter().map(|&value| value as f64)))
    }

    /// Copies `source` in without reallocating.
    fn overwrite(&mut self, source: &Buffer) {
        with_vec!(self, |vec| {
            vec.iter_mut().zip(source.values()).for_each(|(slot, value)| *slot = value as _)
        })
    }
}

/// One argument, as a shim receives it.
#[repr(C)]
pub struct RawArgument {
    data: *mut u8,
    len: usize,
}

#[derive(Clone, Copy)]
pub enum Agreement {
    BitForBit,
    WithinTolerance,
}

/// The values of a kernel's arguments.
#[derive(Clone)]
pub struct Data(Vec<(Type, Passing, Buffer)>);

impl Data {
    pub fn new(arguments: &[Argument]) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        Self(arguments.iter().map(|arg| (arg.ty, arg.passing, arg.buffer(&mut random))).collect())
    }

    /// Undoes a run in place, so that every build works on the same addresses.
    pub fn reset(&mut self, initial: &Data) {
        for ((_, passing, buffer), (_, _, initial)) in self.0.iter_mut().zip(&initial.0) {
            if *passing == Passing::Mutable {
                buffer.overwrite(initial);
            }
        }
    }

    pub fn raw(&mut self) -> Vec<RawArgument> {
        let raw = |buffer: &mut Buffer| {
            with_vec!(buffer, |vec| RawArgument { data: vec.as_mut_ptr().cast(), len: vec.len() })
        };
        self.0.iter_mut().map(|(_, _, buffer)| raw(buffer)).collect()
    }

    pub fn compare(&self, expected: &Data, agreement: Agreement) -> Result<()> {
        for (position, ((ty, _, got), (_, _, expected))) in self.0.iter().zip(&expected.0).enumerate() {
            let slack = ty.tolerance() * expected.values().map(f64::abs).fold(0.0, f64::max);
            let agree = |got: f64, expected: f64| match agreement {
                Agreement::BitForBit => got.to_bits() == expected.to_bits(),
                Agreement::WithinTolerance => (got - expected).abs() <= slack,
            };
            let mut pairs = got.values().zip(expected.values()).enumerate();
            if let Some((index, (got, expected))) = pairs.find(|&(_, (got, expected))| !agree(got, expected))
            {
                bail!("element {index} of argument {position} is {got:e}, not {expected:e}");
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(got: [f64; 2], expected: [f64; 2], agreement: Agreement) -> bool {
        let data =
            |values: [f64; 2]| Data::new(&[Argument::array(Type::F32, 2).filled(move |i, _| values[i])]);
        data(got).compare(&data(expected), agreement).is_ok()
    }

    #[test]
    fn exact_comparison_sees_the_last_bit_and_the_sign_of_zero() {
        assert!(agree([1.0, 0.0], [1.0, 0.0], Agreement::BitForBit));
        assert!(!agree([1f32.next_up().into(), 0.0], [1.0, 0.0], Agreement::BitForBit));
        assert!(!agree([1.0, -0.0], [1.0, 0.0], Agreement::BitForBit));
    }

    #[test]
    fn tolerance_admits_rounding_only() {
        assert!(agree([1.0, 1e-6], [1.0, 0.0], Agreement::WithinTolerance));
        assert!(!agree([1.0, 1e-2], [1.0, 0.0], Agreement::WithinTolerance));
        assert!(!agree([1.0, f64::NAN], [1.0, 0.0], Agreement::WithinTolerance));
    }
}
