//! `polyguard explain`, up to the rendering, which has its own tests.

use std::process::{Command, Stdio};

use pretty_assertions::assert_eq;
use serde_json::Value;

use crate::sandbox::{Expect, GEMM_C, GEMM_RS, Sandbox};

const IR: &str = include_str!("../../src/doctor/sample.ll");

/// The functions that a run with `--json` explains.
#[track_caller]
fn names(command: &mut Command) -> Vec<String> {
    let json: Value = serde_json::from_str(&command.succeeds().stdout).unwrap();
    let functions = json["functions"].as_array().unwrap();
    functions.iter().map(|function| function["name"].as_str().unwrap().into()).collect()
}

#[test]
fn awkward_names_and_encodings_work() {
    let sandbox = Sandbox::with(&[]);
    let cases = [
        ("c", GEMM_C, "gemm"),
        ("cpp", GEMM_C, "gemm"),
        ("rs", GEMM_RS, "_my_caf_::gemm"),
        ("ll", IR, "count"),
    ];
    for (extension, text, function) in cases {
        let name = format!("-my café.{extension}");
        sandbox.write(&name, &format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!(names(sandbox.polyguard("explain --json").arg(name)), [function]);
    }
}

#[test]
fn bitcode_works() {
    let sandbox = Sandbox::with(&[("a.ll", IR)]);
    sandbox.command("opt-22").args(["a.ll", "-o", "a.bc"]).succeeds();
    assert_eq!(names(&mut sandbox.polyguard("explain a.bc --json")), ["count"]);
}

#[test]
fn unused_rust_is_explained_in_order_and_std_is_not() {
    let private = GEMM_RS.replace("#[inline(never)]\npub ", "");
    let old_edition = "#[no_mangle] fn sort(v: &mut [u32]) { v.sort() }\nfn main() {}";
    let text =
        [private.replace("gemm", "z"), private.replace("fn gemm", "#[inline] fn a"), old_edition.into()];
    let sandbox = Sandbox::with(&[("m.rs", &text.concat())]);
    let mut found = names(&mut sandbox.polyguard("explain m.rs --json"));
    // The library's loops that were inlined into it count as its own.
    found.retain(|name| name != "sort");
    assert_eq!(found, ["m::z", "m::a"]);
    assert_eq!(names(&mut sandbox.polyguard("explain m.rs --json --function a")), ["m::a"]);
}

#[test]
fn flags_reach_the_compiler() {
    let sandbox = Sandbox::with(&[("a.c", GEMM_C), ("a.rs", GEMM_RS)]);
    assert_eq!(
        names(&mut sandbox.polyguard("explain --json a.rs -- --crate-name b --edition 2018")),
        ["b::gemm"]
    );
    assert_eq!(names(&mut sandbox.polyguard("explain --json a.c -- -Dgemm=other -flto=thin")), ["other"]);
}

#[test]
fn a_project_shows_its_own_crates_each_time() {
    let sandbox = crate::cargo::project();
    sandbox.write("app/src/lib.rs", GEMM_RS);
    let mut here = sandbox.polyguard("explain --json -- --lib");
    assert_eq!(names(here.current_dir(sandbox.path("app"))), ["app::gemm"]);
    assert_eq!(names(&mut sandbox.polyguard("explain app/Cargo.toml --json -- --lib")), ["app::gemm"]);
    assert!(!sandbox.path("app/target/release").exists());
}

#[test]
fn a_module_is_explained_as_a_part_of_its_package() {
    let sandbox = crate::cargo::project();
    sandbox.write("app/src/lib.rs", &format!("pub mod kernel;\ntype Real = f64;\n{GEMM_RS}"));
    sandbox.write("app/src/kernel.rs", &GEMM_RS.replace("f64", "crate::Real").replace("+=", "-="));
    let mut command = sandbox.polyguard("explain app/src/kernel.rs --json -- --lib --release");
    assert_eq!(names(&mut command), ["app::kernel::gemm"]);
}

#[test]
fn a_page_overwrites_nothing() {
    let sandbox = Sandbox::with(&[("a.c", GEMM_C), ("polyguard-a.html", "mine")]);
    assert!(sandbox.polyguard("explain a.c --html").succeeds().stderr.contains("wrote polyguard-a-2.html"));
    assert!(sandbox.read("polyguard-a-2.html").contains("gemm"));
    assert_eq!(sandbox.read("polyguard-a.html"), "mine");
    sandbox.polyguard("explain a.c -o ./a.c").fails_with("would overwrite");
}

#[test]
fn bad_input_gives_one_error() {
    let sandbox =
        Sandbox::with(&[("a.c", GEMM_C), ("b.c", "?"), ("b.rs", "?"), ("b.ll", "?"), ("b.txt", "")]);
    for name in ["b.c", "b.rs", "b.ll"] {
        sandbox.polyguard("explain").arg(name).fails_with(&format!("{name} does not compile"));
    }
    sandbox.polyguard("explain none.c").fails_with("cannot read none.c");
    sandbox.polyguard("explain b.txt").fails_with("cannot tell the language of b.txt");
    sandbox.polyguard("explain").fails_with("is not in a Cargo project");
    sandbox.polyguard("explain a.c --function x").fails_with("no function with a loop matches `x`");
    sandbox.polyguard("explain a.c").env("PATH", "/none").fails_with("cannot find clang");
    sandbox.polyguard("explain b.rs").env("PATH", "/none").fails_with("cannot run `rustc`");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::with(&[("a.c", GEMM_C)]);
    let mut child = sandbox.polyguard("explain a.c").stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
}
