//! The one driver of all kernels. It loads two builds of a program and compares them on each input. It runs
//! as a child process, since either may crash or hang.
//!
//! It announces each run on standard error, where the pass's trace goes too, so that the parent can tell
//! which run a trace line or a crash belongs to.

#![allow(unsafe_code, reason = "calls into freshly compiled libraries")]

use std::ffi::c_void;
use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use fastrand::Rng;
use libloading::Library;
use serde::{Deserialize, Serialize};

use crate::guest::Guest;
use crate::input::Input;
use crate::memory::Fenced;
use crate::program::MAX_RANK;

/// Each is followed by the input's position in the job.
pub const REFERENCE: &str = "reference on input ";
pub const CANDIDATE: &str = "candidate on input ";

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub entry: String,
    pub inputs: Vec<Input>,
}

/// `View` and `Report` match the preludes' types of those names.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct View {
    data: u64,
    len: u64,
    dim: [u64; MAX_RANK],
    stride: [u64; MAX_RANK],
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Report {
    site: u64,
    subscript: u64,
    limit: u64,
    counter: u64,
    stored: u64,
    scalars: u64,
    /// `errno`, in C.
    error: u64,
}

type Run = unsafe extern "C" fn(*const c_void, *const i64, *const i64, *const View, *mut Report);

enum Kernel {
    Loaded { run: Run, entry: *const c_void },
    Emulated(Guest),
}

impl Kernel {
    fn load(path: &Path, entry: &str, is_emulated: bool) -> Result<Self> {
        if is_emulated {
            return Guest::start(path, entry).map(Kernel::Emulated);
        }
        // SAFETY: the library was built from a prelude, which defines `run` with this type.
        unsafe {
            // Never unloaded, since OpenMP's idle threads would lose their code.
            let library = Box::leak(Box::new(Library::new(path::absolute(path)?)?));
            Ok(Kernel::Loaded { run: *library.get(b"run")?, entry: *library.get(entry.as_bytes())? })
        }
    }

    fn call(
        &mut self,
        input: &Input,
        views: &[View],
        buffers: &mut [Fenced],
        tables: &[Fenced],
    ) -> Result<(Report, Vec<Vec<u8>>)> {
        let (run, entry) = match self {
            Kernel::Loaded { run, entry } => (*run, *entry),
            Kernel::Emulated(guest) => return guest.call(input, views, buffers, tables),
        };
        let mut report = Report::default();
        // SAFETY: the input was made for this entry, and surveyed. A miscompiled kernel harms only this process.
        unsafe { run(entry, input.params.as_ptr(), input.scalars.as_ptr(), views.as_ptr(), &mut report) };
        Ok((report, buffers.iter_mut().map(Fenced::take).collect()))
    }
}

/// The arrays' views, and the tables of rows that they point to.
fn views(input: &Input, buffers: &mut [Fenced]) -> Result<(Vec<View>, Vec<Fenced>)> {
    let (mut views, mut tables) = (vec![], vec![]);
    for array in &input.arrays {
        let buffer = &mut buffers[array.buffer];
        let (mut data, mut len) = (buffer.address(array.start), array.len);
        if let Some(table) = &array.table {
            let mut words = vec![];
            for &(start, len) in &table.rows {
                words.push(buffer.address(array.start + start) as u64);
                words.extend(table.with_lengths.then_some(len));
            }
            let mut fenced = Fenced::table(&words)?;
            (data, len) = (fenced.address(0), table.rows.len() as u64);
            tables.push(fenced);
        }
        views.push(View { data: data as u64, len, dim: array.dim, stride: array.stride });
    }
    Ok((views, tables))
}

/// Compare two builds of one program, as campaigns and saved failures do
#[derive(clap::Args)]
pub struct Compare {
    reference: PathBuf,
    candidate: PathBuf,
    /// The entry and its inputs, in JSON
    job: PathBuf,
}

impl Compare {
    /// Prints the first difference. Returns whether there was none.
    pub fn run(&self, is_emulated: bool) -> Result<bool> {
        let job: Job = serde_json::from_slice(&fs::read(&self.job)?)?;
        let mut reference = Kernel::load(&self.reference, &job.entry, is_emulated)?;
        let mut candidate = Kernel::load(&self.candidate, &job.entry, is_emulated)?;
        for (position, input) in job.inputs.iter().enumerate() {
            let mut rng = Rng::with_seed(input.data);
            let buffers = input.buffers.iter().map(|buffer| Fenced::new(buffer, &mut rng, input.special));
            let mut buffers = buffers.collect::<Result<Vec<_>>>()?;
            let (views, tables) = views(input, &mut buffers)?;
            eprintln!("{REFERENCE}{position}");
            let (expected, expected_memory) = reference.call(input, &views, &mut buffers, &tables)?;
            eprintln!("{CANDIDATE}{position}");
            let (actual, actual_memory) = candidate.call(input, &views, &mut buffers, &tables)?;

            let in_report = (actual != expected).then(|| format!("{actual:?}, not {expected:?}"));
            let in_memory = |(id, buffer): (usize, &Fenced)| {
                Some(format!("a{id}: {}", buffer.difference(&expected_memory[id], &actual_memory[id])?))
            };
            if let Some(difference) = in_report.or_else(|| buffers.iter().enumerate().find_map(in_memory)) {
                println!("{difference}");
                return Ok(false);
            }
        }
        Ok(true)
    }
}
