//! A plan's loops and branches, directly in SSA form.
//!
//! No clean-up runs between this pass and LLVM's vectoriser. So registers become phis here, loops
//! are rotated, and a polynomial is computed once for all the code that it dominates.

use std::collections::BTreeMap;

use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::values::InstructionOpcode as Op;
use itertools::Itertools;

use super::Nest;
use super::arithmetic::{self, Arithmetic};
use crate::host::{Builder, Val};
use crate::ir::Value;
use crate::math::{Atom, Counter, Param, Poly};
use crate::model::{Effect, Node, Scop};
use crate::schedule::plan::{Base, Code, For, Operand, Plan, Register};

/// What the fast path gets from its caller.
pub struct Inputs<'ctx> {
    pub bases: BTreeMap<Base, Val<'ctx>>,
    pub params: BTreeMap<Param, Val<'ctx>>,
    pub outside: BTreeMap<Value, Val<'ctx>>,
}

/// The values of each register, one for each vector of its tile.
type Registers<'ctx> = BTreeMap<Register, Vec<Val<'ctx>>>;

pub struct Emitter<'a, 'ctx> {
    pub nest: &'a Nest<'a, 'ctx>,
    pub builder: &'a Builder<'a, 'ctx>,
    pub inputs: Inputs<'ctx>,
    pub registers: Registers<'ctx>,
    pub scop: &'a Scop,
    pub plan: &'a Plan,
    /// How many threads there may be, if the plan has any.
    pub threads: Option<Val<'ctx>>,
    /// The loops around the current block, outermost first.
    pub counters: Vec<(Counter, Val<'ctx>)>,
    /// The polynomials that are computed in blocks that dominate the current one.
    computed: BTreeMap<Poly, Val<'ctx>>,
}

impl<'a, 'ctx> Emitter<'a, 'ctx> {
    pub fn new(
        nest: &'a Nest<'a, 'ctx>,
        builder: &'a Builder<'a, 'ctx>,
        scop: &'a Scop,
        plan: &'a Plan,
        inputs: Inputs<'ctx>,
    ) -> Self {
        let unset = |(scalar, data): (_, &crate::model::ScalarData)| {
            (Register::Scalar(scalar), vec![builder.poison(builder.ty(data.ty))])
        };
        let registers = scop
            .scalars
            .iter()
            .map(unset)
            .chain([(Register::DomainError, vec![builder.int(1, 0)])])
            .collect();
        Self {
            nest,
            builder,
            inputs,
            registers,
            scop,
            plan,
            threads: None,
            counters: Vec::new(),
            computed: BTreeMap::new(),
        }
    }

    /// Emits the plan's body, and returns its results.
    pub fn run(&mut self) -> Vec<Val<'ctx>> {
        let plan = self.plan;
        self.code(&plan.body);
        let b = self.builder;
        b.locate(self.nest.anchor);
        // One call of the library's own square root sets `errno` as all of them would have.
        if let Some(root) =
            self.scop.statements.values().find(|statement| statement.effect == Some(Effect::DomainError))
        {
            let done = b.block("done");
            b.require(self.registers[&Register::DomainError][0], done, "domain.error");
            b.copy(
                root.origin,
                &[b.ty(self.nest.function[root.origin].ty).into_float_type().const_float(-1.0).into()],
            );
            b.jump(done);
            b.enter(done);
        }
        plan.results.iter().map(|&(scalar, _)| self.registers[&Register::Scalar(scalar)][0]).collect()
    }

    pub fn note_domain_error(&mut self, has_happened: Val<'ctx>) {
        let any = self.builder.binary(Op::Or, self.registers[&Register::DomainError][0], has_happened);
        self.registers.insert(Register::DomainError, vec![any]);
    }

    pub fn code(&mut self, code: &Code) {
        match code {
            Code::Sequence(parts) => parts.iter().for_each(|part| self.code(part)),
            Code::For(this) => self.for_loop(this),
            Code::Shared(this) => self.shared(this),
            Code::If(cond, then, otherwise) => {
                let cond = self.cond(cond);
                self.branch(cond, then, otherwise);
            }
            Code::When(scalar, truth, body) => {
                let (then, otherwise) =
                    if *truth { (&**body, &Code::NOTHING) } else { (&Code::NOTHING, &**body) };
                self.branch(self.registers[&Register::Scalar(*scalar)][0], then, otherwise);
            }
            Code::Assign(assign) => {
                self.builder.locate(self.nest.source.anchor([self.scop.statements[assign.statement].origin]));
                self.assign(assign);
            }
            Code::Prefetch(access, tile) => self.prefetch(access, tile),
        }
    }

    /// Runs `emit` for code that does not dominate what follows. Returns where it ends, and the
    /// registers there. Registers that it introduces end with it.
    fn side_path(&mut self, emit: impl FnOnce(&mut Self)) -> (BasicBlock<'ctx>, Registers<'ctx>) {
        let (computed, registers) = (self.computed.clone(), self.registers.clone());
        emit(self);
        self.computed = computed;
        (self.builder.current(), std::mem::replace(&mut self.registers, registers))
    }

