//! Compiles one variant of one kernel to a shared object, and caches it under a hash of all its inputs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::kernels::{Kernel, Language};
use crate::shim;
use crate::variant::Variant;

const CLANG: &str = "clang-22";
const UNCHECKED: &str = "-DUNCHECKED";
const POLLY: [&str; 3] = [UNCHECKED, "-mllvm", "-polly"];
const POLLY_TUNING: [&str; 3] =
    ["-polly-vectorizer=stripmine", "-polly-invariant-load-hoisting", "-polly-position=early"];

pub struct Artifact {
    pub library: PathBuf,
    /// Compiling and linking, as measured when the cache entry was made.
    pub compile_time: Duration,
}

pub struct Builder {
    plugin: PathBuf,
    cache: PathBuf,
    march: String,
    /// The compilers' versions, and the features that `march` stands for on this machine.
    toolchain: String,
}

impl Builder {
    pub fn new(plugin: &Path, cache: &Path, march: &str) -> Result<Self> {
        let clang = run(Command::new(CLANG).arg(format!("-march={march}")).args(["-dM", "-E", "-xc", "-"]))?;
        let rustc = run(Command::new("rustc").arg("--version"))?;
        Ok(Self {
            plugin: plugin.into(),
            cache: cache.into(),
            march: march.into(),
            toolchain: clang + &rustc,
        })
    }

    pub fn build(&self, kernel: &Kernel, variant: Variant) -> Result<Artifact> {
        let source = variant.source(kernel).context("the kernel has no such build")?;
        let (mut command, shim_name, shim) = if source.extension() == Some("rs".as_ref()) {
            (self.rustc(variant), "shim.rs", shim::rust(kernel, &source))
        } else {
            (self.clang(kernel, variant), "shim.c", shim::c(kernel, &source))
        };

        let folder = self.cache.join(self.key(&command, &shim, &source, variant)?);
        let library = folder.join("kernel.so");
        // Written last, so an interrupted build is no cache hit.
        let stamp = folder.join("compile-seconds");
        if !stamp.exists() {
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(shim_name), shim)?;
            let start = Instant::now();
            let log = run(command.arg(folder.join(shim_name)).arg("-o").arg(&library))?;
            let elapsed = start.elapsed();
            ensure!(!log.contains("internal error"), "polyguard failed:\n{log}");
            fs::write(&stamp, elapsed.as_secs_f64().to_string())?;
        }
        Ok(Artifact { library, compile_time: Duration::from_secs_f64(fs::read_to_string(stamp)?.parse()?) })
    }

    fn clang(&self, kernel: &Kernel, variant: Variant) -> Command {
        let mut clang = Command::new(CLANG);
        clang.args(["-O3", "-shared", "-fPIC", "-lm"]).arg(format!("-march={}", self.march));
        if kernel.language == Language::Rust {
            // This is C that stands in for a Rust kernel, and Rust never fuses.
            clang.arg("-ffp-contract=off");
        }
        match variant {
            Variant::Plain | Variant::Reference => &mut clang,
            Variant::Unchecked => clang.arg(UNCHECKED),
            Variant::Polly => clang.args(POLLY),
            Variant::TunedPolly => {
                clang.args(POLLY).args(POLLY_TUNING.iter().flat_map(|flag| ["-mllvm", flag]))
            }
            Variant::Openblas => clang.args(["-Wl,--no-as-needed", "-lopenblas"]),
            Variant::Polyguard => {
                clang.arg(format!("-fpass-plugin={}", self.plugin.display())).arg("-Rpass-missed=polyguard")
            }
        };
        clang
    }

    fn rustc(&self, variant: Variant) -> Command {
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2024", "--crate-type=cdylib", "-Copt-level=3", "-Cstrip=debuginfo"]);
        rustc.arg(format!("-Ctarget-cpu={}", self.march));
        if variant == Variant::Polyguard {
            rustc.env("RUSTC_BOOTSTRAP", "1").arg(format!("-Zllvm-plugins={}", self.plugin.display()));
            rustc.arg("-Cremark=polyguard");
        }
        rustc
    }

    fn key(&self, command: &Command, shim: &str, source: &Path, variant: Variant) -> Result<String> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{}{command:?}{shim}", self.toolchain).as_bytes());
        let mut inputs = vec![source.to_owned()];
        inputs.extend(headers_near(source)?);
        if variant == Variant::Polyguard {
            inputs.push(self.plugin.clone());
            hasher.update(env::var("POLYGUARD_OPTIONS").unwrap_or_default().as_bytes());
        }
        for input in inputs {
            hasher.update(&fs::read(&input).with_context(|| format!("cannot read {}", input.display()))?);
        }
        Ok(hasher.finalize().to_hex()[..16].to_owned())
    }
}

/// The headers that a kernel may include: its family's, and those shared by all families.
fn headers_near(source: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for folder in source.ancestors().skip(1).take(2) {
        for entry in fs::read_dir(folder)? {
            files.push(entry?.path());
        }
    }
    Ok(files.into_iter().filter(|file| file.extension() == Some("h".as_ref())).sorted().collect())
}

/// Runs a command that must succeed, and returns all that it printed.
fn run(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success(), "{command:?} failed:\n{log}");
    Ok(log)
}
