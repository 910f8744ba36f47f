//! A quick seeded slice of the main campaign. It needs the plugin from `cargo build --release`.

use std::process::Command;

const TECHNIQUES: &str = "register tiles,vectorised,unrolled and jammed,tiled,blocked,time tiles,wavefront,split at a pivot,expanded,threads";

#[test]
fn generated_nests_agree_and_reach_every_technique() {
    let output = Command::new(env!("CARGO_BIN_EXE_polyguard-fuzz"))
        .args(["nests", "500", "--min-fast=50", "--shrink=1", "--out", env!("CARGO_TARGET_TMPDIR")])
        .args(["--reach", TECHNIQUES])
        .output()
        .unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{stdout}{stderr}");
}
