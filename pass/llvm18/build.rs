//! Keeps libLLVM out of the plugin, which takes LLVM from its host.
//!
//! `llvm-plugin` asks the linker for the library. In a host of another version a second LLVM would
//! abort as it loads, before the plugin could say what is wrong. So the linker finds an empty one.

use std::path::PathBuf;

fn main() {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo names a folder"));
    std::fs::write(out.join("libLLVM.so"), "/* An empty linker script. */\n")
        .expect("the folder is writable");
    println!("cargo::rustc-link-search=native={}", out.display());
    // Other versions lack some of the functions, and are to get as far as the message.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,lazy");
    println!("cargo::rerun-if-changed=build.rs");
}
