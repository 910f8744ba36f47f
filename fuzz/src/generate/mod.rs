//! Turns a seed into a program.
//!
//! A family is a function that writes a body with a [`Builder`]. To add one, list it in [`FAMILIES`]. It
//! need not keep subscripts in range: inputs are fitted to the program afterwards.

mod builder;
mod classic;
mod contraction;
mod nest;
mod time_loop;

use fastrand::Rng;

use crate::program::{Check, DeadEnd, Language, Overflow, Passing, Program, Stmt, Style};
use crate::random::Draw;
use crate::types::Type::{self, Signed, Unsigned};
use builder::Builder;

type Family = fn(&mut Builder) -> Vec<Stmt>;

const FAMILIES: &[(u32, Family)] = &[
    (33, contraction::generate),
    (33, nest::regular),
    (18, nest::irregular),
    (12, nest::second_tier),
    (4, time_loop::generate),
];

/// The percentage of programs that come from [`classic`], whose families limit their own size.
const CLASSIC_SHARE: u32 = 45;

pub fn program(seed: u64, language: Language) -> Program {
    let mut rng = Rng::with_seed(seed);
    let style = style(&mut rng, language);
    if rng.percent(CLASSIC_SHARE) {
        let mut builder = Builder::new(rng, seed, style);
        let body = classic::generate(&mut builder);
        return builder.finish(body);
    }
    let family = rng.weighted(FAMILIES);
    // Large programs cost the most to compile and find little that small ones miss, so few are kept.
    let max_accesses = rng.weighted(&[(17, 8), (3, 16)]);
    loop {
        let mut builder = Builder::new(rng.fork(), seed, style);
        let body = family(&mut builder);
        if builder.accesses <= max_accesses {
            return builder.finish(body);
        }
    }
}

fn style(rng: &mut Rng, language: Language) -> Style {
    let if_c = u32::from(language == Language::C);
    let if_rust = 1 - if_c;
    let counter = rng.weighted(&[
        (10 + 30 * if_rust, Type::U64),
        (2 + 8 * if_c, Signed(64)),
        (4 + 6 * if_c, Signed(32)),
        (4, Unsigned(32)),
        (1, Signed(16)),
        (1, Unsigned(16)),
        (1, Signed(8)),
        (1, Unsigned(8)),
    ]);
    let subscript = rng.weighted(&[(16, counter), (2, Type::U64), (1, Signed(64)), (1, Signed(32))]);
    let overflow =
        rng.weighted(&[(4, Overflow::Wraps), (10 * if_c, Overflow::Undefined), (1, Overflow::Fails)]);
    let passing = rng.weighted(&[
        (3 + 9 * if_rust, Passing::Exclusive),
        (5, Passing::Pointer),
        (2, Passing::Descriptor),
    ]);
    let check = rng.weighted(&[(2, Check::Unsigned), (1, Check::TwoSided), (9 * if_rust, Check::Native)]);
    let dead_end = rng.weighted(&[
        (4, DeadEnd::Call),
        (1, DeadEnd::Shared),
        (1, DeadEnd::Branching),
        (1, DeadEnd::Storing),
        (1, DeadEnd::Observing),
        (2 * if_rust, DeadEnd::Unwinding),
    ]);
    Style { language, counter, subscript, overflow, passing, check, dead_end }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::{ORDINARY, inputs};

    #[test]
    fn every_program_has_an_ordinary_input() {
        for seed in 0..300 {
            let inputs = inputs(&program(seed, Language::C));
            assert!(inputs.iter().any(|input| input.name == ORDINARY), "seed {seed}");
        }
    }
}
