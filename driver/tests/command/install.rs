//! `polyguard path` and `polyguard doctor`.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::thread;

use crate::sandbox::{Expect, GEMM_C, Sandbox};

#[test]
fn parallel_runs_each_find_a_whole_private_plugin() {
    let sandbox = Sandbox::with(&[("gemm.c", GEMM_C)]);
    let compile = || {
        let path = sandbox.polyguard("path").succeeds().stdout;
        let path = Path::new(path.trim_end());
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
        let mut clang = sandbox.command("clang-22");
        clang.arg(format!("-fpass-plugin={}", path.display()));
        clang.args(["-O2", "-Rpass=polyguard", "-S", "-o-", "gemm.c"]);
        assert!(clang.succeeds().stderr.contains("rescheduled a nest"));
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(compile))));
}

#[test]
fn path_explains_why_there_is_none() {
    let sandbox = Sandbox::with(&[("file", "")]);
    sandbox.polyguard("path --llvm 14").fails_with("LLVM 14, but this polyguard is built for LLVM 22");
    let mut homeless = sandbox.polyguard("path");
    homeless.env_remove("XDG_CACHE_HOME").env("HOME", sandbox.path("file")).fails_with("set XDG_CACHE_HOME");
}

#[test]
fn doctor_tries_each_compiler() {
    let sandbox = Sandbox::with(&[]);
    let old = sandbox.script("old", "echo clang version 14.0.6");
    let report = sandbox.polyguard("doctor").env("POLYGUARD_CC", old).succeeds().stdout;
    let says = |program, verdict| report.lines().any(|line| line.contains(program) && line.contains(verdict));
    for program in ["rustc", "clang-22", "clang++-22", "opt-22", "ld.lld-22"] {
        assert!(says(program, "  works"), "{report}");
    }
    assert!(says("/old", "does not fit: it uses LLVM 14, but"), "{report}");

    let idle = sandbox.script("idle", "echo clang version 22.1.0");
    let report =
        sandbox.polyguard("doctor").env("POLYGUARD_CC", idle).env("PATH", "/none").exits_with(1).stdout;
    assert!(report.contains("FAILS: it compiles a loop without running the pass"), "{report}");
}
