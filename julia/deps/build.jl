# Builds the library. Pkg installs only this folder of the repository, so the rest is fetched from the same revision.

using LibGit2: LibGit2
using Libdl: Libdl
using TOML: TOML

const PACKAGE = dirname(@__DIR__)
const LIBRARY_NAME = "libpolyguard.$(Libdl.dlext)"

"Builds in a checkout, and returns the library's path."
function build(checkout::String)::String
    isnothing(Sys.which("cargo")) && error("PolyGuard needs Rust's `cargo` to build its library.")
    run(Cmd(`cargo build --release --locked --package polyguard-plugin`; dir=checkout))
    return joinpath(checkout, get(ENV, "CARGO_TARGET_DIR", "target"), "release", LIBRARY_NAME)
end

"Clones the repository that the manifest names, at the revision that it names."
function clone(checkout::String)::Nothing
    manifest = TOML.parsefile(Base.project_file_manifest_path(Base.active_project()))
    entry = only(manifest["deps"]["PolyGuard"])
    haskey(entry, "repo-url") || error("Add PolyGuard by its repository's URL, or set POLYGUARD_LIBRARY.")
    LibGit2.with(LibGit2.clone(entry["repo-url"], checkout)) do repository
        revision = get(entry, "repo-rev", "HEAD")
        is_branch = !isnothing(LibGit2.lookup_branch(repository, "origin/$revision", true))
        commit = LibGit2.revparseid(repository, is_branch ? "origin/$revision" : revision)
        LibGit2.checkout!(repository, string(commit))
    end
    return nothing
end

if isfile(joinpath(dirname(PACKAGE), "Cargo.lock"))
    build(dirname(PACKAGE))
elseif !haskey(ENV, "POLYGUARD_LIBRARY")
    mktempdir() do checkout
        clone(checkout)
        cp(build(checkout), joinpath(@__DIR__, LIBRARY_NAME); force=true)
    end
end
