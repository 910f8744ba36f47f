//! The inputs that each program runs on: empty, tiny, ordinary, exact-fit, one-short, overlapping and
//! extreme. Each is surveyed first, so that the unoptimised program is defined on it and ends quickly.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::program::{Array, Entry, Layout, MAX_RANK, Param, Passing, Program, Strides};
use crate::random::Draw;
use crate::survey::{Budget, Extent, survey};
use crate::table::{Arrangement, Table};
use crate::types::Type;

/// The name of the input on which a program is expected to take the fast path.
pub const ORDINARY: &str = "ordinary";

const MAX_ELEMENTS: u64 = 1 << 18;
const MAX_ROWS: u64 = 1 << 13;
const GENEROUS: Budget = Budget { limit: MAX_ELEMENTS, iterations: 150_000, events: 20_000 };

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub params: Vec<i64>,
    pub scalars: Vec<i64>,
    pub buffers: Vec<Buffer>,
    pub arrays: Vec<Placement>,
    /// Seeds the buffers' contents.
    pub data: u64,
    /// Whether the data include zeros of both signs, infinities and NaNs.
    pub special: bool,
}

/// Memory between two inaccessible pages.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Buffer {
    pub element: Type,
    pub len: u64,
    pub writable: bool,
    /// Whether it touches the page below it, and not the one above.
    pub low: bool,
}

/// Where an array lies, and what the kernel is told of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Placement {
    pub buffer: usize,
    pub start: u64,
    pub len: u64,
    pub dim: [u64; MAX_RANK],
    pub stride: [u64; MAX_RANK],
    /// Its rows, counted from `start`, if it is a table.
    pub table: Option<Table>,
}

/// How rows follow each other.
#[derive(Clone, Copy, PartialEq)]
enum Rows {
    Tight,
    Padded,
    /// They overlap, or have strides that a guard does not expect.
    Odd,
    /// They are disjoint, but tables are scattered and run-time strides permuted or scaled.
    Scattered,
    /// One table has this arrangement.
    Faulty(Arrangement),
}

/// How limits compare with what the program needs.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Exact,
    Roomy,
    /// One limit of one array is one too small.
    Short,
    /// Lengths claim far more memory than there is, so only a guard's wrap test can refuse a wrapped index.
    Loose,
}

/// Parameters on which the program is valid.
struct Trial {
    params: Vec<i64>,
    rows: Rows,
    extents: Vec<Extent>,
}

/// The program's inputs, roughly from small to large, so that the first to fail is easy to read.
pub fn inputs(program: &Program) -> Vec<Input> {
    let mut p = Planner { program, rng: Rng::with_seed(!program.seed), inputs: vec![] };
    for (name, least, most) in
        [("empty", 0, 0), ("tiny", 0, 2), ("tiny", 1, 2), ("tiny", 1, 5), ("tiny", 3, 9)]
    {
        let trial = p.sized(least, most, Rows::Tight);
        p.add(name, &trial, Fit::Exact);
    }
    for _ in 0..8 {
        let (trial, fit) = (p.extreme(), p.rng.pick(&[Fit::Exact, Fit::Loose]));
        p.add("extreme", &trial, fit);
    }
    for _ in 0..2 {
        let trial = p.sized(5, 24, Rows::Odd);
        p.add("odd-rows", &trial, Fit::Exact);
        let trial = p.sized(5, 24, Rows::Tight);
        p.add("one-short", &trial, Fit::Short);
        p.add("one-short", &trial, Fit::Short);
        for _ in 0..3 {
            p.add_overlapping(&trial);
        }
        if let Some(input) = p.add("special-values", &trial, Fit::Exact) {
            input.special = true;
            input.scalars.iter_mut().for_each(|scalar| *scalar %= 2);
        }
    }
    if program.arrays.iter().any(Array::is_table) {
        let faults = [
            ("aliased-rows", Arrangement::Aliased, 3),
            ("short-row", Arrangement::Short, 2),
            ("triangular", Arrangement::Triangular, 1),
        ];
        for (name, arrangement, times) in faults {
            let trial = p.sized(5, 24, Rows::Faulty(arrangement));
            for _ in 0..times {
                p.add(name, &trial, Fit::Exact);
            }
        }
    }
    if program.arrays.iter().any(|array| array.is_table() || array.layout == Layout::Shaped(Strides::Any)) {
        let trial = p.sized(9, 33, Rows::Scattered);
        p.add("scattered", &trial, Fit::Exact);
        p.add("scattered", &trial, Fit::Exact);
        p.add_overlapping(&trial);
    }
    let trial = p.ordinary(Rows::Padded);
    p.add(ORDINARY, &trial, Fit::Roomy);
    let trial = p.ordinary(Rows::Tight);
    for low in [false, true] {
        if let Some(input) = p.add("exact-fit", &trial, Fit::Exact) {
            input.buffers.iter_mut().for_each(|buffer| buffer.low = low);
        }
    }
    let trial = p.lopsided();
    p.add("lopsided", &trial, Fit::Loose);
    let trial = p.large();
    p.add("large", &trial, Fit::Exact);
    p.inputs
}

