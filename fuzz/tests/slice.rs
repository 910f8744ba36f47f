//! Quick seeded slices of the main campaign. It needs the plugin from `cargo build --release`.

use std::process::Command;

const TECHNIQUES: &str = "register tiles,vectorised,unrolled and jammed,tiled,blocked,time tiles,wavefront,split at a pivot,expanded,threads";

#[test]
fn generated_nests_agree_and_reach_every_technique() {
    campaign(&["500", "--reach", TECHNIQUES]);
}

#[test]
fn generated_nests_agree_on_aarch64() {
    campaign(&["100", "--aarch64", "--reach", "register tiles,vectorised,unrolled and jammed"]);
}

fn campaign(arguments: &[&str]) {
    let output = Command::new(env!("CARGO_BIN_EXE_polyguard-fuzz"))
        .args(["nests", "--min-fast=50", "--shrink=1", "--out", env!("CARGO_TARGET_TMPDIR")])
        .args(arguments)
        .output()
        .unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{stdout}{stderr}");
}
