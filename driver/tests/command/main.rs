//! Runs the real command with real compilers. The option `trace` shows whether a fast path ran.

mod cargo;
mod cc;
mod explain;
mod install;
mod sandbox;
