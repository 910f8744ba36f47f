//! The values of a kernel's arguments: how they are made, restored and compared.

use anyhow::{Result, bail, ensure};

use crate::argument::{Argument, Passing, Type};

#[derive(Clone)]
enum Buffer {
    F32(Vec<f32>),
    F64(Vec<f64>),
    I32(Vec<i32>),
    I8(Vec<i8>),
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
            Buffer::I8($vec) => $body,
            Buffer::U8($vec) => $body,
            Buffer::Usize($vec) => $body,
        }
    };
}

impl Buffer {
    fn new(ty: Type, values: impl Iterator<Item = f64>) -> Self {
        match ty {
            Type::F32 => Buffer::F32(values.map(|value| value as _).collect()),
            Type::F64 => Buffer::F64(values.collect()),
            Type::I32 => Buffer::I32(values.map(|value| value as _).collect()),
            Type::I8 => Buffer::I8(values.map(|value| value as _).collect()),
            Type::U8 => Buffer::U8(values.map(|value| value as _).collect()),
            Type::Usize => Buffer::Usize(values.map(|value| value as _).collect()),
        }
    }

    /// The elements, widened. Distinct floats stay distinct, as do integers below 2^53.
    #[expect(clippy::unnecessary_cast, reason = "one arm is f64 already")]
    fn values(&self) -> Box<dyn Iterator<Item = f64> + '_> {
        with_vec!(self, |vec| Box::new(vec.iter().map(|&value| value as f64)))
    }

    fn bytes(&self) -> &[u8] {
        with_vec!(self, |vec| bytemuck::cast_slice(vec))
    }

    /// How far a reordered computation may stray from these values.
    fn tolerance(&self) -> f64 {
        let fraction = match self {
            Buffer::F32(_) => 1e-4,
            Buffer::F64(_) => 1e-11,
            _ => 0.0,
        };
        fraction * self.values().map(f64::abs).fold(0.0, f64::max)
    }
}

/// One argument, as a shim receives it.
#[derive(Clone, Copy)]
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

/// The values of one call's arguments.
#[derive(Clone)]
pub struct Data(Vec<(Passing, Buffer)>);

impl Data {
    pub fn new(arguments: &[Argument]) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        Self(
            arguments.iter().map(|arg| (arg.passing, Buffer::new(arg.ty, arg.values(&mut random)))).collect(),
        )
    }

    /// Undoes a call in place, so that every build works on the same addresses.
    pub fn reset(&mut self, initial: &Data) {
        for ((passing, buffer), (_, initial)) in self.0.iter_mut().zip(&initial.0) {
            if *passing == Passing::Mutable {
                with_vec!(buffer, |vec| vec.copy_from_slice(bytemuck::cast_slice(initial.bytes())));
            }
        }
    }

    /// The arguments of one call on each copy. All read the first copy's inputs, which spares the cache.
    pub fn raw(copies: &mut [Data]) -> Vec<Vec<RawArgument>> {
        let mut calls = Vec::<Vec<RawArgument>>::new();
        for copy in copies {
            let call =
                copy.0.iter_mut().enumerate().map(|(position, (passing, buffer))| match calls.first() {
                    Some(first) if *passing != Passing::Mutable => first[position],
                    _ => {
                        with_vec!(buffer, |vec| RawArgument { data: vec.as_mut_ptr().cast(), len: vec.len() })
                    }
                });
            calls.push(call.collect());
        }
        calls
    }

    /// Refuses infinities and NaNs, which hide wrong results, and denormals, which distort times.
    pub fn check_normal(&self) -> Result<()> {
        for (position, (_, buffer)) in self.0.iter().enumerate() {
            let normal = match buffer {
                Buffer::F32(vec) => vec.iter().all(|&value| value == 0.0 || value.is_normal()),
                Buffer::F64(vec) => vec.iter().all(|&value| value == 0.0 || value.is_normal()),
                _ => true,
            };
            ensure!(normal, "argument {position} holds an infinity, a NaN or a denormal");
        }
        Ok(())
    }

    pub fn compare(&self, expected: &Data, agreement: Agreement) -> Result<()> {
        for (position, ((_, got), (_, expected))) in self.0.iter().zip(&expected.0).enumerate() {
            if got.bytes() == expected.bytes() {
                continue;
            }
            let tolerance = expected.tolerance();
            let agree = |got: f64, expected: f64| match agreement {
                Agreement::BitForBit => got.to_bits() == expected.to_bits(),
                Agreement::WithinTolerance => (got - expected).abs() <= tolerance,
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
        let data = |values: [f64; 2]| Data::new(&[Type::F32.input(2).filled(move |i, _| values[i])]);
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

    #[test]
    fn infinities_and_denormals_are_abnormal() {
        let normal = |value| Data::new(&[Type::F32.scalar(value)]).check_normal().is_ok();
        assert!(normal(0.0) && normal(-1e-30));
        assert!(!normal(1e-40) && !normal(1e40) && !normal(f64::NAN));
    }
}
