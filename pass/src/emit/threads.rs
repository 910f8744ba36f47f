//! Loops that threads share, on the OpenMP runtime.
//!
//! The loop's range is cut into a few *tasks* for each thread. Threads take tasks until none is left,
//! so a team of any size runs them all, and a slow core takes fewer. Where work is uneven, the
//! heavy end goes first. Each thread has its own scratch memory.
//!
//! `GOMP_parallel` is the entry point that both GCC's and LLVM's runtime have.

use inkwell::values::{FunctionValue, InstructionOpcode as Op};
use inkwell::{AtomicOrdering, AtomicRMWBinOp, IntPredicate};
use itertools::{Itertools, chain};

use super::arithmetic::Arithmetic;
use super::code::{Emitter, Inputs};
use super::{keeping_errno, outline};
use crate::host::{Builder, Ty, Val};
use crate::ir::Type;
use crate::math::Extreme;
use crate::schedule::plan::{Base, Register, Shared};
use crate::target::Architecture;

/// The team shares an array of 8-byte slots: these four, four that describe the tasks, and the body's inputs.
const NEXT_TASK: usize = 0;
const NEXT_THREAD: usize = 1;
const DOMAIN_ERROR: usize = 2;
const FLOAT_MODE: usize = 3;
const READ_ONLY: usize = 4;

const MAX_TASKS_PER_THREAD: i128 = 8;

/// How many threads a parallel region would have.
pub fn available<'ctx>(b: &Builder<'_, 'ctx>) -> Val<'ctx> {
    let count = keeping_errno(b, || b.call_library("omp_get_max_threads", Some(Type::Int(32)), 0, &[]));
    b.cast(Op::ZExt, count.expect("it returns a number"), Type::Int(64))
}

fn slot<'ctx>(b: &Builder<'_, 'ctx>, slots: Val<'ctx>, index: usize) -> Val<'ctx> {
    b.offset(slots, b.int(64, 8 * index as i128))
}

/// Where the slot of each of these values is, and then where the last ends. A wide value takes several.
fn places<'ctx>(b: &Builder<'_, 'ctx>, types: impl Iterator<Item = Ty<'ctx>>) -> Vec<usize> {
    let ends = types.scan(0, |end, ty| {
        *end += b.source.size_of(ty).div_ceil(8);
        Some(*end)
    });
    chain([0], ends).collect()
}

