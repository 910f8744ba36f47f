//! The command `polyguard`: it loads the pass into the user's compilers, and explains what it does.

mod cargo;
mod cc;
mod doctor;
mod explain;
mod options;
mod plugin;
mod process;
mod rustc;
mod tool;

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::options::Options;
use crate::plugin::Plugin;
use crate::tool::Kind;

/// Makes bounds-checked loops fast, in Rust, C and C++.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    options: options::Flags,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Run Cargo with the pass, as in `polyguard cargo build --release`
    Cargo(Verbatim),
    /// Run clang with the pass; use it as CC
    Cc(Verbatim),
    /// Run clang++ with the pass; use it as CXX
    #[command(name = "c++")]
    Cxx(Verbatim),
    /// Show what the pass does to each loop nest, or what stops it
    Explain(explain::Request),
    /// Print the plugin's path, for other build systems
    Path {
        /// The major version of the LLVM that will load it
        #[arg(long, value_name = "VERSION")]
        llvm: Option<u32>,
    },
    /// List the compilers that are installed, and test the plugin in each
    Doctor,
}

#[derive(Args)]
#[command(disable_help_flag = true)]
struct Verbatim {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Verbatim {
    /// Restores a leading `--`, which clap takes for its own.
    fn restore(mut self) -> Vec<OsString> {
        let before = env::args_os().nth_back(self.arguments.len());
        self.arguments.splice(0..0, before.filter(|argument| argument == "--"));
        self.arguments
    }
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        process::error(&error);
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    // Build scripts and tests inherit the role, and may still run `polyguard cc`.
    if let Some(role) = cargo::Role::inherited()
        && let Some(rustc) = env::args_os().nth(1).filter(|first| !is_ours(first))
    {
        match role.wrap(rustc, env::args_os().skip(2).collect())? {}
    }
    let Cli { options, action } = Cli::parse();
    let options = Options::new(options);
    match action {
        Action::Cargo(arguments) => match cargo::run(&options, &arguments.restore())? {},
        Action::Cc(arguments) => match cc::run(Kind::Clang, &options, &arguments.restore())? {},
        Action::Cxx(arguments) => match cc::run(Kind::ClangXx, &options, &arguments.restore())? {},
        Action::Explain(request) => explain::run(&request, &options)?,
        Action::Path { llvm } => {
            let plugin = llvm.map_or(Ok(Plugin::main()), |llvm| Plugin::for_llvm(llvm, "you asked for"))?;
            process::print(&[plugin.path()?.as_os_str().as_bytes(), b"\n"].concat())?;
        }
        Action::Doctor => return doctor::run(),
    }
    Ok(ExitCode::SUCCESS)
}

/// Whether a first argument is a flag or a subcommand, and not the name of a compiler.
fn is_ours(first: &OsString) -> bool {
    first.as_bytes().starts_with(b"-") || first == "help" || Cli::command().find_subcommand(first).is_some()
}