struct Planner<'a> {
    program: &'a Program,
    rng: Rng,
    inputs: Vec<Input>,
}

impl Planner<'_> {
    /// Values for all parameters but the pitches, with sizes in `least..=most`.
    fn draw(&mut self, least: i64, most: i64) -> Vec<i64> {
        let value = |param: &Param| match param {
            Param::Size => self.rng.i64(least..=most),
            Param::SmallSize => self.rng.i64(least.min(2)..=most.min(5)),
            Param::Offset => self.rng.i64(0..=most.min(4)),
            Param::Pitch { .. } => 0,
        };
        self.program.params.iter().map(value).collect()
    }

    /// Completes `params` with pitches.
    fn pitched(&mut self, mut params: Vec<i64>, rows: Rows, budget: Budget) -> Option<Trial> {
        let mut extents = survey(self.program, &params, budget)?;
        let unpitched = params.clone();
        for (value, param) in params.iter_mut().zip(&self.program.params) {
            if let Param::Pitch { array, dim } = *param {
                *value = self.pitch(extents[array].dims[dim], rows) as i64;
            }
        }
        if params != unpitched {
            extents = survey(self.program, &params, budget)?;
        }
        Some(Trial { params, rows, extents })
    }

    fn pitch(&mut self, row: u64, rows: Rows) -> u64 {
        match rows {
            Rows::Tight | Rows::Scattered | Rows::Faulty(_) => row,
            Rows::Padded => row + self.rng.u64(..4),
            Rows::Odd => self.rng.pick(&[0, 1, row / 2, row.saturating_sub(1), row.saturating_sub(1), row]),
        }
    }

    fn sized(&mut self, least: i64, most: i64, rows: Rows) -> Option<Trial> {
        let params = self.draw(least, most);
        self.pitched(params, rows, GENEROUS)
    }

    /// Sizes that cross several vector tiles, cut down until the run is short and nothing wraps or fails.
    fn ordinary(&mut self, rows: Rows) -> Option<Trial> {
        let mut params = self.draw(13, 80);
        loop {
            let small = |extent: &Extent| {
                extent.checked.iter().map(|&x| x.max(1)).product::<u64>() < MAX_ELEMENTS / 2
            };
            let trial = self.pitched(params.clone(), rows, Budget { events: 0, ..GENEROUS });
            if trial.as_ref().is_some_and(|trial| trial.extents.iter().all(small)) {
                return trial;
            }
            match self.rng.choice(params.iter_mut().filter(|size| **size > 5).collect::<Vec<_>>()) {
                Some(size) => *size = *size * 2 / 3,
                None => return self.pitched(params, rows, GENEROUS),
            }
        }
    }

    /// One size that crosses cache blocks and the range of a byte, among small ones.
    fn lopsided(&mut self) -> Option<Trial> {
        let mut params = self.draw(1, 18);
        let sizes = (0..params.len()).filter(|&param| self.program.params[param] == Param::Size);
        params[self.rng.choice(sizes.collect::<Vec<_>>())?] = self.rng.i64(100..=600);
        self.pitched(params, Rows::Tight, GENEROUS)
    }

    /// Sizes that cross a factorisation's full-size block. They are slow to run, so few programs get them.
    fn large(&mut self) -> Option<Trial> {
        let sizes = self.program.params.iter().filter(|&&param| param == Param::Size).count();
        if sizes > 2 || !self.rng.percent(25) {
            return None;
        }
        let params = self.draw(97, 125);
        self.pitched(params, Rows::Tight, Budget { iterations: 1_000_000, events: 0, ..GENEROUS })
    }

    /// Small parameters, with one or two replaced by values near the ends of a type.
    fn extreme(&mut self) -> Option<Trial> {
        let style = self.program.style;
        let Trial { mut params, rows, .. } = self.sized(2, 9, Rows::Tight)?;
        for _ in 0..self.rng.usize(1..=2) {
            let bits = self.rng.pick(&[style.counter.bits(), style.subscript.bits()]);
            let edge =
                1_i128 << self.rng.pick(&[bits, bits, bits - 1, bits - 1, bits - 2, bits - 3, bits / 2]);
            let distance = self.rng.pick(&[0, 0, -1, -1, 1, -2, -5, -9]);
            let param = self.rng.choice(0..params.len())?;
            params[param] = style.counter.wrap(edge + distance) as i64;
        }
        let budget = Budget { limit: self.rng.pick(&[40, 300, 70_000]), iterations: 4000, ..GENEROUS };
        Some(Trial { extents: survey(self.program, &params, budget)?, params, rows })
    }

    /// Adds an input in which each array has a buffer of its own, unless the trial is invalid or too large.
    fn add(&mut self, name: &str, trial: &Option<Trial>, fit: Fit) -> Option<&mut Input> {
        let (program, trial) = (self.program, trial.as_ref()?);
        let short = self.rng.choice(0..program.arrays.len());
        let tables: Vec<_> = (0..program.arrays.len()).filter(|&id| program.arrays[id].is_table()).collect();
        let faulty = self.rng.choice(tables);
        let (mut buffers, mut arrays) = (vec![], vec![]);
        for (id, (array, extent)) in program.arrays.iter().zip(&trial.extents).enumerate() {
            let fit = if fit == Fit::Short && short != Some(id) { Fit::Exact } else { fit };
            let rows = match trial.rows {
                Rows::Faulty(_) if faulty != Some(id) => Rows::Tight,
                rows => rows,
            };
            let mut placement = self.place(id, array, extent, rows, fit)?;
            let (element, writable) = (array.element, array.written);
            buffers.push(Buffer { element, len: placement.len, writable, low: self.rng.bool() });
            // A slice must not lie about its length.
            if fit == Fit::Loose && program.style.passing != Passing::Exclusive && placement.len > 0 {
                placement.len = extent.least_failure.min(self.rng.pick(&[i32::MAX as u64, (1 << 44) - 1]));
            }
            arrays.push(placement);
        }
        let scalars = program.scalars.iter().map(|_| self.rng.i64(-9..=9)).collect();
        let (name, params, data) = (name.into(), trial.params.clone(), self.rng.u64(..));
        self.inputs.push(Input { name, params, scalars, buffers, arrays, data, special: false });
        self.inputs.last_mut()
    }

    fn place(
        &mut self,
        buffer: usize,
        array: &Array,
        extent: &Extent,
        rows: Rows,
        fit: Fit,
    ) -> Option<Placement> {
        let checks = if array.is_flat() { 1 } else { array.rank };
        let mut dim = extent.checked;
        let changed = &mut dim[self.rng.usize(..checks)];
        match fit {
            Fit::Exact | Fit::Loose => {}
            Fit::Roomy => *changed = (*changed + self.rng.u64(..4)).min(extent.least_failure),
            Fit::Short => *changed = changed.saturating_sub(1),
        }

        if let Layout::Table(entry) = array.layout {
            let arrangement = match rows {
                Rows::Tight => Arrangement::InOrder,
                Rows::Padded | Rows::Scattered => Arrangement::Scattered,
                Rows::Odd => Arrangement::Aliased,
                Rows::Faulty(arrangement) => arrangement,
            };
            let count = Some(dim[..checks - 1].iter().product()).filter(|&count: &u64| count <= MAX_ROWS)?;
            let (width, longest) = (dim[checks - 1], extent.least_failure);
            let table =
                Table::new(&mut self.rng, entry == Entry::Row, count as usize, width, longest, arrangement);
            let (len, stride) = (table.span(), [0; MAX_RANK]);
            return (len <= MAX_ELEMENTS).then_some(Placement {
                buffer,
                start: 0,
                len,
                dim,
                stride,
                table: Some(table),
            });
        }

        let mut order: Vec<usize> = (0..checks).rev().collect();
        let (mut stride, mut next) = ([0; MAX_RANK], 1);
        let strided = array.layout == Layout::Shaped(Strides::Any);
        if strided && matches!(rows, Rows::Odd | Rows::Scattered) {
            self.rng.shuffle(&mut order);
            next = self.rng.pick(&[1, 1, 2, 3]);
        }
        for d in order {
            stride[d] = next;
            next *= if array.layout == Layout::Shaped(Strides::Dense) {
                dim[d]
            } else {
                self.pitch(dim[d], rows)
            };
        }
        if strided && rows == Rows::Odd && self.rng.percent(30) {
            stride[self.rng.usize(..checks)] = 0;
        }
        let last: Option<u64> = (0..checks).map(|d| Some(dim[d].checked_sub(1)? * stride[d])).sum();
        let len = last.map_or(0, |last| last + 1);
        (len <= MAX_ELEMENTS).then_some(Placement { buffer, start: 0, len, dim, stride, table: None })
    }

    /// Adds an input in which a written array shares its buffer with another of the same type.
    fn add_overlapping(&mut self, trial: &Option<Trial>) -> Option<()> {
        let arrays = &self.program.arrays;
        let pairs =
            (0..arrays.len()).flat_map(|a| (0..arrays.len()).map(move |b| (a, b))).filter(|&(a, b)| {
                a != b && arrays[a].element == arrays[b].element && (arrays[a].written || arrays[b].written)
            });
        let (lower, upper) = self.rng.choice(pairs.collect::<Vec<_>>())?;
        let exclusive = self.program.style.passing == Passing::Exclusive;
        let mut rng = self.rng.fork();
        let input = self.add(if exclusive { "adjacent" } else { "overlapping" }, trial, Fit::Exact)?;
        let len = input.arrays[lower].len;
        let (last, anywhere) = (len.saturating_sub(1), rng.u64(..=len));
        let start = if exclusive { len } else { rng.pick(&[0, 1, anywhere, last, last, len]) };
        (input.arrays[upper].buffer, input.arrays[upper].start) = (lower, start);
        input.buffers[lower].len = len.max(start + input.arrays[upper].len);
        input.buffers[lower].writable = true;
        input.buffers[upper].len = 0;
        Some(())
    }
}
