//! Running other programs, and speaking to the user.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Output};

use anyhow::{Context, Error, Result};
use clap::builder::styling::{AnsiColor, Style};

/// Becomes `command`, so that its streams, signals and exit status are the caller's to see.
pub fn exec(command: &mut Command) -> Result<Infallible> {
    Err(command.exec()).with_context(|| cannot_run(command))
}

pub fn output(command: &mut Command) -> Result<Output> {
    command.output().with_context(|| cannot_run(command))
}

fn cannot_run(command: &Command) -> String {
    format!("cannot run `{}`", command.get_program().display())
}

/// A flag such as `-fpass-plugin=PATH`, whose value need not be UTF-8.
pub fn flag(prefix: &str, value: impl AsRef<OsStr>) -> OsString {
    [prefix.as_ref(), value.as_ref()].into_iter().collect()
}

pub fn print(bytes: &[u8]) -> Result<()> {
    write(io::stdout(), bytes)
}

/// A reader that has left, as `head` does, is no error.
pub fn write(mut stream: impl Write, bytes: &[u8]) -> Result<()> {
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the output"),
    }
}

pub fn error(error: &Error) {
    say(AnsiColor::Red, "error", &format!("{error:#}"));
}

pub fn warn(message: &str) {
    say(AnsiColor::Yellow, "warning", message);
}

pub fn note(message: &str) {
    say(AnsiColor::Cyan, "note", message);
}

fn say(colour: AnsiColor, level: &str, message: &str) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    // If standard error is closed, there is nobody to tell.
    let _ = writeln!(anstream::stderr(), "polyguard: {style}{level}{style:#}: {message}");
}
