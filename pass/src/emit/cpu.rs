//! The test of which level of x86-64 the CPU and the operating system support.
//!
//! It needs no library. The first call asks the CPU and keeps the answer in one byte. Threads that race
//! there store the same value. Each nest has its own copy, since LLVM may change the signature of a
//! private function between two runs of the pass.

use inkwell::module::Linkage;
use inkwell::values::InstructionOpcode as Op;
use inkwell::{AtomicOrdering, IntPredicate};

use super::arithmetic::join;
use super::{Nest, outline};
use crate::host::{Builder, Val};
use crate::ir::Type;
use crate::target::Level;

/// What the byte holds before the first call, and for a CPU below every [`Level`].
const UNKNOWN: i128 = 0;
const OLDER: i128 = 1;

/// The bits that a level needs in each of the CPU's answers, beyond those of the levels before it.
struct Needs {
    /// `ecx` of leaf 1.
    basic: &'static [u8],
    /// `ebx` of leaf 7.
    structured: &'static [u8],
    /// `ecx` of leaf 0x80000001.
    extended: &'static [u8],
    /// The registers that the system saves, from `xgetbv`.
    saved: &'static [u8],
}

/// The bit of leaf 1 without which `xgetbv` traps.
const OSXSAVE: u8 = 27;
/// `ebx` of the hypervisor's leaf under QEMU's emulation, whose masked loads fault on idle lanes.
const QEMU: u32 = u32::from_le_bytes(*b"TCGT");

fn needs(level: Level) -> Needs {
    match level {
        Level::V3 => Needs {
            // SSE3, SSSE3, FMA, CMPXCHG16B, SSE4.1, SSE4.2, MOVBE, POPCNT, XSAVE, AVX, F16C
            basic: &[0, 9, 12, 13, 19, 20, 22, 23, 26, 28, 29],
            // BMI1, AVX2, BMI2
            structured: &[3, 5, 8],
            // LAHF, LZCNT
            extended: &[0, 5],
            // XMM, YMM
            saved: &[1, 2],
        },
        Level::V4 => Needs {
            basic: &[],
            // AVX-512 F, DQ, CD, BW, VL
            structured: &[16, 17, 28, 30, 31],
            extended: &[],
            // The masks, and both parts of ZMM
            saved: &[5, 6, 7],
        },
    }
}

/// The level that the program runs on.
pub struct Cpu<'ctx>(Val<'ctx>);

impl<'ctx> Cpu<'ctx> {
    pub fn ask(nest: &Nest<'_, 'ctx>, caller: &Builder<'_, 'ctx>) -> Self {
        let byte = caller.ty(Type::Int(8));
        let cache = nest.source.module().add_global(byte, None, "polyguard.level");
        cache.set_linkage(Linkage::Private);
        cache.set_initializer(&byte.const_zero());
        let cache = cache.as_pointer_value().into();

        let function = outline::function(nest, ".cpu", Some(byte), &[], 0);
        let b = &Builder::new(nest.source, function, "entry");
        b.locate(nest.anchor);
        let (cached, known) = (b.load(byte, cache, 1), b.block("known"));
        b.make_atomic(AtomicOrdering::Monotonic);
        b.require(b.compare(IntPredicate::EQ, cached, b.int(8, UNKNOWN)), known, "first");
        let level = detect(b);
        b.store(level, cache, 1);
        b.make_atomic(AtomicOrdering::Monotonic);
        b.ret(Some(level));
        b.enter(known);
        b.ret(Some(cached));
        assert!(b.finish(), "the verifier rejects the test of the CPU");
        Cpu(caller.call(function, &[]).expect("it returns a level"))
    }

    pub fn has(&self, b: &Builder<'_, 'ctx>, level: Level) -> Val<'ctx> {
        b.compare(IntPredicate::UGE, self.0, b.int(8, level as i128))
    }
}

fn detect<'ctx>(b: &Builder<'_, 'ctx>) -> Val<'ctx> {
    let word = |value| b.int(32, value);
    let cpuid = |leaf| b.assembly("cpuid", "={ax},={bx},={cx},={dx},{ax},{cx}", &[word(leaf), word(0)]);
    let has_all = |value, bits: &[u8]| {
        let mask = word(bits.iter().map(|bit| 1 << bit).sum());
        b.compare(IntPredicate::EQ, b.binary(Op::And, value, mask), mask)
    };
    // Every x86-64 has leaves 1 and 0x80000001, and a leaf that it lacks does not trap.
    let (last_leaf, basic) = (b.extract(cpuid(0), 0), b.extract(cpuid(1), 2));
    let is_real = b.compare(IntPredicate::NE, b.extract(cpuid(0x4000_0000), 1), word(QEMU.into()));
    let can_ask = vec![b.compare(IntPredicate::UGE, last_leaf, word(7)), has_all(basic, &[OSXSAVE]), is_real];
    let (before, done) = (b.current(), b.block("done"));
    b.require(join(b, true, can_ask), done, "modern");

    let (structured, extended) = (b.extract(cpuid(7), 1), b.extract(cpuid(0x8000_0001), 2));
    let saved = b.extract(b.assembly("xgetbv", "={ax},={dx},{cx}", &[word(0)]), 0);
    let (mut found, mut has_level) = (b.int(8, OLDER), b.int(1, 1));
    for level in Level::ALL {
        let needs = needs(level);
        let tests = vec![
            has_level,
            has_all(basic, needs.basic),
            has_all(structured, needs.structured),
            has_all(extended, needs.extended),
            has_all(saved, needs.saved),
        ];
        has_level = join(b, true, tests);
        found = b.select(has_level, b.int(8, level as i128), found);
    }
    let modern = b.current();
    b.jump(done);
    b.enter(done);
    b.phi(&[(b.int(8, OLDER), before), (found, modern)]).as_basic_value()
}
