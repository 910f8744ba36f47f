# Each file runs in a process of its own, since the cases differ in flags and in what has happened before.

using PolyGuard, Test

"Runs Julia on this package. Returns whether it succeeded, and all that it printed."
function julia(arguments::Cmd; project=dirname(@__DIR__), environment...)
    output = IOBuffer()
    command = `$(Base.julia_cmd()[1]) --startup-file=no --depwarn=error --project=$project $arguments`
    command = addenv(command, "JULIA_LOAD_PATH" => "@:@stdlib", (string(name) => value for (name, value) in environment)...)
    return success(pipeline(command; stdout=output, stderr=output)), String(take!(output))
end

function passes(arguments::Cmd; options...)
    succeeded, output = julia(arguments; options...)
    succeeded || print(output)
    return succeeded
end

script(name) = joinpath(@__DIR__, name)

@testset verbose = true "PolyGuard" begin
    @testset "static checks" begin
        @test isempty(detect_ambiguities(PolyGuard))
        @test isempty(detect_unbound_args(PolyGuard))
        @test isempty(Docs.undocumented_names(PolyGuard))
    end
    cases = [
        ("kernels.jl", `--threads=2`),
        ("kernels.jl", `--check-bounds=yes`),
        ("forms.jl", ``),
        ("definitions.jl", ``),
        ("runtime.jl", `--threads=4`),
        ("background.jl", `--threads=1`),
        ("adaptive.jl", `--threads=2`),
    ]
    verdicts = asyncmap(((name, flags),) -> passes(`$flags $(script(name))`; POLYGUARD_OPTIONS="trace"), cases; ntasks=2)
    @testset "$name $flags" for ((name, flags), has_passed) in zip(cases, verdicts)
        @test has_passed
    end
    @testset "costs" begin
        @test passes(`$(script("costs.jl"))`; POLYGUARD_OPTIONS="")
    end
    include("profile.jl")
    include("exit.jl")
    include("installation.jl")
end
