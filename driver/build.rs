//! Embeds the plugins in the command, since `cargo install` installs nothing but the binary.
//!
//! They come from the folder `POLYGUARD_PLUGINS`, or else from a nested run of Cargo.

#[path = "../pass/plugin/llvm_versions.rs"]
mod llvm_versions;

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const SOURCES: [&str; 6] = [".cargo", "Cargo.lock", "Cargo.toml", "isl-bindings", "pass", "report"];

/// Each command that the plugins' build runs, and its Debian package.
const TOOLS: [(&str, &str); 5] = [
    ("autoconf", "autoconf"),
    ("automake", "automake"),
    ("libtoolize", "libtool"),
    ("make", "make"),
    ("c++", "g++"),
];

struct Plugin {
    package: &'static str,
    stem: &'static str,
    llvm: Vec<u32>,
}

impl Plugin {
    fn path(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.so", self.stem))
    }
}

fn main() {
    if let Err(error) = run() {
        println!("cargo::error={}", format!("{error:#}").replace('\n', " "));
    }
}

fn run() -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").context("Cargo sets OUT_DIR")?);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("the crate is in a workspace")?;
    let installed: Vec<u32> = llvm_versions::installed().into_iter().map(|(major, _)| major).collect();
    let main = Plugin {
        package: "polyguard-plugin",
        stem: "libpolyguard",
        llvm: installed.iter().copied().filter(|&major| major > 18).collect(),
    };
    let old = Plugin { package: "polyguard-llvm18", stem: "libpolyguard_llvm18", llvm: vec![18] };
    let mut plugins = vec![&main];

    println!("cargo::rerun-if-env-changed=POLYGUARD_PLUGINS");
    let folder = if let Some(folder) = env::var_os("POLYGUARD_PLUGINS") {
        let folder = root.join(folder);
        plugins.extend(old.path(&folder).exists().then_some(&old));
        plugins.iter().for_each(|plugin| watch(&plugin.path(&folder)));
        folder
    } else {
        check_tools(&installed)?;
        plugins.extend(installed.contains(&18).then_some(&old));
        SOURCES.iter().for_each(|source| watch(&root.join(source)));
        build(&plugins, root, &out)?
    };
    let entries: Vec<_> = plugins.iter().map(|plugin| embed(plugin, &folder, &out)).collect::<Result<_>>()?;
    Ok(fs::write(out.join("plugins.rs"), format!("&[{}]", entries.join(", ")))?)
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// isl's build ignores a failed step, and would fail much later with a linker error.
fn check_tools(llvm: &[u32]) -> Result<()> {
    let absent = TOOLS.iter().filter(|(command, _)| which::which(command).is_err());
    let mut missing: Vec<_> = absent.map(|&(_, package)| package).collect();
    missing.extend((!llvm.contains(&22)).then_some("llvm-22-dev"));
    ensure!(
        missing.is_empty(),
        "to build polyguard, install these Debian packages or their equivalents: {}",
        missing.join(" ")
    );
    Ok(())
}

/// Returns the folder that holds the plugins.
fn build(plugins: &[&Plugin], root: &Path, out: &Path) -> Result<PathBuf> {
    // Above `PROFILE/build/CRATE/out`, so that every profile and clippy share one build of isl.
    let folder = out.ancestors().nth(4).context("OUT_DIR is inside a target folder")?.join("plugins");
    let target = env::var("TARGET")?;
    // One run for each, or Cargo would unify the features that choose their LLVM.
    for Plugin { package, .. } in plugins {
        let mut cargo = Command::new(env!("CARGO"));
        // From the root, Cargo reads `.cargo/config.toml`, which tunes isl.
        cargo.current_dir(root).args(["build", "--release", "--locked", "--target", &target, "-p", package]);
        cargo.env("CARGO_TARGET_DIR", &folder).env("CARGO_BUILD_BUILD_DIR", &folder);
        // An empty value also overrides the user's configuration files.
        cargo.envs(["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "CARGO_ENCODED_RUSTFLAGS"].map(|v| (v, "")));
        for (name, _) in env::vars_os().filter(|(n, _)| n.as_encoded_bytes().starts_with(b"CARGO_PROFILE_")) {
            cargo.env_remove(name);
        }
        ensure!(cargo.status()?.success(), "cannot build {package}; see the messages below");
    }
    Ok(folder.join(target).join("release"))
}

/// Returns an expression of the type `Plugin` in `src/plugin.rs`.
fn embed(plugin: &Plugin, folder: &Path, out: &Path) -> Result<String> {
    let path = plugin.path(folder);
    let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut hasher = DefaultHasher::new();
    hasher.write(&bytes);
    let name = format!("{}-{:016x}.so", plugin.stem, hasher.finish());
    // The original might change before rustc reads it.
    let copy = plugin.path(out);
    fs::write(&copy, bytes)?;
    Ok(format!("Plugin {{ name: {name:?}, llvm: &{:?}, bytes: include_bytes!({copy:?}) }}", plugin.llvm))
}
