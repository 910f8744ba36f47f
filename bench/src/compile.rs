//! Compiles one build of one kernel to a shared object, and caches it under a hash of all its inputs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use wait4::Wait4;

use crate::kernel::Kernel;
use crate::shim;
use crate::variant::{Build, Language, Variant};

const CLANG: &str = "clang-22";
const UNCHECKED: &str = "-DUNCHECKED";
const POLLY: [&str; 3] = [UNCHECKED, "-mllvm", "-polly"];
const POLLY_TUNING: [&str; 3] =
    ["-polly-vectorizer=stripmine", "-polly-invariant-load-hoisting", "-polly-position=early"];
const OPENMP: &str = "-lgomp";

/// The CPU time after which a compiler is stopped. Unlike wall time, it does not depend on the load.
const LIMIT_SECONDS: u32 = 120;

pub struct Artifact {
    /// The shared object, or why there is none to use.
    pub library: Result<PathBuf, String>,
    /// The CPU seconds of compiling and linking when the cache entry was made, unless the compiler failed.
    pub compile_time: Option<f64>,
}

pub struct Builder {
    plugin: PathBuf,
    cache: PathBuf,
    march: String,
    may_fuse: bool,
    /// The compilers' versions, and the features that `march` stands for on this machine.
    toolchain: String,
}

impl Builder {
    pub fn new(plugin: &Path, cache: &Path, march: &str, may_fuse: bool) -> Result<Self> {
        let clang =
            output(Command::new(CLANG).arg(format!("-march={march}")).args(["-dM", "-E", "-xc", "-"]))?;
        let rustc = output(Command::new("rustc").arg("--version"))?;
        Ok(Self {
            plugin: plugin.into(),
            cache: cache.into(),
            march: march.into(),
            may_fuse,
            toolchain: clang + &rustc,
        })
    }

    pub fn build(&self, kernel: &Kernel, build: Build) -> Result<Artifact> {
        let source = build.source(kernel).context("the kernel has no such build")?;
        let (mut command, shim_name, shim) = if source.extension() == Some("rs".as_ref()) {
            (self.rustc(build.variant), "shim.rs", shim::rust(kernel, &source))
        } else {
            (self.clang(build), "shim.c", shim::c(kernel, &source))
        };
        if build.variant.uses_plugin() {
            command.env("POLYGUARD_OPTIONS", plugin_options(build.variant));
        }

        let folder = self.cache.join(self.key(&command, &shim, &source, build.variant)?);
        let [shim_file, library, log, stamp] =
            [shim_name, "kernel.so", "log", "cpu-seconds"].map(|name| folder.join(name));
        // The stamp is written last, so an interrupted build is no cache hit. Only Polly's failures are
        // slow enough to be worth remembering.
        if !(stamp.exists() && (library.exists() || build.variant.is_polly())) {
            fs::create_dir_all(&folder)?;
            fs::write(&shim_file, shim)?;
            let seconds = cpu_seconds(command.arg(&shim_file).arg("-o").arg(&library), &log)?;
            fs::write(&stamp, seconds.to_string())?;
        }

        let seconds: f64 = fs::read_to_string(stamp)?.parse()?;
        let (library, compile_time) = if library.exists() {
            let sound = !String::from_utf8_lossy(&fs::read(&log)?).contains("internal error");
            (sound.then_some(library).ok_or(format!("internal error; see {}", log.display())), Some(seconds))
        } else if seconds.ceil() >= LIMIT_SECONDS.into() {
            (Err(format!("takes over {LIMIT_SECONDS} s to compile")), Some(seconds))
        } else {
            (Err(format!("does not compile; see {}", log.display())), None)
        };
        Ok(Artifact { library, compile_time })
    }

    fn clang(&self, build: Build) -> Command {
        let mut clang = limited(CLANG);
        clang.args(["-O3", "-shared", "-fPIC", "-fno-crash-diagnostics", "-lm"]);
        if build.variant != Variant::Portable {
            clang.arg(format!("-march={}", self.march));
            // In Rust, this is the reference for a kernel, and Rust never fuses.
            clang.args((build.language == Language::Rust || !self.may_fuse).then_some("-ffp-contract=off"));
        }
        if build.variant.uses_plugin() {
            clang.arg(format!("-fpass-plugin={}", self.plugin.display())).arg("-Rpass-missed=polyguard");
        }
        match build.variant {
            Variant::Plain | Variant::Polyguard | Variant::Portable | Variant::Reference => &mut clang,
            Variant::Unchecked => clang.arg(UNCHECKED),
            Variant::Polly => clang.args(POLLY),
            Variant::TunedPolly => {
                clang.args(POLLY).args(POLLY_TUNING.iter().flat_map(|flag| ["-mllvm", flag]))
            }
            Variant::Openblas => clang.args(["-Wl,--no-as-needed", "-lopenblas"]),
            Variant::Threads => clang.args(["-Wl,--no-as-needed", OPENMP]),
        };
        clang
    }

    fn rustc(&self, variant: Variant) -> Command {
        let mut rustc = limited("rustc");
        rustc.args(["--edition=2024", "--crate-type=cdylib", "-Copt-level=3", "-Cstrip=debuginfo"]);
        rustc.args((variant != Variant::Portable).then(|| format!("-Ctarget-cpu={}", self.march)));
        if variant.uses_plugin() {
            rustc.env("RUSTC_BOOTSTRAP", "1").arg(format!("-Zllvm-plugins={}", self.plugin.display()));
            rustc.arg("-Cremark=polyguard");
        }
        match variant {
            Variant::Unchecked => rustc.arg("--cfg=unchecked"),
            Variant::Threads => rustc.arg(OPENMP),
            _ => &mut rustc,
        };
        rustc
    }

    fn key(&self, command: &Command, shim: &str, source: &Path, variant: Variant) -> Result<String> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{}{command:?}{shim}", self.toolchain).as_bytes());
        let mut inputs = vec![source.to_owned()];
        inputs.extend(headers_near(source)?);
        inputs.extend(variant.uses_plugin().then(|| self.plugin.clone()));
        for input in inputs {
            hasher.update(&fs::read(&input).with_context(|| format!("cannot read {}", input.display()))?);
        }
        Ok(hasher.finalize().to_hex()[..16].to_owned())
    }
}

/// The user's options, and the variant's.
fn plugin_options(variant: Variant) -> String {
    let inherited = env::var("POLYGUARD_OPTIONS").ok().filter(|options| !options.is_empty());
    inherited.into_iter().chain((variant == Variant::Threads).then(|| "threads".into())).join(";")
}

/// The files that a kernel may be compiled with: the headers in its folder and in the one above.
fn headers_near(source: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for folder in source.ancestors().skip(1).take(2) {
        for entry in fs::read_dir(folder)? {
            files.push(entry?.path());
        }
    }
    files.retain(|file| file.extension() == Some("h".as_ref()) || file.ends_with("checks.rs"));
    files.sort();
    Ok(files)
}

fn limited(compiler: &str) -> Command {
    let mut command = Command::new("prlimit");
    command.arg(format!("--cpu={LIMIT_SECONDS}")).arg(compiler);
    command
}

/// Runs a command that may fail, and returns the CPU time of it and its children.
fn cpu_seconds(command: &mut Command, log: &Path) -> Result<f64> {
    let mut child = command.stderr(File::create(log)?).spawn().context("cannot run prlimit")?;
    let usage = child.wait4()?.rusage;
    Ok((usage.utime + usage.stime).as_secs_f64())
}

/// Runs a command that must succeed, and returns what it printed.
fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
