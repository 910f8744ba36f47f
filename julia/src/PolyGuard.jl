"""
Runs plain, bounds-checked loops at the speed of tuned code, with the same bits and the same errors.

See [`@polyguard`](@ref), [`@polyguard_explain`](@ref) and [`PolyGuard.prepare`](@ref).
"""
module PolyGuard

using Libdl: Libdl

export @polyguard, @polyguard_explain
# Julia 1.10 cannot parse the keyword.
VERSION >= v"1.11" && eval(Expr(:public, :prepare, :routes))

"The package rests on internals of the compiler, which change from one minor version to the next."
const IS_KNOWN_JULIA = (VERSION.major, VERSION.minor) == (1, 12)

"Code that is compiled into a package image runs the plain method, and depends on this."
is_running(::Any)::Bool = false

include("library.jl")
include("definitions.jl")
include("explain.jl")
include("prepare.jl")

@static if IS_KNOWN_JULIA
    include("leaves.jl")
    include("shapes.jl")
    include("codegen.jl")
    include("outlined.jl")
    include("plans.jl")
    include("routes.jl")
    include("profile.jl")
    include("sampling.jl")
    include("worker.jl")
    include("sites.jl")
    include("specialise.jl")
else
    optimised(::Mode, f::F, args::Vararg{Any,N}) where {F,N} = f(args...)
end

include("precompile.jl")

function __init__()::Nothing
    # An image must hold no address of this process.
    ccall(:jl_generating_output, Cint, ()) == 0 || return nothing
    OBSTACLE[] = open_library()
    if isnothing(OBSTACLE[])
        # A new method invalidates what images hold, so that it is optimised on its first call.
        @eval is_running(::Nothing)::Bool = true
        atexit(stop_worker)
    else
        @warn "PolyGuard runs the plain methods: $(OBSTACLE[])"
    end
    return nothing
end

end
