//! `polyguard cc` and `polyguard c++`: clang with the plugin in the compiler and, under LTO, in the linker.

mod link;

use std::convert::Infallible;
use std::ffi::OsString;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use itertools::chain;

use self::link::Link;
use crate::options::Options;
use crate::process::{self, flag};
use crate::tool::{Kind, Tool};

const USE_LLD: &str = "-fuse-ld=lld";

pub fn run(kind: Kind, options: &Options, arguments: &[OsString]) -> Result<Infallible> {
    process::exec(&mut command(&kind.find()?, options, arguments)?)
}

pub fn command(clang: &Tool, options: &Options, arguments: &[OsString]) -> Result<Command> {
    // clang knows its inner tools only by the first argument.
    if arguments.first().is_some_and(|first| first.as_encoded_bytes().starts_with(b"-cc1")) {
        let mut command = Command::new(&clang.path);
        command.args(arguments);
        return Ok(command);
    }
    let mut command = clang.command(options)?;
    let Some(mut link) = Link::plan(clang, None, arguments)? else {
        command.args(arguments);
        return Ok(command);
    };
    // Ahead of the user's flags, this yields to a linker that they choose.
    if link.uses_lto()
        && link.lld().is_none()
        && let Some(with_lld) = Link::plan(clang, Some(USE_LLD), arguments)?
        && with_lld.lld().is_some_and(|lld| lld.llvm == clang.llvm)
    {
        command.arg(USE_LLD);
        link = with_lld;
    }
    // A library must follow the objects, but whatever follows `--` is a file.
    let (flags, files) = arguments.split_at(arguments.iter().take_while(|&word| word != "--").count());
    let added = linker_flags(clang, &link, options)?.into_iter().flat_map(|flag| ["-Xlinker".into(), flag]);
    command.args(flags).args(added).args(files);
    Ok(command)
}

fn linker_flags(clang: &Tool, link: &Link, options: &Options) -> Result<Vec<OsString>> {
    let openmp = (options.needs_openmp() && !link.has_openmp()).then(|| "-lgomp".into());
    let lto = match lto_flags(clang, link, options) {
        Ok(flags) => flags,
        Err(error) if link.uses_thin_lto() => {
            bail!(
                "under ThinLTO the pass runs in the linker, and {error:#}; install lld-{} and link with {USE_LLD}",
                clang.llvm
            )
        }
        // In every other mode, the compiler has run the pass already.
        Err(_) => Vec::new(),
    };
    Ok(chain!(openmp, lto).collect())
}

/// lld optimises bitcode even without `-flto`, and loads the plugin only if it meets some.
fn lto_flags(clang: &Tool, link: &Link, options: &Options) -> Result<Vec<OsString>> {
    let Some(lld) = link.lld() else { bail!("`{}` cannot load it", link.linker.display()) };
    let plugin = lld.plugin()?;
    ensure!(
        lld.llvm >= clang.llvm,
        "`{}` uses LLVM {}, but clang uses LLVM {}",
        lld.path.display(),
        lld.llvm,
        clang.llvm
    );
    // The keys of lld's cache leave out plugins, so each stamp gets its own folder.
    let cache = link.cache().map(|folder| flag(link::CACHE_FLAG, folder.join(options.stamp(plugin))));
    Ok(chain!([flag("--load-pass-plugin=", plugin.path()?)], cache).collect())
}