    /// Joins two paths in the current block.
    fn merge(&mut self, paths: [(BasicBlock<'ctx>, Registers<'ctx>); 2]) {
        for (register, values) in &mut self.registers {
            for (index, value) in values.iter_mut().enumerate() {
                let incoming =
                    paths.each_ref().map(|(block, registers)| (registers[register][index], *block));
                *value = if incoming[0].0 == incoming[1].0 {
                    incoming[0].0
                } else {
                    self.builder.phi(&incoming).as_basic_value()
                };
            }
        }
    }

    fn branch(&mut self, cond: Val<'ctx>, then: &Code, otherwise: &Code) {
        let b = self.builder;
        let (starts, join) = ([b.block("then"), b.block("else")], b.block("join"));
        b.branch(cond, starts[0], starts[1]);
        let paths = [(starts[0], then), (starts[1], otherwise)].map(|(start, code)| {
            self.side_path(|this| {
                b.enter(start);
                this.code(code);
                b.jump(join);
            })
        });
        b.enter(join);
        self.merge(paths);
    }

    fn for_loop(&mut self, this: &For) {
        let b = self.builder;
        let (low, high) = (self.poly(&this.low), self.poly(&this.high));
        let skipped = (b.current(), self.registers.clone());
        let (body, after) = (b.block("loop"), b.block("after"));
        b.require(b.compare(IntPredicate::SLE, low, high), after, "preheader");
        let ran = self.side_path(|emitter| {
            let preheader = b.current();
            b.jump(body);
            b.enter(body);
            let counter = b.phi(&[(low, preheader)]);
            let written = this
                .body
                .assignments()
                .filter_map(|a| if let Operand::Register(r) = a.target { Some(r) } else { None });
            let mut carried = Vec::new();
            for register in written.chain([Register::DomainError]).unique() {
                for (index, value) in emitter.registers.get_mut(&register).into_iter().flatten().enumerate() {
                    let phi = b.phi(&[(*value, preheader)]);
                    *value = phi.as_basic_value();
                    carried.push((phi, register, index));
                }
            }
            emitter.counters.push((this.counter, counter.as_basic_value()));
            emitter.code(&this.body);
            emitter.counters.pop();

            let step = b.int(64, this.step).into_int_value();
            let next = b
                .inner
                .build_int_nsw_add(counter.as_basic_value().into_int_value(), step, "")
                .expect("the builder is in a block");
            counter.add_incoming(&[(&next, b.current())]);
            for (phi, register, index) in carried {
                phi.add_incoming(&[(&emitter.registers[&register][index], b.current())]);
            }
            let exit = b.block("exit");
            b.branch(b.compare(IntPredicate::SLE, next.into(), high), body, exit);
            let Nest { function, target, .. } = emitter.nest;
            let mut nodes = this.body.assignments().flat_map(|assign| assign.value.nodes());
            let is_fused = |node: &Node<Operand>| matches!(node, Node::Op(op, _) if function.is_fused(*op));
            b.mark_loop(&match this.unroll {
                None if target.architecture.splits_fused_sums() && nodes.any(is_fused) => {
                    vec![("llvm.loop.isvectorized", Some(1))]
                }
                None => vec![],
                Some(1) => vec![("llvm.loop.isvectorized", Some(1)), ("llvm.loop.unroll.disable", None)],
                count => vec![("llvm.loop.isvectorized", Some(1)), ("llvm.loop.unroll.count", count)],
            });
            b.enter(exit);
            b.jump(after);
        });
        b.enter(after);
        self.merge([skipped, ran]);
    }

    /// The depth of the innermost loop that an atom changes in.
    fn depth(&self, atom: &Atom) -> Option<usize> {
        self.counters.iter().rposition(|&(counter, _)| Poly::from(atom.clone()).mentions(counter))
    }
}

impl<'ctx> Arithmetic<'ctx> for Emitter<'_, 'ctx> {
    fn builder(&self) -> &Builder<'_, 'ctx> {
        self.builder
    }

    fn variable(&mut self, atom: &Atom) -> Val<'ctx> {
        match atom {
            Atom::Param(param) => self.inputs.params[param],
            _ => {
                self.counters
                    .iter()
                    .rfind(|&&(counter, _)| *atom == Atom::Counter(counter))
                    .expect("a counter is used in its loop")
                    .1
            }
        }
    }

    /// Adds the term of the innermost loop last, so that LLVM can hoist the rest.
    fn poly(&mut self, poly: &Poly) -> Val<'ctx> {
        if let Some(&known) = self.computed.get(poly) {
            return known;
        }
        let b = self.builder;
        let value = match poly.varying_atoms().max_by_key(|atom| self.depth(atom)) {
            Some(atom) => {
                let (factor, rest) =
                    (poly.factor_of(atom), poly.filter(|monomial| monomial.varying.as_ref() != Some(atom)));
                let mut term = self.atom(atom);
                if factor.as_constant() != Some(1) {
                    term = b.binary(Op::Mul, term, self.poly(&factor));
                }
                if rest.is_zero() { term } else { b.binary(Op::Add, self.poly(&rest), term) }
            }
            None => arithmetic::wrapping(b, poly, |atom| self.atom(atom)),
        };
        self.computed.insert(poly.clone(), value);
        value
    }
}
