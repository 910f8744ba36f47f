//! Scratch memory for one call of a fast path: on the stack if it is small, and else on the heap.

use inkwell::IntPredicate;
use inkwell::attributes::AttributeLoc;
use inkwell::values::InstructionOpcode as Op;
use itertools::Itertools;

use super::arithmetic::{Arithmetic, join};
use super::code::Emitter;
use super::keeping_errno;
use crate::host::{Builder, Val};
use crate::ir::Type;
use crate::schedule::plan::{Base, Scratch};
use crate::target::CACHE_LINE;

/// Up to this much goes on the stack even where there is a heap.
const STACK_BYTES: u64 = 32 << 10;

impl<'ctx> Emitter<'_, 'ctx> {
    /// The bytes of one copy of a buffer, in whole cache lines.
    pub fn size_of(&mut self, buffer: &Scratch) -> Val<'ctx> {
        round_up(self.builder, self.poly(&buffer.bytes))
    }

    /// Gives the buffers their addresses. Returns what is to be freed, which may be null.
    pub fn allocate(&mut self, give_up: impl FnOnce()) -> Option<Val<'ctx>> {
        let (b, plan) = (self.builder, self.plan);
        let size = |buffer: &Scratch| match self.threads.filter(|_| buffer.is_private) {
            Some(threads) => b.binary(Op::Mul, self.size_of(buffer), threads),
            None => self.size_of(buffer),
        };
        let sizes = plan.buffers.values().map(size).collect_vec();
        let total = sizes.iter().copied().reduce(|x, y| b.binary(Op::Add, x, y))?;
        let total = b.binary(Op::Add, total, b.int(64, CACHE_LINE));

        let known = total.into_int_value().get_zero_extended_constant();
        let (memory, heap) = match known.filter(|&bytes| bytes <= STACK_BYTES || !plan.may_allocate) {
            Some(bytes) => (b.stack_slot(bytes, "scratch"), None),
            None => {
                let (stack, before, ready) =
                    (b.stack_slot(STACK_BYTES, "scratch"), b.current(), b.block("ready"));
                b.require(b.compare(IntPredicate::UGT, total, b.int(64, STACK_BYTES.into())), ready, "large");
                let (heap, after) = (malloc(b, total, give_up), b.current());
                b.jump(ready);
                b.enter(ready);
                let [memory, heap] = [stack, heap.get_type().const_zero()]
                    .map(|small| b.phi(&[(small, before), (heap, after)]).as_basic_value());
                (memory, Some(heap))
            }
        };
        let address = b.cast(Op::PtrToInt, memory, Type::Int(64));
        let mut next = b.offset(memory, b.binary(Op::Sub, round_up(b, address), address));
        for (buffer, size) in plan.buffers.keys().zip(sizes) {
            self.inputs.bases.insert(Base::Buffer(buffer), next);
            next = b.offset(next, size);
        }
        heap
    }
}

pub fn free<'ctx>(b: &Builder<'_, 'ctx>, heap: Val<'ctx>) {
    let done = b.block("freed");
    b.require(b.compare(IntPredicate::NE, heap, heap.get_type().const_zero()), done, "free");
    keeping_errno(b, || b.call_library("free", None, 1, &[heap]));
    b.jump(done);
    b.enter(done);
}

fn round_up<'ctx>(b: &Builder<'_, 'ctx>, value: Val<'ctx>) -> Val<'ctx> {
    b.binary(Op::And, b.binary(Op::Add, value, b.int(64, CACHE_LINE - 1)), b.int(64, -CACHE_LINE))
}

fn malloc<'ctx>(b: &Builder<'_, 'ctx>, bytes: Val<'ctx>, give_up: impl FnOnce()) -> Val<'ctx> {
    // A program without the C library, such as Rust's `no_std` can be, has no heap either.
    let (size, pointer, failed) = (Type::Int(64), Type::Pointer, b.block("no.scratch"));
    let functions = [
        ("malloc", Some(pointer), &[size][..]),
        ("free", None, &[pointer]),
        ("__errno_location", Some(pointer), &[]),
    ];
    let are_linked = functions.map(|(name, result, parameters)| b.is_linked(name, result, parameters));
    b.require(join(b, true, are_linked.into()), failed, "has.heap");
    let memory = keeping_errno(b, || {
        let memory =
            b.call_library("malloc", Some(Type::Pointer), 1, &[bytes]).expect("it returns a pointer");
        b.annotate_call(AttributeLoc::Return, "noalias", 0);
        memory
    });
    let allocated = b.block("allocated");
    b.branch(b.compare(IntPredicate::EQ, memory, memory.get_type().const_zero()), failed, allocated);
    b.enter(failed);
    give_up();
    b.enter(allocated);
    memory
}
