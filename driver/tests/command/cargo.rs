//! `polyguard cargo`.

use crate::sandbox::{Expect, GEMM_RS, Sandbox};

const MANIFEST: &str = r#"
package = { name = "app", edition = "2024" }
dependencies = { kernel = { path = "../kernel" } }
"#;

const MAIN: &str = r#"
fn main() {
    let n = std::hint::black_box(64);
    let (mut c, a) = (vec![0.0; n * n], vec![1.0; n * n]);
    kernel::gemm(&mut c, &a, &a, n);
    assert_eq!(c[0], 64.0);
    assert_eq!(std::env::var_os("RUSTC_BOOTSTRAP"), None);
    print!("{}", cfg!(mine));
}
"#;

/// A program whose gemm is in a dependency outside its workspace.
pub fn project() -> Sandbox {
    Sandbox::with(&[
        ("app/Cargo.toml", MANIFEST),
        ("app/src/main.rs", MAIN),
        ("kernel/Cargo.toml", r#"package = { name = "kernel", edition = "2024" }"#),
        ("kernel/src/lib.rs", GEMM_RS),
    ])
}

const RUN: &str = "cargo run --release --manifest-path app/Cargo.toml";

fn traced() -> String {
    format!("--options trace {RUN}")
}

#[test]
fn a_change_of_command_or_options_is_never_stale() {
    let sandbox = project();
    let plain = || sandbox.command("cargo").args(RUN.split(' ').skip(1)).succeeds();
    assert!(!plain().took_fast_path());
    assert!(sandbox.polyguard(&traced()).succeeds().took_fast_path());
    assert!(!sandbox.polyguard(&traced()).succeeds().stderr.contains("Compiling"));
    assert!(!sandbox.polyguard(RUN).succeeds().took_fast_path());
    assert!(sandbox.polyguard(RUN).env("POLYGUARD_OPTIONS", "trace;threads").succeeds().took_fast_path());
    assert!(!plain().took_fast_path());
}

#[test]
fn the_users_flags_and_wrapper_stay() {
    let sandbox = project();
    sandbox.script("log", r#"echo "$@" >>"$0.txt"; exec "$@""#);
    let config = "build.rustc-wrapper = './log'\ntarget.'cfg(unix)'.rustflags = ['--cfg', 'mine']";
    sandbox.write(".cargo/config.toml", config);
    let ran = sandbox.polyguard(&traced()).succeeds();
    assert!(ran.took_fast_path() && ran.stdout == "true");
    assert!(sandbox.read("log.txt").contains("-Cmetadata=polyguard-"));
}

#[test]
fn each_mode_of_lto_gets_the_fast_path() {
    let sandbox = project();
    let modes = [
        ("CARGO_PROFILE_RELEASE_LTO", "thin"),
        ("CARGO_PROFILE_RELEASE_LTO", "fat"),
        ("RUSTFLAGS", "-Clinker-plugin-lto -Clinker=clang-22 -Clink-arg=-fuse-ld=lld"),
    ];
    for (name, value) in modes {
        assert!(sandbox.polyguard(&traced()).env(name, value).succeeds().took_fast_path(), "{value}");
    }
}

#[test]
fn stable_stays_stable() {
    let sandbox = project();
    // As `autocfg` probes, through the wrapper.
    let probe = r#"fn main() {
        let variable = |name| std::env::var_os(name);
        let mut rustc = std::process::Command::new(variable("RUSTC_WRAPPER").unwrap());
        rustc.arg(variable("RUSTC").unwrap()).args(["-O", "-Zshare-generics", "--print=sysroot"]);
        assert!(variable("RUSTC_BOOTSTRAP").is_none() && !rustc.status().unwrap().success());
    }"#;
    sandbox.write("kernel/build.rs", probe);
    sandbox.write("kernel/src/lib.rs", &format!("#![feature(never_type)]\n{GEMM_RS}"));
    let stderr = sandbox.polyguard(RUN).exits_with(101).stderr;
    assert!(stderr.contains("`never_type` is not in the list of allowed features"), "{stderr}");
}

#[test]
fn a_debug_build_draws_a_warning() {
    let stderr = project().polyguard(&RUN.replace("--release", "")).succeeds().stderr;
    assert_eq!(stderr.matches("needs opt-level 2 or 3").count(), 1, "{stderr}");
}

#[test]
fn an_old_rustc_is_named() {
    let sandbox = project();
    let rustc = sandbox.script("rustc", "printf 'release: 1.70.0\\nLLVM version: 16.0.2\\n'");
    let stderr = sandbox.polyguard(&RUN.replace("run", "build")).env("RUSTC", rustc).exits_with(101).stderr;
    assert!(
        stderr.contains("rustc 1.70.0 uses LLVM 16, but this polyguard is built for LLVM 22"),
        "{stderr}"
    );
}
