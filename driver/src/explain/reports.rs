//! The temporary folder into which the pass writes its reports, and their order.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use polyguard_report::{FOLDER_VARIABLE, Function, Location};
use tempfile::TempDir;

const FOLDER: &str = "reports";

/// Parts of the paths of standard libraries and of dependencies.
const LIBRARIES: [&str; 8] = [
    "/rustc/",
    "/rust/deps/",
    "/lib/rustlib/",
    "/registry/src/",
    "/git/checkouts/",
    "/usr/include/",
    "/include/c++/",
    "/lib/clang/",
];

pub struct Reports(TempDir);

impl Reports {
    pub fn new() -> Result<Self> {
        let reports = Self(TempDir::with_prefix("polyguard-").context("cannot create a temporary folder")?);
        fs::create_dir(reports.scratch(FOLDER))?;
        Ok(reports)
    }

    /// A path for a file that lasts as long as the reports.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Makes the pass in `command` report here.
    pub fn request(&self, command: &mut Command) {
        command.env(FOLDER_VARIABLE, self.scratch(FOLDER));
    }

    /// In the order of the source, without duplicates.
    pub fn read(&self) -> Result<Vec<Function>> {
        let mut functions = Vec::new();
        for entry in fs::read_dir(self.scratch(FOLDER))? {
            let json = fs::read(entry?.path())?;
            let function: Function =
                serde_json::from_slice(&json).context("the pass wrote a broken report")?;
            functions.push(((start(&function).cloned(), function.name.clone(), json), function));
        }
        functions.sort_by(|(a, _), (b, _)| a.cmp(b));
        functions.dedup_by(|(_, a), (_, b)| a == b);
        Ok(functions.into_iter().map(|(_, function)| function).collect())
    }
}

fn start(function: &Function) -> Option<&Location> {
    function.nests.iter().flat_map(|nest| &nest.loops).find(|location| is_users(location))
}

pub fn is_users(location: &Location) -> bool {
    !LIBRARIES.iter().any(|library| location.file.contains(library))
}

/// Keeps the nests that have a loop in a wanted place, and the functions that still have a nest.
pub fn keep_nests_in(functions: &mut Vec<Function>, is_wanted: impl Fn(&Location) -> bool) {
    functions.retain_mut(|Function { blocks, nests, .. }| {
        nests.retain(|nest| {
            let mut places = nest.blocks.iter().filter_map(|&block| blocks[block].location.as_ref());
            if nest.loops.is_empty() { places.any(&is_wanted) } else { nest.loops.iter().any(&is_wanted) }
        });
        !nests.is_empty()
    });
}
