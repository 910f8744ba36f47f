//! The campaigns, and the tally of failures that they share. Each returns whether the pass came through.

pub mod csmith;
pub mod hostile;
pub mod nests;
pub mod stress;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Instant;

use crate::failure::{self, Failure};
use crate::remarks::{self, Remark};

#[derive(clap::Args)]
pub struct Seeds {
    /// How many programs to try
    count: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Where failures are saved
    #[arg(long, default_value = "target/fuzz")]
    out: PathBuf,
}

impl Seeds {
    fn range(&self) -> Range<u64> {
        self.seed..self.seed + self.count
    }
}

/// What became of one program.
#[derive(Default)]
struct Outcome {
    remarks: Vec<Remark>,
    failure: Option<Failure>,
    /// Whether the failure shows without the plugin too.
    not_ours: bool,
}

impl Outcome {
    /// The failure, if it is the pass's.
    fn fault(&self) -> Option<&Failure> {
        self.failure.as_ref().filter(|_| !self.not_ours)
    }

    fn announce(&self, seed: u64) {
        if let Some(failure) = &self.failure {
            println!(
                "seed {seed}: {}{failure}",
                if self.not_ours { "also without the plugin: " } else { "" }
            );
        }
    }

    fn has(&self, kind: remarks::Kind) -> bool {
        self.remarks.iter().any(|remark| remark.kind == kind)
    }
}

fn row(label: &str, value: impl ToString) {
    println!("{label:<34}{}", value.to_string());
}

/// Prints the rows that every summary ends with. Returns whether no failure is the pass's.
fn summarise<'a>(outcomes: impl Iterator<Item = &'a Outcome> + Clone, started: Instant) -> bool {
    let remarks = outcomes.clone().flat_map(|outcome| &outcome.remarks);
    row("nests rewritten", remarks.clone().filter(|remark| remark.is_rewrite()).count());
    row("nests rescheduled", remarks.filter(|remark| remark.kind == remarks::Kind::Rescheduled).count());

    let mut faults = BTreeMap::<failure::Kind, usize>::new();
    for failure in outcomes.clone().filter_map(Outcome::fault) {
        *faults.entry(failure.kind).or_default() += 1;
    }
    row("failures", faults.values().sum::<usize>());
    faults.iter().for_each(|(kind, count)| row(&format!("  {kind}"), count));
    row("failures without the plugin too", outcomes.filter(|outcome| outcome.not_ours).count());
    row("seconds", started.elapsed().as_secs());
    faults.is_empty()
}
