//! Runs the idioms of a Rust driver, and prints lines like those of support/harness.h.
//! lit/README.md describes the command line.
#![allow(dead_code, reason = "each driver uses a part")]

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    Ordinary,
    /// One length is too small.
    Short,
    /// One element is so large that adding to it overflows.
    Huge,
}

/// A kernel's name, the inputs on which it fails, and its driver.
pub type Idiom = (&'static str, &'static [Input], fn(&Scenario));

#[derive(Default)]
pub struct Scenario {
    pub n: usize,
    pub m: usize,
    pub p: usize,
    /// What to take off one length: 0 unless the input is short.
    pub lack: usize,
    pub is_huge: bool,
    seed: Cell<u64>,
    hash: Cell<u64>,
    seconds: Cell<f64>,
    has_failed: Cell<bool>,
}

fn mix(state: &Cell<u64>, value: u64) -> u64 {
    let product = (state.get() ^ value).wrapping_mul(0x9e3779b97f4a7c15);
    state.set(product ^ product >> 29);
    state.get()
}

impl Scenario {
    fn random(&self) -> u64 {
        mix(&self.seed, 0x5851f42d4c957f2d)
    }

    /// Between -1 and 1.
    pub fn reals(&self, len: usize) -> Vec<f64> {
        (0..len).map(|_| self.random() as i64 as f64 / i64::MAX as f64).collect()
    }

    pub fn floats(&self, len: usize) -> Vec<f32> {
        self.reals(len).into_iter().map(|real| real as f32).collect()
    }

    pub fn ints<T: TryFrom<u64, Error: std::fmt::Debug>>(&self, len: usize, bound: u64) -> Vec<T> {
        (0..len).map(|_| (self.random() % bound).try_into().unwrap()).collect()
    }

    /// The start of an n by n matrix whose diagonal keeps solvers away from infinities and NaNs.
    pub fn dominant(&self, len: usize) -> Vec<f64> {
        let mut matrix = self.reals(len);
        matrix.iter_mut().step_by(self.n + 1).for_each(|element| *element += self.n as f64);
        matrix
    }

    /// Calls a kernel, and survives its panic.
    pub fn call<R>(&self, kernel: impl FnOnce() -> R) -> Option<R> {
        let start = Instant::now();
        let result = panic::catch_unwind(AssertUnwindSafe(kernel)).ok();
        self.seconds.set(start.elapsed().as_secs_f64());
        self.has_failed.set(result.is_none());
        result
    }

    /// Records a failure that the kernel reported without a panic.
    pub fn fail(&self) {
        self.has_failed.set(true);
    }

    /// Adds values to the scenario's hash.
    pub fn keep<'a, T: Bits + 'a>(&self, values: impl IntoIterator<Item = &'a T>) {
        for value in values {
            mix(&self.hash, value.bits());
        }
    }
}

pub trait Bits {
    fn bits(&self) -> u64;
}

macro_rules! bits {
    ($($ty:ty),* => |$value:ident| $bits:expr) => {
        $(impl Bits for $ty {
            fn bits(&self) -> u64 {
                let $value = *self;
                $bits as u64
            }
        })*
    };
}
bits!(f32, f64 => |real| real.to_bits());
bits!(u8, u32, u64, usize => |integer| integer);

pub fn run(idioms: &[Idiom]) {
    panic::set_hook(Box::new(|info| println!("{info}")));
    let chosen = std::env::args().nth(1);
    let size = std::env::args().nth(2).map(|size| size.parse().expect("the size is a number"));
    let [n, m, p] = size.map_or([97, 113, 75], |size| [size; 3]);
    for &(kernel, failing, driver) in idioms {
        let scenario = |input| {
            let lack = if input == Input::Short { 5 } else { 0 };
            let s = Scenario { n, m, p, lack, is_huge: input == Input::Huge, ..Scenario::default() };
            driver(&s);
            let name = match input {
                Input::Ordinary => format!("ok/{kernel}"),
                Input::Short => format!("fail/{kernel}"),
                Input::Huge if cfg!(traps_overflow) => format!("fail/{kernel}/overflow"),
                Input::Huge => format!("trap/{kernel}/overflow"),
            };
            println!("{name:36} mem={:016x}{}", s.hash.get(), if s.has_failed.get() { " oob#1" } else { "" });
            s.seconds.get()
        };
        match &chosen {
            Some(name) if name == kernel => println!("seconds={}", scenario(Input::Ordinary)),
            Some(_) => {}
            None => {
                for &input in [Input::Ordinary].iter().chain(failing) {
                    scenario(input);
                }
            }
        }
    }
}
