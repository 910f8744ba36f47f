//! What `explain` accepts, and how it compiles each kind so that the pass reports on it.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::MetadataCommand;

use super::{Reports, render};
use crate::cargo::{Role, Unit};
use crate::options::Options;
use crate::process;
use crate::rustc::{self, Rustc};
use crate::tool::{Kind, Tool};

const MANIFEST: &str = "Cargo.toml";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
    Ir,
    Rust,
    Cargo,
}

pub struct Input {
    /// Absolute, so that no compiler takes it for a flag. A folder for a Cargo project.
    pub path: PathBuf,
    pub language: Language,
    /// The one file of a Cargo project that is asked about.
    pub module: Option<PathBuf>,
}

impl Input {
    pub fn new(given: &Path) -> Result<Self> {
        File::open(given).with_context(|| format!("cannot read {}", given.display()))?;
        let mut path = path::absolute(given)?;
        if path.ends_with(MANIFEST) {
            path.pop();
        }
        if path.is_dir() {
            let path = path.canonicalize()?;
            let is_project = path.ancestors().any(|folder| folder.join(MANIFEST).exists());
            ensure!(is_project, "{} is not in a Cargo project; name a source file", path.display());
            return Ok(Self { path, language: Language::Cargo, module: None });
        }
        let language = match path.extension().and_then(OsStr::to_str).unwrap_or_default() {
            "c" | "i" => Language::C,
            "cc" | "cpp" | "cxx" | "c++" | "C" | "ii" => Language::Cxx,
            "f" | "F" | "f90" | "F90" | "f95" | "f03" | "f08" => Language::Fortran,
            "ll" | "bc" => Language::Ir,
            "rs" => Language::Rust,
            _ => bail!(
                "cannot tell the language of {}; name a .c, .cpp, .f90, .rs, .ll or .bc file, or a Cargo project",
                given.display()
            ),
        };
        // A module of a package does not compile without its crate and their dependencies.
        let file = path.canonicalize()?;
        let package = file.ancestors().find(|folder| folder.join(MANIFEST).exists());
        Ok(
            match package
                .filter(|package| language == Language::Rust && file.starts_with(package.join("src")))
            {
                Some(package) => Self { path: package.into(), language: Language::Cargo, module: Some(file) },
                None => Self { path, language, module: None },
            },
        )
    }

    pub fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn compile(&self, reports: &Reports, options: &Options, flags: &[OsString]) -> Result<()> {
        let kind = match self.language {
            Language::C => Kind::Clang,
            Language::Cxx => Kind::ClangXx,
            Language::Fortran => Kind::Flang,
            Language::Ir => Kind::Opt,
            Language::Rust => return self.check(&self.rustc(reports, options, flags)?),
            Language::Cargo => return self.cargo(reports, options, flags),
        };
        self.compile_with(&kind.find()?, reports, options, flags)
    }

    pub fn compile_with(
        &self,
        tool: &Tool,
        reports: &Reports,
        options: &Options,
        flags: &[OsString],
    ) -> Result<()> {
        let mut command = tool.command(options)?;
        reports.request(&mut command);
        match tool.kind {
            Kind::Opt => command
                .args(["-passes=default<O3>", "-disable-output"])
                .args(flags)
                .arg(self.without_mark(reports)?),
            Kind::Flang => command
                .args(["-O3", "-g", "-c", "-module-dir"])
                .arg(reports.scratch(""))
                .args(flags)
                .arg(&self.path),
            // ThinLTO in the user's flags would leave the pass to a linker.
            _ => command
                .args(["-O3", "-g", "-fstandalone-debug", "-c", "-fno-discard-value-names"])
                .args(flags)
                .arg("-fno-lto")
                .arg(&self.path),
        };
        if tool.kind != Kind::Opt {
            command.arg("-o").arg(reports.scratch("output.o"));
        }
        self.check(&process::output(&mut command)?)
    }

    /// LLVM's parser rejects a byte-order mark.
    fn without_mark(&self, reports: &Reports) -> Result<PathBuf> {
        let bytes = fs::read(&self.path)?;
        let Some(rest) = bytes.strip_prefix(BYTE_ORDER_MARK) else { return Ok(self.path.clone()) };
        let copy = reports.scratch(&format!("{}.ll", self.name()));
        fs::write(&copy, rest)?;
        Ok(copy)
    }

    /// As a library, a file compiles with or without `main`.
    fn rustc(&self, reports: &Reports, options: &Options, flags: &[OsString]) -> Result<Output> {
        let rustc = Rustc::probe(Command::new(rustc::program()))?;
        let given = Unit::new(flags);
        let stem = self.name().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let run = |edition: Option<&str>| {
            let mut command = Command::new(rustc::program());
            options.export(&mut command);
            reports.request(&mut command);
            rustc.load(&mut command, given.crate_name().unwrap_or(&stem))?;
            command.args(given.crate_name().is_none().then(|| format!("--crate-name={stem}")));
            command.args(["--crate-type=lib", "--emit=obj", "--cap-lints=allow", "-Copt-level=3"]);
            // Nothing may call a lone file's private functions.
            command.arg("-Clink-dead-code").args(rustc::EXPLAIN_FLAGS).args(edition).args(flags);
            process::output(command.arg("--out-dir").arg(reports.scratch("")).arg(&self.path))
        };
        if given.edition().is_some() {
            return run(None);
        }
        // A lone file does not name its edition. The right one has no errors, or the fewest.
        let new = run(Some("--edition=2024"))?;
        if new.status.success() {
            return Ok(new);
        }
        let old = run(Some("--edition=2021"))?;
        Ok(if old.status.success() || old.stderr.len() < new.stderr.len() { old } else { new })
    }

    /// Dependencies stay built in a folder of their own, apart from the user's builds.
    fn cargo(&self, reports: &Reports, options: &Options, flags: &[OsString]) -> Result<()> {
        let metadata = MetadataCommand::new().cargo_path("cargo").current_dir(&self.path).no_deps().exec();
        let folder = metadata.context("cannot read the Cargo project")?.target_directory.join("polyguard");
        let mut cargo = Role::Explain.cargo(options)?;
        reports.request(&mut cargo);
        let given = Unit::new(flags);
        let has_profile = given.has("--release") || given.has("-r") || given.profile().is_some();
        cargo.current_dir(&self.path).arg("build").args((!has_profile).then_some("--release")).args(flags);
        cargo.env("CARGO_TARGET_DIR", &folder).env("CARGO_BUILD_BUILD_DIR", &folder);
        cargo.env("CARGO_PROFILE_RELEASE_LTO", "false");
        let status = cargo.stdout(std::io::stderr()).status().context("cannot run `cargo`")?;
        ensure!(status.success(), "{} does not compile", self.path.display());
        Ok(())
    }

    pub fn check(&self, output: &Output) -> Result<()> {
        let messages = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "{} does not compile:\n{}",
            self.path.display(),
            render::printable_lines(messages.trim_end()).join("\n")
        );
        Ok(())
    }
}
