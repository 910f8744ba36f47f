//! The source lines of a nest, with labels on its loops, checks and obstacles.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::{Itertools, chain};
use polyguard_report::{Location, Nest, Outcome};

use super::source::{File, Place, Sources};
use super::words::{counted, printable};

/// Of a longer nest, only the lines with labels are shown.
const WHOLE_NEST_LINES: usize = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Loop,
    Removed,
    Kept,
    Obstacle,
}

pub struct Label {
    pub subject: Subject,
    pub text: String,
}

pub struct Line {
    pub text: String,
    /// Each with its bytes of `text`.
    pub labels: Vec<(Range<usize>, Label)>,
}

/// Some lines of one file, by number.
pub struct Excerpt {
    pub path: String,
    pub lines: BTreeMap<u32, Line>,
}

impl Excerpt {
    /// Whether lines are left out just before line `number`.
    pub fn skips_to(&self, number: u32) -> bool {
        self.lines.range(..number).next_back().is_some_and(|(previous, _)| previous + 1 < number)
    }
}

#[derive(Default)]
pub struct Listing {
    /// The file of the outermost loop comes first.
    pub excerpts: Vec<Excerpt>,
    /// The labels whose line cannot be read.
    pub strays: Vec<(Place, Label)>,
}

impl Listing {
    pub fn new(nest: &Nest, sources: &Sources) -> Self {
        let mut listing = Listing::default();
        for (location, label) in labels(nest) {
            let place = sources.place(location);
            match sources.file(location).and_then(|file| Some((file, file.span(location)?))) {
                Some((file, span)) => listing.line(file, place).labels.push((span, label)),
                None => listing.strays.push((place, label)),
            }
        }
        if let Some(start) = nest.loops.first()
            && let Some(file) = sources.file(start)
        {
            for line in body(file, start.line) {
                listing.line(file, Place { line, ..sources.place(start) });
            }
        }
        listing
    }

    /// Adds the line if it is new. A gap of one line is filled, as a mark for it would be no shorter.
    fn line(&mut self, file: &File, Place { path, line }: Place) -> &mut Line {
        let index = self.excerpts.iter().position(|excerpt| excerpt.path == path).unwrap_or_else(|| {
            self.excerpts.push(Excerpt { path, lines: BTreeMap::new() });
            self.excerpts.len() - 1
        });
        let new = |&number: &u32| Line { text: file.line(number).unwrap_or_default(), labels: Vec::new() };
        let lines = &mut self.excerpts[index].lines;
        let nearby = lines.keys().filter(|other| other.abs_diff(line) == 2);
        for gap in nearby.map(|other| other.midpoint(line)).collect_vec() {
            lines.entry(gap).or_insert_with_key(new);
        }
        lines.entry(line).or_insert_with_key(new)
    }
}

fn labels(nest: &Nest) -> impl Iterator<Item = (&Location, Label)> {
    let loops = nest.loops.iter().unique().enumerate().map(|(index, location)| {
        let text = match (index, nest.depth) {
            (0, 1) => "loop".into(),
            (0, depth) => format!("nest, {depth} loops deep"),
            _ => "inner loop".into(),
        };
        (location, Label { subject: Subject::Loop, text })
    });
    // The checks of a refused nest would crowd its obstacle, and an inner nest may yet remove them.
    let checks = nest.checks.iter().filter(|_| nest.outcome != Outcome::Refused);
    let checks = checks.filter_map(|check| Some((check.location.as_ref()?, check.removed)));
    let checks = checks.into_group_map().into_iter().sorted().map(|(location, fates)| {
        let removed = fates.iter().filter(|&&removed| removed).count();
        (location, checks_label(removed, fates.len() - removed))
    });
    let obstacles = nest.obstacles.iter().filter_map(|obstacle| {
        let text = format!("obstacle: {}", printable(&obstacle.code));
        Some((obstacle.location.as_ref()?, Label { subject: Subject::Obstacle, text }))
    });
    chain!(loops, checks, obstacles)
}

fn checks_label(removed: usize, kept: usize) -> Label {
    let checks = |count| if count == 1 { "check".into() } else { counted(count, "check") };
    let (subject, text) = match (removed, kept) {
        (_, 0) => (Subject::Removed, format!("{} removed", checks(removed))),
        (0, _) => (Subject::Kept, format!("{} kept", checks(kept))),
        _ => (Subject::Kept, format!("{} removed, {kept} kept", counted(removed, "check"))),
    };
    Label { subject, text }
}

/// The lines of the loop that starts on line `start`, judged by indentation. Empty if there are many.
fn body(file: &File, start: u32) -> Vec<u32> {
    let indent = |text: &str| text.len() - text.trim_start().len();
    let Some(outer) = file.line(start).as_deref().map(indent) else { return Vec::new() };
    let mut lines: Vec<_> = (start + 1..)
        .map_while(|number| Some((number, file.line(number)?)))
        .take_while(|(_, text)| indent(text) > outer || matches!(text.trim(), "" | "{"))
        .take(WHOLE_NEST_LINES)
        .collect();
    if lines.len() == WHOLE_NEST_LINES {
        return Vec::new();
    }
    // Closing braces would only add height.
    while lines.pop_if(|(_, text)| matches!(text.trim(), "" | "}")).is_some() {}
    lines.into_iter().map(|(number, _)| number).collect()
}
