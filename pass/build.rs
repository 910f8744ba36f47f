//! Compiles the C++ that registers the pass, against LLVM's headers and without linking LLVM.

use std::path::PathBuf;
use std::process::Command;

const SOURCE: &str = "src/host/plugin.cpp";

fn main() {
    // The same variable tells `llvm-sys` where an LLVM outside the path is.
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let prefix = std::env::var_os("LLVM_SYS_221_PREFIX");
    let config =
        prefix.map_or("llvm-config-22".into(), |prefix| PathBuf::from(prefix).join("bin/llvm-config"));
    let output = Command::new(&config).arg("--includedir").output().unwrap_or_else(|error| {
        panic!("cannot run {}: {error}. Install llvm-22-dev, or set LLVM_SYS_221_PREFIX.", config.display())
    });
    let headers = String::from_utf8(output.stdout).expect("LLVM's include folder has a UTF-8 name");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flags(["-fno-rtti", "-fno-exceptions", "-isystem", headers.trim()])
        .define("NDEBUG", None)
        .file(SOURCE)
        .compile("plugin");
    println!("cargo::rerun-if-changed={SOURCE}");
    // Julia's older LLVM lacks some of the functions that the C++ calls, and never runs the C++.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,lazy");
}
