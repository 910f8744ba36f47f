//! The plugins that `build.rs` embeds, and the files from which compilers load them.

use std::env;
use std::fs::DirBuilder;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use tempfile::NamedTempFile;

pub struct Plugin {
    /// A file name with a hash of the contents.
    pub name: &'static str,
    /// The major versions of LLVM that can load it.
    llvm: &'static [u32],
    bytes: &'static [u8],
}

static PLUGINS: &[Plugin] = include!(concat!(env!("OUT_DIR"), "/plugins.rs"));

/// The major versions of LLVM that have a plugin, the newest first.
pub fn versions() -> impl Iterator<Item = u32> {
    PLUGINS.iter().flat_map(|plugin| plugin.llvm).copied().sorted().rev()
}

impl Plugin {
    /// The one for LLVM 19 and later.
    pub fn main() -> &'static Self {
        &PLUGINS[0]
    }

    /// `subject` starts the error, as in "clang uses".
    pub fn for_llvm(major: u32, subject: &str) -> Result<&'static Self> {
        PLUGINS.iter().find(|plugin| plugin.llvm.contains(&major)).with_context(|| {
            format!("{subject} LLVM {major}, but this polyguard is built for LLVM {}", versions().join(", "))
        })
    }

    /// The copy that a package installed beside the command, or else one in the user's cache.
    pub fn path(&self) -> Result<PathBuf> {
        if let Some(path) = self.packaged() {
            return Ok(path);
        }
        let advice = "set XDG_CACHE_HOME to a folder that you can write";
        let cache = dirs::cache_dir().with_context(|| format!("there is no home folder; {advice}"))?;
        let folder = std::path::absolute(cache)?.join("polyguard");
        let path = folder.join(self.name);
        if !self.is_at(&path) {
            self.unpack(&folder)
                .with_context(|| format!("cannot write the plugin into {} ({advice})", folder.display()))?;
        }
        Ok(path)
    }

    fn packaged(&self) -> Option<PathBuf> {
        let path = env::current_exe().ok()?.ancestors().nth(2)?.join("lib/polyguard").join(self.name);
        self.is_at(&path).then_some(path)
    }

    fn is_at(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|file| file.len() == self.bytes.len() as u64)
    }

    /// The jobs of a parallel build race here, so the file gets its name only when it is whole.
    fn unpack(&self, folder: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(self.bytes)?;
        file.as_file().sync_all()?;
        file.persist(folder.join(self.name))?;
        Ok(())
    }
}
