//! `polyguard explain`: compiles the input, collects the pass's reports, and renders them.

mod input;
mod render;
mod reports;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use polyguard_report::is_named;
use wildmatch::WildMatch;

pub use self::input::Input;
use self::input::Language;
use self::render::Format;
pub use self::reports::Reports;
use crate::options::Options;
use crate::process;

#[derive(Args)]
pub struct Request {
    /// A file of C, C++, Fortran, Rust or LLVM IR, or a Cargo project
    #[arg(value_name = "FILE|FOLDER", default_value = ".", allow_hyphen_values = true)]
    input: PathBuf,
    /// Print JSON, for tools
    #[arg(long, group = "format")]
    json: bool,
    /// Print each control-flow graph, for Graphviz
    #[arg(long, group = "format")]
    dot: bool,
    /// Write one self-contained page
    #[arg(long, group = "format")]
    html: bool,
    /// Write to this file
    #[arg(short, long, value_name = "OUT", allow_hyphen_values = true)]
    output: Option<PathBuf>,
    /// Show only the functions whose name or symbol matches
    #[arg(long, value_name = "GLOB")]
    function: Vec<String>,
    /// Add the statements and the schedule to the text
    #[arg(short, long)]
    verbose: bool,
    /// Flags for the compiler, or for `cargo build`
    #[arg(last = true)]
    flags: Vec<OsString>,
}

impl Request {
    fn format(&self) -> Format {
        let flags = [(self.json, Format::Json), (self.dot, Format::Dot), (self.html, Format::Html)];
        flags.into_iter().find_map(|(is_set, format)| is_set.then_some(format)).unwrap_or(Format::Text)
    }
}

pub fn run(request: &Request, options: &Options) -> Result<()> {
    let input = Input::new(&request.input)?;
    if let Some(output) = &request.output {
        ensure!(!is_same_file(output, &request.input), "the output would overwrite {}", output.display());
    }

    let reports = Reports::new()?;
    input.compile(&reports, options, &request.flags)?;
    let mut functions = reports.read()?;
    if input.language != Language::Ir {
        // Templates and generics bring the libraries' own loops into the user's code, who cannot change them.
        reports::keep_nests_in(&mut functions, reports::is_users);
    }
    if let Some(module) = &input.module {
        reports::keep_nests_in(&mut functions, |location| is_same_file(location.file.as_ref(), module));
    }
    if !request.function.is_empty() {
        let globs: Vec<_> = request.function.iter().map(|glob| WildMatch::new(glob)).collect();
        functions.retain(|function| globs.iter().any(|glob| is_named(&function.symbol, glob)));
        ensure!(!functions.is_empty(), "no function with a loop matches `{}`", request.function.join("`, `"));
    }

    let format = request.format();
    let text = render::render(format, &functions, request.verbose);
    let path = match (&request.output, format) {
        (Some(path), _) => path.clone(),
        (None, Format::Html) => new_page(&input)?,
        (None, Format::Text) => return process::write(anstream::stdout(), text.as_bytes()),
        (None, _) => return process::print(text.as_bytes()),
    };
    let text = if format == Format::Text { anstream::adapter::strip_str(&text).to_string() } else { text };
    fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    if format == Format::Html {
        process::note(&format!("wrote {}", path.display()));
    }
    Ok(())
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(a).is_some() && identity(a) == identity(b)
}

/// Creates a file in the current folder, under a name that nothing has yet.
fn new_page(input: &Input) -> Result<PathBuf> {
    let stem = format!("polyguard-{}", input.name());
    let mut path = PathBuf::from(format!("{stem}.html"));
    for number in 2.. {
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                path = format!("{stem}-{number}.html").into()
            }
            result => {
                result.with_context(|| format!("cannot write {}", path.display()))?;
                break;
            }
        }
    }
    Ok(path)
}
