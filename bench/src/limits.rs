//! Measures the least time in which one core could do a kernel's arithmetic, or move its bytes.

use std::collections::btree_map::{BTreeMap, Entry};
use std::time::Duration;

use anyhow::{Result, anyhow};

use crate::argument::Type;
use crate::compile::Builder;
use crate::data::Data;
use crate::kernel::{Kernel, Problem};
use crate::library::LoadedKernel;
use crate::timing::Stopwatch;
use crate::variant::{Language, Variant};

const PROBE_OPERATIONS: usize = 100_000_000;

/// Two lower bounds on a kernel's time, in seconds.
#[derive(Clone, Copy)]
pub struct Limit {
    pub arithmetic: f64,
    pub memory: f64,
}

/// Runs each probe when it is first needed.
#[derive(Default)]
pub struct Limits {
    /// Operations a second.
    pub peaks: BTreeMap<Type, f64>,
    /// The seconds to read so many bytes. The rate depends on which cache holds them.
    reads: BTreeMap<usize, f64>,
}

impl Limits {
    pub fn of(&mut self, ty: Type, problem: &Problem, builder: &Builder) -> Result<Limit> {
        if let Entry::Vacant(peak) = self.peaks.entry(ty) {
            let probe = Kernel::new("arithmetic", ty, [PROBE_OPERATIONS], [], |t, [operations]| {
                Problem::new(operations, [t.scalar(0.5), t.scalar(1.0)])
            });
            let seconds = time(probe, builder, Duration::from_millis(300))?;
            peak.insert(PROBE_OPERATIONS as f64 / seconds);
        }
        let bytes = problem.least_bytes();
        if let Entry::Vacant(read) = self.reads.entry(bytes) {
            let probe = Kernel::new("bandwidth", Type::I32, [bytes / Type::I32.bytes()], [], |t, [len]| {
                Problem::new(len, [t.input(len).within(0..100)])
            });
            read.insert(time(probe, builder, Duration::from_millis(30))?);
        }
        Ok(Limit { arithmetic: problem.operations as f64 / self.peaks[&ty], memory: self.reads[&bytes] })
    }
}

fn time(mut probe: Kernel, builder: &Builder, budget: Duration) -> Result<f64> {
    probe.stem = "limits";
    let library = builder.build(&probe, Variant::Plain.build(Language::C))?.library;
    let loaded = LoadedKernel::load(&library.map_err(|fault| anyhow!("the probe {probe} {fault}"))?)?;
    let mut stopwatch = Stopwatch::new(Data::new(&probe.signature()));
    let mut contenders = [stopwatch.enter(loaded).0];
    stopwatch.race(&mut contenders, None, budget);
    Ok(contenders[0].least)
}
