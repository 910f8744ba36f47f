//! Prints measurements as Markdown tables. A table with nothing to show is left out.

mod table;

use clap::ValueEnum;
use itertools::{Itertools, chain};

use crate::results::{Measurement, Run, Subject, geometric_mean, is_too_slow};
use crate::variant::Variant;
use table::{Table, duration, percent, ratio};

pub fn print(results: &[Measurement]) {
    let subjects = results.iter().flat_map(Measurement::subjects).collect_vec();
    run_times(&subjects);
    speeds(&subjects);
    against_plain(&subjects);
    limits(&subjects);
    compile_times(&subjects);
    compile_summary(&subjects);
    faults(results);
}

/// The subjects of each suite and language.
fn groups<'a>(subjects: &[Subject<'a>]) -> Vec<(String, Vec<Subject<'a>>)> {
    let members =
        |name| subjects.iter().copied().filter(|subject| subject.group().as_ref() == Some(&name)).collect();
    subjects
        .iter()
        .filter_map(|subject| subject.group())
        .unique()
        .map(|name| (name.clone(), members(name)))
        .collect()
}

fn run_times(subjects: &[Subject]) {
    let variants = Variant::value_variants();
    let mut table = Table::new("Least run time", ["kernel", "shape"], variants);
    for subject in subjects {
        for run in &subject.measurement.runs {
            let times = variants.iter().map(|&variant| subject.time(run, variant).map(duration));
            table.row([subject.name(), run.shape.to_string()], times);
        }
    }
    table.print();
}

fn speeds(subjects: &[Subject]) {
    type Column = (&'static str, fn(Subject) -> Option<f64>, fn(f64) -> String);
    let columns: [Column; 6] = [
        ("over plain", |subject| subject.speed_over(Variant::Plain), ratio),
        ("over unchecked", |subject| subject.speed_over(Variant::Unchecked), ratio),
        ("over the faster Polly", |subject| subject.speed_over_polly(), ratio),
        ("share of OpenBLAS", |subject| subject.speed_over(Variant::Openblas), percent),
        ("gain from threads", |subject| subject.speed_over(Variant::Threads).map(f64::recip), ratio),
        ("share kept if portable", |subject| subject.speed_over(Variant::Portable).map(f64::recip), percent),
    ];
    let headings = columns.map(|(heading, ..)| heading);

    let mut table = Table::new("Speed of polyguard at the large shapes", ["kernel"], headings);
    for &subject in subjects {
        table.row([subject.name()], columns.map(|(_, value, format)| value(subject).map(format)));
    }
    table.print();

    let mut table = Table::new("Geometric mean of those speeds (number of kernels)", ["suite"], headings);
    for (name, group) in groups(subjects) {
        let means = columns.map(|(_, value, format)| {
            let values = group.iter().copied().filter_map(value).collect_vec();
            Some(format!("{} ({})", format(geometric_mean(values.iter().copied())?), values.len()))
        });
        table.row([name], means);
    }
    table.print();
}

fn against_plain(subjects: &[Subject]) {
    let title = "Worst time of polyguard over plain; it may lose 5%, or 5 ns below 100 ns";
    let mut table = Table::new(title, ["kernel", "shape"], ["plain", "polyguard", "ratio", "verdict"]);
    for subject in subjects {
        let times =
            |run| Some((run, subject.time(run, Variant::Polyguard)?, subject.time(run, Variant::Plain)?));
        // A shape that breaks the rule outranks a short call with a higher ratio that does not.
        let badness = |&(_, time, plain): &(&Run, f64, f64)| (is_too_slow(time, plain), time / plain);
        let runs = subject.measurement.runs.iter().filter_map(times);
        if let Some((run, time, plain)) = runs.reduce(|a, b| if badness(&b) > badness(&a) { b } else { a }) {
            let verdict = is_too_slow(time, plain).then(|| "**slower**".into());
            let figures = [duration(plain), duration(time), ratio(time / plain)].map(Some);
            table.row([subject.name(), run.shape.to_string()], chain(figures, [verdict]));
        }
    }
    table.print();
}

fn limits(subjects: &[Subject]) {
    let headings = ["Gop/s", "limit", "set by", "share"];
    let mut table =
        Table::new("Speed of polyguard as a share of the machine's limit", ["kernel", "shape"], headings);
    for subject in subjects {
        if let Some(run) = subject.large_runs().last()
            && let (Some(limit), Some(time)) = (run.limit, subject.time(run, Variant::Polyguard))
        {
            let least = limit.arithmetic.max(limit.memory);
            let cause = if limit.arithmetic > limit.memory { "arithmetic" } else { "memory" };
            let rate = format!("{:.1}", run.operations as f64 / time / 1e9);
            let cells = [rate, duration(least), cause.into(), percent(least / time)];
            table.row([subject.name(), run.shape.to_string()], cells.map(Some));
        }
    }
    table.print();
}

fn compile_times(subjects: &[Subject]) {
    let variants = Variant::value_variants().iter().filter(|&&variant| variant != Variant::Openblas);
    let mut table = Table::new("CPU time to compile and link", ["kernel"], variants.clone());
    for subject in subjects {
        table.row(
            [subject.name()],
            variants.clone().map(|&variant| subject.compile_time(variant).map(duration)),
        );
    }
    table.print();
}

fn compile_summary(subjects: &[Subject]) {
    let headings = ["over Polly's, geometric mean", "over Polly's, greatest", "longest"];
    let mut table = Table::new("Compile time of polyguard", ["suite"], headings);
    let time = |subject: Subject| subject.compile_time(Variant::Polyguard);
    let over_polly = |subject: Subject| Some(time(subject)? / subject.compile_time(Variant::Polly)?);
    for (name, group) in groups(subjects) {
        let greatest = |value: &dyn Fn(Subject) -> Option<f64>, format: fn(f64) -> String| {
            let values =
                group.iter().filter_map(|&subject| Some((value(subject)?, &subject.measurement.kernel)));
            let (value, kernel) = values.max_by(|a, b| a.0.total_cmp(&b.0))?;
            Some(format!("{} ({kernel})", format(value)))
        };
        let mean = geometric_mean(group.iter().copied().filter_map(over_polly)).map(ratio);
        table.row([name], [mean, greatest(&over_polly, ratio), greatest(&time, duration)]);
    }
    table.print();
}

fn faults(results: &[Measurement]) {
    let mut table = Table::new("Faults", ["kernel", "build"], ["fault", "stand-in"]);
    for result in results {
        for (build, fault) in &result.faults {
            let stand_in = build.variant.is_polly().then(|| Variant::Unchecked.to_string());
            table.row([result.kernel.to_string(), build.to_string()], [Some(fault.clone()), stand_in]);
        }
    }
    table.print();
}
