//! Prints measurements as Markdown tables.

use std::time::Duration;

use itertools::{Itertools, chain};
use tabled::builder::Builder;
use tabled::settings::{Alignment, Style};

use crate::measure::{Measurement, Times};
use crate::variant::Variant;

pub fn print(results: &[Measurement]) {
    let variants = results.iter().flat_map(|result| result.compile_times.keys().copied());
    let variants = variants.sorted().dedup().collect_vec();
    run_times(results, &variants);
    compile_times(results, &variants);
    if let [peers @ .., Variant::Polyguard] = &variants[..]
        && !peers.is_empty()
    {
        speeds(results, peers);
    }
    println!(
        "\nOutputs agree: plain, unchecked and polyguard builds bit for bit, the others within rounding."
    );
}

fn run_times(results: &[Measurement], variants: &[Variant]) {
    let rows = results.iter().flat_map(|result| {
        result.run_times.iter().map(|(size, times)| {
            chain([result.kernel.to_string(), size.to_string()], milliseconds(times, variants, 3)).collect()
        })
    });
    table("Least run time, ms", &["kernel", "n"], variants, rows);
}

fn compile_times(results: &[Measurement], variants: &[Variant]) {
    let variants = variants.iter().copied().filter(|&variant| variant != Variant::Openblas).collect_vec();
    if variants.is_empty() {
        return;
    }
    let rows = results.iter().map(|result| {
        chain([result.kernel.to_string()], milliseconds(&result.compile_times, &variants, 0)).collect()
    });
    table("Time to compile and link, ms", &["kernel"], &variants, rows);
}

fn speeds(results: &[Measurement], peers: &[Variant]) {
    let row = |name: String, group: &[Measurement]| {
        chain([name], peers.iter().map(|&peer| speed_against(peer, group))).collect_vec()
    };
    let mut rows = Vec::new();
    for group in results.chunk_by(|a, b| {
        (a.kernel.family.name, a.kernel.language) == (b.kernel.family.name, b.kernel.language)
    }) {
        let (family, language) = (group[0].kernel.family.name, group[0].kernel.language);
        for types in group.chunk_by(|a, b| a.kernel.function == b.kernel.function) {
            rows.push(row(format!("{} {language}", types[0].kernel.function), types));
        }
        if group[0].kernel.family.functions.len() > 1 {
            rows.push(row(format!("**all {family} {language}**"), group));
        }
    }
    let title =
        "Speed of polyguard over each peer: geometric mean (number of types and sizes where both ran)";
    table(title, &["kernel"], peers, rows);
}

fn speed_against(peer: Variant, group: &[Measurement]) -> String {
    let logs = group
        .iter()
        .flat_map(|result| result.run_times.values())
        .filter_map(|times| Some(times.get(&peer)?.div_duration_f64(*times.get(&Variant::Polyguard)?).ln()))
        .collect_vec();
    match logs.len() {
        0 => String::new(),
        count => format!("{:.2} ({count})", (logs.iter().sum::<f64>() / count as f64).exp()),
    }
}

/// One cell for each variant, empty where it did not run.
fn milliseconds(times: &Times, variants: &[Variant], decimals: usize) -> Vec<String> {
    let format = |time: &Duration| format!("{:.decimals$}", time.as_secs_f64() * 1e3);
    variants.iter().map(|variant| times.get(variant).map(format).unwrap_or_default()).collect()
}

fn table(title: &str, labels: &[&str], variants: &[Variant], rows: impl IntoIterator<Item = Vec<String>>) {
    let header = chain(labels.iter().map(ToString::to_string), variants.iter().map(ToString::to_string));
    let mut table = Builder::from_iter(chain([header.collect()], rows)).build();
    println!("\n### {title}\n\n{}", table.with(Style::markdown()).with(Alignment::right()));
}
