//! The options `trace` and `stats`: a program that tells which path it takes.

use inkwell::module::Linkage;
use inkwell::{AtomicOrdering, AtomicRMWBinOp, IntPredicate};

use super::{Nest, Verdict};
use crate::host::{Builder, Val};
use crate::ir::Type;
use crate::model::Kind;
use crate::target::Level;

/// The verdicts that `stats` lists by name if they have occurred.
const DETAILS: [Verdict; 8] = [
    Verdict::Failed(Kind::Work),
    Verdict::Failed(Kind::Bounds),
    Verdict::Failed(Kind::Wrap),
    Verdict::Failed(Kind::Shape),
    Verdict::Failed(Kind::Overlap),
    Verdict::NoScratch,
    Verdict::Fast(Some(Level::V3)),
    Verdict::Fast(Some(Level::V4)),
];

/// The counters are those of [`DETAILS`], and then these.
const FAST: usize = DETAILS.len();
const FALLBACK: usize = FAST + 1;
const TOTAL: usize = FAST + 2;

pub struct Reporter<'a, 'ctx> {
    nest: &'a Nest<'a, 'ctx>,
    /// With `stats`, the counters and the function that prints them.
    stats: Option<(Val<'ctx>, Val<'ctx>)>,
}

impl Verdict {
    fn name(self) -> String {
        match self {
            Verdict::Fast(None) => "fast".into(),
            Verdict::Fast(Some(level)) => level.to_string(),
            Verdict::Failed(kind) => kind.to_string(),
            Verdict::NoScratch => "scratch".into(),
        }
    }
}

impl<'a, 'ctx> Reporter<'a, 'ctx> {
    pub fn new(nest: &'a Nest<'a, 'ctx>) -> Self {
        let mut reporter = Self { nest, stats: None };
        if nest.options.stats {
            let ty = nest.source.context().i64_type().array_type(TOTAL as u32 + 1);
            let global = nest.source.module().add_global(ty, None, "polyguard.counters");
            global.set_linkage(Linkage::Private);
            global.set_initializer(&ty.const_zero());
            global.set_alignment(8);
            let counters = global.as_pointer_value().into();
            reporter.stats = Some((counters, reporter.printer(counters)));
        }
        reporter
    }

    /// Emits whatever tells of `verdict`.
    pub fn record(&self, b: &Builder<'_, 'ctx>, verdict: Verdict) {
        if self.nest.options.trace {
            let text = match verdict {
                Verdict::Fast(None) => verdict.name(),
                Verdict::Fast(Some(_)) => format!("fast ({})", verdict.name()),
                _ => format!("fallback ({})", verdict.name()),
            };
            print(b, "%s: %s\n", &[string(b, &self.label()), string(b, &text)]);
        }
        let Some((counters, printer)) = self.stats else { return };
        let count = |index: usize| {
            let (counter, one) =
                (counter(b, counters, index).into_pointer_value(), b.int(64, 1).into_int_value());
            b.inner
                .build_atomicrmw(AtomicRMWBinOp::Add, counter, one, AtomicOrdering::Monotonic)
                .expect("a counter is a word")
        };
        let path = if let Verdict::Fast(_) = verdict { FAST } else { FALLBACK };
        for index in DETAILS.iter().position(|&detail| detail == verdict).into_iter().chain([path]) {
            count(index);
        }
        // The first decision registers the printer.
        let done = b.block("polyguard.counted");
        b.require(b.compare(IntPredicate::EQ, count(TOTAL).into(), b.int(64, 0)), done, "polyguard.first");
        b.call_library("atexit", Some(Type::Int(32)), 1, &[printer]);
        b.jump(done);
        b.enter(done);
    }

    fn label(&self) -> String {
        format!(
            "polyguard: {} nest {}",
            polyguard_report::source_name(&self.nest.function.name),
            self.nest.number
        )
    }

    fn printer(&self, counters: Val<'ctx>) -> Val<'ctx> {
        let source = self.nest.source;
        let printer =
            source.add_helper(".stats", source.context().void_type().fn_type(&[], false), self.nest.target);
        let b = &Builder::new(source, printer, "entry");
        b.locate(self.nest.anchor);
        let read = |index| b.load(b.ty(Type::Int(64)), counter(b, counters, index), 8);
        print(b, "%s: fast=%llu fallback=%llu", &[string(b, &self.label()), read(FAST), read(FALLBACK)]);
        for (index, detail) in DETAILS.into_iter().enumerate() {
            let (count, next) = (read(index), b.block("next"));
            b.require(b.compare(IntPredicate::NE, count, b.int(64, 0)), next, "occurred");
            print(b, " %s=%llu", &[string(b, &detail.name()), count]);
            b.jump(next);
            b.enter(next);
        }
        print(b, "%s", &[string(b, "\n")]);
        b.ret(None);
        printer.as_global_value().as_pointer_value().into()
    }
}

fn counter<'ctx>(b: &Builder<'_, 'ctx>, counters: Val<'ctx>, index: usize) -> Val<'ctx> {
    b.offset(counters, b.int(64, 8 * index as i128))
}

fn string<'ctx>(b: &Builder<'_, 'ctx>, text: &str) -> Val<'ctx> {
    b.inner
        .build_global_string_ptr(text, "polyguard.text")
        .expect("the builder is in a block")
        .as_pointer_value()
        .into()
}

/// Prints to standard error, without a buffer. A function's name is an argument and never a format.
fn print<'ctx>(b: &Builder<'_, 'ctx>, format: &str, arguments: &[Val<'ctx>]) {
    let arguments = [&[b.int(32, 2), string(b, format)], arguments].concat();
    super::keeping_errno(b, || b.call_library("dprintf", Some(Type::Int(32)), 2, &arguments));
}
