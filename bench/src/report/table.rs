//! A Markdown table that leaves out its empty rows and columns, and the formats of its figures.

use std::fmt::Display;

use itertools::{Itertools, chain};
use tabled::builder::Builder;
use tabled::settings::{Alignment, Style};

pub struct Table<const LABELS: usize> {
    title: &'static str,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl<const LABELS: usize> Table<LABELS> {
    pub fn new(
        title: &'static str,
        labels: [&str; LABELS],
        columns: impl IntoIterator<Item: Display>,
    ) -> Self {
        let header = chain(labels.map(String::from), columns.into_iter().map(|column| column.to_string()));
        Self { title, header: header.collect(), rows: Vec::new() }
    }

    pub fn row(&mut self, labels: [String; LABELS], cells: impl IntoIterator<Item = Option<String>>) {
        let cells = cells.into_iter().collect_vec();
        if cells.iter().any(Option::is_some) {
            self.rows.push(chain(labels, cells.into_iter().map(Option::unwrap_or_default)).collect());
        }
    }

    pub fn print(&self) {
        let is_used = |&column: &usize| self.rows.iter().any(|row| !row[column].is_empty());
        let columns = (0..self.header.len()).filter(is_used).collect_vec();
        if !columns.is_empty() {
            let rows =
                chain([&self.header], &self.rows).map(|row| columns.iter().map(|&column| &row[column]));
            let mut table = Builder::from_iter(rows).build();
            println!("\n### {}\n\n{}", self.title, table.with(Style::markdown()).with(Alignment::right()));
        }
    }
}

/// Three significant digits, in the unit that suits.
pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) = units.into_iter().find(|&(scale, _)| seconds >= scale).unwrap_or((1e-9, "ns"));
    let value = seconds / scale;
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}

pub fn ratio(value: f64) -> String {
    format!("{value:.2}")
}

pub fn percent(value: f64) -> String {
    format!("{:.0}%", 100.0 * value)
}
