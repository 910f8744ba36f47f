//! Compiles `plugin.cpp` once for each installed LLVM from 19 on, against its headers alone.
//!
//! All copies go into one library. They instantiate the same templates over different layouts, so
//! each is first linked on its own and left with one global symbol. Its references to LLVM are weak,
//! since a host has only the symbols of its own version, and only that version's copy runs.

mod llvm_versions;

use std::path::{Path, PathBuf};
use std::process::Command;

const SOURCE: &str = "src/plugin.cpp";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo names a folder"));
    let versions: Vec<_> = llvm_versions::installed().into_iter().filter(|&(major, _)| major >= 19).collect();
    assert!(
        versions.iter().any(|&(major, _)| major == 22),
        "LLVM 22's headers are missing. Install llvm-22-dev, or set LLVM_SYS_221_PREFIX."
    );
    let objects = versions.iter().map(|(major, config)| compile(*major, config, &out));
    cc::Build::new().cpp(true).objects(objects).compile("plugin");
    let majors: Vec<_> = versions.iter().map(|(major, _)| major.to_string()).collect();
    std::fs::write(out.join("entries.rs"), format!("entries!({});", majors.join(", ")))
        .expect("the output folder is writable");
}

fn compile(major: u32, config: &PathBuf, out: &Path) -> PathBuf {
    let entry = format!("polyguard_describe_{major}");
    let parts = cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flag_if_supported("-fno-gnu-unique")
        .flags(["-fno-rtti", "-fno-exceptions", "-fno-lto", "-isystem"])
        .flag(llvm_versions::headers(config).expect("llvm-config has answered before"))
        .define("NDEBUG", None)
        .define("POLYGUARD_DESCRIBE", entry.as_str())
        .out_dir(out.join(major.to_string()))
        .file(SOURCE)
        .compile_intermediates();
    let object = out.join(format!("plugin-{major}.o"));
    run(Command::new("ld")
        .args(["--relocatable", "--force-group-allocation", "-o"])
        .arg(&object)
        .args(parts));
    run(Command::new("objcopy").args(["--keep-global-symbol", &entry]).arg(&object));
    run(Command::new("objcopy").args(["--wildcard", "--weaken-symbol", "*4llvm*"]).arg(&object));
    object
}

fn run(command: &mut Command) {
    let status = command.status().unwrap_or_else(|error| panic!("{command:?}: {error}. Install binutils."));
    assert!(status.success(), "{command:?} failed");
}
