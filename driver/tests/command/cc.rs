//! `polyguard cc` and `polyguard c++`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::sandbox::{Expect, GEMM_C, POLYGUARD, Sandbox};

fn sandbox() -> Sandbox {
    Sandbox::with(&[("gemm.c", GEMM_C), ("gemm.cpp", GEMM_C)])
}

#[test]
fn each_mode_of_lto_gets_the_fast_path() {
    let sandbox = sandbox();
    for (lto, linker) in [("", ""), ("-flto", ""), ("-flto=thin", ""), ("-flto", "-fuse-ld=bfd")] {
        sandbox.write("flags", &format!("-O2 -Werror {lto}"));
        sandbox.polyguard("--options trace cc -O2 -Werror -E gemm.c").succeeds();
        sandbox.polyguard("--options trace cc @flags -c gemm.c").succeeds();
        sandbox.polyguard(&format!("--options trace cc @flags {linker} gemm.o")).succeeds();
        assert!(sandbox.program("a.out").took_fast_path(), "{lto} {linker}");
    }
}

#[test]
fn thin_lto_refuses_a_linker_without_plugins() {
    sandbox().polyguard("cc -O2 -flto=thin -fuse-ld=bfd gemm.c").fails_with("ld.bfd` cannot load it");
}

#[test]
fn the_cache_of_thin_lto_follows_the_options() {
    let sandbox = sandbox();
    sandbox.polyguard("cc -O2 -flto=thin -c gemm.c").succeeds();
    let link = "cc -flto=thin gemm.o -Wl,--thinlto-cache-dir=lto";
    sandbox.polyguard(link).succeeds();
    sandbox.polyguard(link).env("POLYGUARD_OPTIONS", "trace").succeeds();
    assert!(sandbox.program("a.out").took_fast_path());
}

#[test]
fn threads_bring_their_runtime() {
    let sandbox = sandbox();
    sandbox.polyguard("--options 'threads;trace' c++ -O2 gemm.cpp").succeeds();
    assert!(sandbox.program("a.out").took_fast_path());
    assert!(sandbox.command("nm").arg("a.out").succeeds().stdout.contains("GOMP_"));
}

#[test]
fn functions_can_be_left_out() {
    let sandbox = sandbox();
    for (flag, is_fast) in [("--exclude ge*", false), ("--include main", false), ("--include gemm", true)] {
        sandbox.polyguard(&format!("--options trace {flag} c++ -O2 gemm.cpp")).succeeds();
        assert_eq!(sandbox.program("a.out").took_fast_path(), is_fast, "{flag}");
    }
}

#[test]
fn arguments_and_status_pass_through() {
    let sandbox = sandbox();
    assert!(sandbox.polyguard("cc --help").succeeds().stdout.contains("clang LLVM compiler"));
    assert!(sandbox.polyguard("--options threads c++ -v").succeeds().stderr.contains("clang version"));
    let clang = sandbox.script("clang", r#"echo "clang version 22.1.0 $*"; exit 42"#);
    let ran = sandbox.polyguard("cc -- -c --options").env("POLYGUARD_CC", clang).exits_with(42);
    assert!(ran.stdout.ends_with(" -- -c --options\n"), "{}", ran.stdout);

    let latin = OsStr::from_bytes(b"caf\xe9");
    sandbox.polyguard("cc -flto=thin gemm.c -o").arg(latin).succeeds();
    assert!(sandbox.path(latin).exists());
}

#[test]
fn a_wrong_compiler_is_named() {
    let sandbox = sandbox();
    let old = sandbox.script("clang", "echo clang version 14.0.6");
    let mismatch = "uses LLVM 14, but this polyguard is built for LLVM 22";
    sandbox.polyguard("cc gemm.c").env("POLYGUARD_CC", old).fails_with(mismatch);
    sandbox.polyguard("cc gemm.c").env("PATH", sandbox.path("")).fails_with(mismatch);
    sandbox.polyguard("cc gemm.c").env("POLYGUARD_CC", "gcc").fails_with("`gcc` is not clang");
    sandbox
        .polyguard("c++ gemm.cpp")
        .env("PATH", "/none")
        .fails_with("cannot find clang++; install clang-22");
}

#[test]
fn cmake_builds_with_ipo() {
    let sandbox = sandbox();
    let project = "cmake_minimum_required(VERSION 3.13)
        project(demo C CXX)
        include(CheckIPOSupported)
        check_ipo_supported()
        set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
        add_executable(c gemm.c)
        add_executable(cxx gemm.cpp)";
    sandbox.write("CMakeLists.txt", project);
    let mut cmake = sandbox.command("cmake");
    cmake.env("CC", format!("{POLYGUARD} --options trace cc"));
    cmake.env("CXX", format!("{POLYGUARD} --options trace c++"));
    let log = cmake.args(["-B", "build", "-DCMAKE_BUILD_TYPE=Release"]).succeeds().stdout;
    assert!(log.contains("CXX compiler identification is Clang"), "{log}");
    sandbox.command("cmake").args(["--build", "build", "--parallel", "2"]).succeeds();
    assert!(sandbox.program("build/c").took_fast_path() && sandbox.program("build/cxx").took_fast_path());
}
