//! Which LLVMs a build can serve. The build scripts of the plugin and of the command share this.

use std::path::PathBuf;
use std::process::Command;

/// The major version and the `llvm-config` of each supported LLVM whose headers are installed.
pub fn installed() -> Vec<(u32, PathBuf)> {
    // Each variable also tells `llvm-sys` where an LLVM outside the path is.
    let prefixes = [(18, 180), (19, 191), (20, 201), (21, 211), (22, 221)];
    let find = |(major, number): (u32, u32)| {
        let variable = format!("LLVM_SYS_{number}_PREFIX");
        println!("cargo::rerun-if-env-changed={variable}");
        let candidates = match std::env::var_os(variable) {
            Some(prefix) => vec![PathBuf::from(prefix).join("bin/llvm-config")],
            None => vec![format!("llvm-config-{major}").into(), "llvm-config".into()],
        };
        let is_usable = |config: &PathBuf| {
            query(config, "--version").is_some_and(|version| version.starts_with(&format!("{major}.")))
                && headers(config).is_some_and(|headers| headers.join("llvm/Passes/PassBuilder.h").exists())
        };
        Some((major, candidates.into_iter().find(is_usable)?))
    };
    prefixes.into_iter().filter_map(find).collect()
}

pub fn headers(config: &PathBuf) -> Option<PathBuf> {
    query(config, "--includedir").map(PathBuf::from)
}

fn query(config: &PathBuf, flag: &str) -> Option<String> {
    let output = Command::new(config).arg(flag).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}
