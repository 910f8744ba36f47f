# The package as users get it: without its library, on another Julia, in their own package, and from `Pkg.add`.

const PACKAGE = dirname(@__DIR__)

const DEFINITION = """
@polyguard function gemm!(C, A, B)
    for i in axes(C, 1), j in axes(C, 2), k in axes(A, 2)
        C[i, j] += A[i, k] * B[k, j]
    end
    return C
end
"""
const WITH_OPTIONS = replace(DEFINITION, "@polyguard" => "@polyguard background=true adaptive=true", "gemm!" => "later!")
const PREPARED = """
$WITH_OPTIONS
const TYPES = NTuple{3,Matrix{Float64}}
@assert PolyGuard.prepare(later!, TYPES) && isempty(PolyGuard.routes(later!, TYPES))
@assert later!(zeros(40, 40), ones(40, 40), ones(40, 40))[1] == 40
"""
const CALLS = "for T in (Float64, Int); println(gemm!(zeros(T, 40, 40), ones(T, 40, 40), ones(T, 40, 40))[1]); end"

function warns_once((succeeded, output), advice)
    @test succeeded && endswith(output, "40.0\n40\n")
    @test count("Warning", output) == 1 && occursin(advice, output)
end

@testset "without its library" begin
    program = "using PolyGuard; $DEFINITION; $PREPARED; $CALLS"
    warns_once(julia(`-e $program`; POLYGUARD_LIBRARY="/no/such/library.so"), "Pkg.build")
    warns_once(julia(`-e $program`; POLYGUARD_LIBRARY=@__FILE__), "Pkg.build")
end

@testset "without Julia's compiler" begin
    warns_once(julia(`--compile=min -e $("using PolyGuard; $DEFINITION; $CALLS")`), "without `--compile`")
end

@testset "on another Julia" begin
    source = joinpath(PACKAGE, "src", "PolyGuard.jl")
    load = """
    as_future(code) = code isa Expr && code.head == :module ? (pushfirst!(code.args[3].args, :(const VERSION = v"1.99.0")); code) :
        code isa Expr ? Expr(code.head, map(as_future, code.args)...) : code
    include(as_future, $(repr(source)))
    using .PolyGuard
    """
    warns_once(julia(`-e $(load * DEFINITION * PREPARED * CALLS)`), "does not know Julia 1.99.0. Use Julia 1.12")
end

@testset "precompiled in a user's package" begin
    mktempdir() do folder
        symlink(PACKAGE, joinpath(folder, "PolyGuard"))
        mkpath(joinpath(folder, "User", "src"))
        write(joinpath(folder, "User", "Project.toml"), """
            name = "User"
            uuid = "0b6b1c52-7f0e-4a44-8d0b-3f6a5f1d9c11"
            [deps]
            PolyGuard = "6f0c2c1e-5b0a-4d57-9a3e-8e1d7c4b52a9"
            """)
        write(joinpath(folder, "User", "src", "User.jl"), """
            module User
            using PolyGuard
            $DEFINITION
            $PREPARED
            workload(C, A, B) = gemm!(C, A, B)[1]
            const AT_BUILD = workload(zeros(40, 40), ones(40, 40), ones(40, 40))
            end
            """)
        program = """
        using User
        C, A = zeros(40, 40), ones(40, 40)
        println(User.AT_BUILD, " ", User.workload(C, A, A))
        allocated(C, A) = @allocated User.workload(C, A, A)
        allocated(C, A)
        println("allocated ", allocated(C, A))
        try User.workload(C, A, ones(40, 39)) catch error; showerror(stdout, error) end
        User.PolyGuard.prepare(User.later!, User.TYPES)
        print(stderr, "prepared: ")
        User.later!(C, A, A)
        """
        depots = join([joinpath(folder, "depot"); DEPOT_PATH], ':')
        for _ in (:precompiling, :cached)
            succeeded, output = julia(`-e $program`; JULIA_LOAD_PATH="$folder:@stdlib", JULIA_DEPOT_PATH=depots, POLYGUARD_OPTIONS="trace")
            @test succeeded
            @test all(occursin(output), ("40.0 40.0", "nest 1: fast", "allocated 0", "40×39 Matrix{Float64} at index [1, 40]"))
            @test occursin(r"prepared: .*nest 1: fast", output)
        end
    end
end

@testset "Pkg.add from a git URL" begin
    mktempdir() do folder
        # A repository of the working tree, so that the test needs no commit.
        repository, root = mkdir(joinpath(folder, "repository")), dirname(PACKAGE)
        crates = filter(name -> isfile(joinpath(root, name, "Cargo.toml")), readdir(root))
        for name in ["Cargo.toml"; "Cargo.lock"; ".cargo"; "julia"; crates]
            cp(joinpath(root, name), joinpath(repository, name))
        end
        git = `git -C $repository -c user.name=test -c user.email=test@localhost`
        foreach(run, (`$git init --quiet`, `$git add .`, `$git commit --quiet --message=test`))
        program = """
        using Pkg
        Pkg.UPDATED_REGISTRY_THIS_SESSION[] = true
        empty!(Pkg.Registry.DEFAULT_REGISTRIES)
        Pkg.add(url=$(repr(repository)), subdir="julia")
        """
        project, depots = joinpath(folder, "project"), joinpath(folder, "depot") * ":"
        # The checkout's folder already has isl, which takes minutes to build.
        target = get(ENV, "CARGO_TARGET_DIR", joinpath(root, "target"))
        @test passes(`-e $program`; project, JULIA_DEPOT_PATH=depots, JULIA_PKG_OFFLINE="true", CARGO_TARGET_DIR=target)
        rm(repository; recursive=true)
        succeeded, output = julia(`-e $("using PolyGuard; $DEFINITION; $CALLS")`; project, JULIA_DEPOT_PATH=depots, CARGO_TARGET_DIR=folder, POLYGUARD_OPTIONS="trace")
        @test succeeded && count("nest 1: fast", output) == 2 && !occursin("Warning", output)
    end
end