impl<'ctx> Emitter<'_, 'ctx> {
    pub fn shared(&mut self, this: &Shared) {
        let b = self.builder;
        let (low, high) = (self.poly(&this.low), self.poly(&this.high));
        let (pays, threads) = (self.cond(&this.pays), self.threads.expect("the plan has threads"));
        let round = b.binary(Op::Mul, threads, b.int(64, this.least_task));
        let rounds = b.binary(Op::Add, b.binary(Op::UDiv, b.binary(Op::Sub, high, low), round), b.int(64, 1));
        let limits = [
            ("llvm.umin", MAX_TASKS_PER_THREAD),
            ("llvm.umax", if this.heavy_end.is_some() { 2 } else { 1 }),
        ];
        let rounds = limits.into_iter().fold(rounds, |rounds, (name, limit)| {
            b.intrinsic(name, &[rounds.get_type()], &[rounds, b.int(64, limit)])
        });
        let is_shared = b.binary(Op::And, pays, b.compare(IntPredicate::UGT, threads, b.int(64, 1)));
        let tasks = b.select(is_shared, b.binary(Op::Mul, threads, rounds), b.int(64, 1));
        // The length of a run, rounded up to the grain. It means nothing if the range is empty.
        let runs = b.binary(Op::Mul, tasks, b.int(64, this.grain));
        let grains = b.binary(Op::Add, b.binary(Op::UDiv, b.binary(Op::Sub, high, low), runs), b.int(64, 1));
        let length = b.binary(Op::Mul, grains, b.int(64, this.grain));

        let inputs = self.captures();
        let entry = self.entry(this, self.body(this, &inputs), &inputs);
        let values = chain![[b.int(64, 0); READ_ONLY], [tasks, low, high, length], inputs].collect_vec();
        let places = places(b, values.iter().map(Val::get_type));
        let slots = b.stack_slot(8 * places[values.len()] as u64, "team");
        values.iter().zip(places).for_each(|(&value, place)| b.store(value, slot(b, slots, place), 8));

        self.save_float_mode(b, slot(b, slots, FLOAT_MODE));
        let [team, alone, done] = ["team", "alone", "joined"].map(|name| b.block(name));
        b.require(b.compare(IntPredicate::SLE, low, high), done, "share");
        b.branch(is_shared, team, alone);
        b.enter(team);
        let arguments = [
            entry.as_global_value().as_pointer_value().into(),
            slots,
            b.cast(Op::Trunc, threads, Type::Int(32)),
            b.int(32, 0),
        ];
        keeping_errno(b, || b.call_library("GOMP_parallel", None, arguments.len(), &arguments));
        b.jump(done);
        b.enter(alone);
        b.call(entry, &[slots]);
        b.jump(done);
        b.enter(done);

        let errors = b.load(b.ty(Type::Int(64)), slot(b, slots, DOMAIN_ERROR), 8);
        self.note_domain_error(b.compare(IntPredicate::NE, errors, b.int(64, 0)));
    }

    /// The rounding mode and the treatment of denormals, which each thread has for itself.
    fn save_float_mode(&self, b: &Builder<'_, 'ctx>, address: Val<'ctx>) {
        match self.float_unit() {
            Architecture::X86_64 => _ = b.call(b.declare_intrinsic("llvm.x86.sse.stmxcsr", &[]), &[address]),
            Architecture::AArch64 => b.store(b.intrinsic("llvm.aarch64.get.fpcr", &[], &[]), address, 8),
            Architecture::Other => {}
        }
    }

    fn load_float_mode(&self, b: &Builder<'_, 'ctx>, address: Val<'ctx>) {
        let (intrinsic, argument) = match self.float_unit() {
            Architecture::X86_64 => ("llvm.x86.sse.ldmxcsr", address),
            Architecture::AArch64 => ("llvm.aarch64.set.fpcr", b.load(b.ty(Type::Int(64)), address, 8)),
            Architecture::Other => return,
        };
        b.call(b.declare_intrinsic(intrinsic, &[]), &[argument]);
    }

    /// The mode belongs to the vector registers, which a function may be barred from.
    fn float_unit(&self) -> Architecture {
        if self.nest.target.vector_bytes > 0 { self.nest.target.architecture } else { Architecture::Other }
    }

    /// All that the body may read, with the arrays and buffers first.
    fn captures(&self) -> Vec<Val<'ctx>> {
        let Inputs { bases, params, outside } = &self.inputs;
        let counters = self.counters.iter().map(|(_, value)| value);
        chain![bases.values(), params.values(), outside.values(), counters, self.registers.values().flatten()]
            .copied()
            .collect()
    }

    /// `body(captures.., thread, first, last)`, which tells whether a square root had a negative operand.
    fn body(&self, this: &Shared, captures: &[Val<'ctx>]) -> FunctionValue<'ctx> {
        let parameters =
            chain(captures.iter().map(Val::get_type), [self.builder.ty(Type::Int(64)); 3]).collect_vec();
        let function = outline::function(
            self.nest,
            ".run",
            Some(self.builder.ty(Type::Int(1))),
            &parameters,
            self.inputs.bases.len(),
        );
        let b = &Builder::new(self.nest.source, function, "entry");
        b.locate(self.nest.anchor);
        let received = &mut function.get_param_iter();
        let inputs = Inputs {
            bases: self.inputs.bases.keys().copied().zip(&mut *received).collect(),
            params: self.inputs.params.keys().copied().zip(&mut *received).collect(),
            outside: self.inputs.outside.keys().copied().zip(&mut *received).collect(),
        };
        let mut inner = Emitter::new(self.nest, b, self.scop, self.plan, inputs);
        inner.counters = self.counters.iter().map(|&(counter, _)| counter).zip(&mut *received).collect();
        inner.registers = self.registers.clone();
        inner
            .registers
            .values_mut()
            .flatten()
            .zip(&mut *received)
            .for_each(|(register, value)| *register = value);
        let thread = received.next().expect("the thread is a parameter");
        inner.counters.extend([this.first, this.last].into_iter().zip(received));
        for (buffer, scratch) in self.plan.buffers.iter().filter(|(_, scratch)| scratch.is_private) {
            let own = b.offset(
                inner.inputs.bases[&Base::Buffer(buffer)],
                b.binary(Op::Mul, thread, inner.size_of(scratch)),
            );
            inner.inputs.bases.insert(Base::Buffer(buffer), own);
        }
        inner.code(&this.body);
        b.ret(Some(inner.registers[&Register::DomainError][0]));
        assert!(b.finish(), "the verifier rejects a thread's body");
        function
    }

    /// What each thread of the team runs.
    fn entry(&self, this: &Shared, body: FunctionValue<'ctx>, captures: &[Val<'ctx>]) -> FunctionValue<'ctx> {
        let function = outline::function(self.nest, ".thread", None, &[self.builder.ty(Type::Pointer)], 0);
        let b = &Builder::new(self.nest.source, function, "entry");
        b.locate(self.nest.anchor);
        let slots = function.get_first_param().expect("it has one parameter");
        let types = chain([b.ty(Type::Int(64)); 4], captures.iter().map(Val::get_type));
        let load = |(ty, place)| b.load(ty, slot(b, slots, READ_ONLY + place), 8);
        let values = types.clone().zip(places(b, types)).map(load).collect_vec();
        let (&[tasks, low, high, length], inputs) =
            values.split_first_chunk().expect("four slots describe the tasks");
        let update = |op, index, value: Val<'ctx>| -> Val<'ctx> {
            let (address, value) = (slot(b, slots, index).into_pointer_value(), value.into_int_value());
            b.inner
                .build_atomicrmw(op, address, value, AtomicOrdering::Monotonic)
                .expect("the builder is in a block")
                .into()
        };

        let (next, done) = (b.block("next"), b.block("done"));
        let own_mode = b.stack_slot(8, "mode");
        self.save_float_mode(b, own_mode);
        self.load_float_mode(b, slot(b, slots, FLOAT_MODE));
        let thread = update(AtomicRMWBinOp::Add, NEXT_THREAD, b.int(64, 1));
        b.jump(next);
        b.enter(next);
        let task = update(AtomicRMWBinOp::Add, NEXT_TASK, b.int(64, 1));
        b.require(b.compare(IntPredicate::ULT, task, tasks), done, "task");
        let run = match this.heavy_end {
            Some(Extreme::Greatest) => b.binary(Op::Sub, tasks, b.binary(Op::Add, task, b.int(64, 1))),
            _ => task,
        };
        let (first, finished) = (b.binary(Op::Add, low, b.binary(Op::Mul, run, length)), b.block("finished"));
        b.require(b.compare(IntPredicate::SLE, first, high), finished, "run");
        let end = b.binary(Op::Add, first, b.binary(Op::Sub, length, b.int(64, 1)));
        let last = b.intrinsic("llvm.smin", &[end.get_type()], &[end, high]);
        let has_error =
            b.call(body, &[inputs, &[thread, first, last]].concat()).expect("the body has a result");
        update(AtomicRMWBinOp::Or, DOMAIN_ERROR, b.cast(Op::ZExt, has_error, Type::Int(64)));
        b.jump(finished);
        b.enter(finished);
        b.jump(next);
        b.mark_loop(&[("llvm.loop.unroll.disable", None)]);
        b.enter(done);
        self.load_float_mode(b, own_mode);
        b.ret(None);
        assert!(b.finish(), "the verifier rejects a thread's entry");
        function
    }
}
