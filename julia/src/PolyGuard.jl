"""
Runs plain, bounds-checked loops at the speed of tuned code, with the same bits and the same errors.

See [`@polyguard`](@ref) and [`@polyguard_explain`](@ref).
"""
module PolyGuard

using Libdl: Libdl

export @polyguard, @polyguard_explain

"The package rests on internals of the compiler, which change from one minor version to the next."
const IS_KNOWN_JULIA = (VERSION.major, VERSION.minor) == (1, 12)

"Code that is compiled into a package image runs the plain method, and depends on this."
is_running(::Any)::Bool = false

include("library.jl")
include("definitions.jl")
include("explain.jl")

@static if IS_KNOWN_JULIA
    include("leaves.jl")
    include("codegen.jl")
    include("specialise.jl")
else
    optimised(f::F, args::Vararg{Any,N}) where {F,N} = f(args...)
end

function __init__()::Nothing
    # An image must hold no address of this process.
    ccall(:jl_generating_output, Cint, ()) == 0 || return nothing
    OBSTACLE[] = open_library()
    if isnothing(OBSTACLE[])
        # A new method invalidates what images hold, so that it is optimised on its first call.
        @eval is_running(::Nothing)::Bool = true
    else
        @warn "PolyGuard runs the plain methods: $(OBSTACLE[])"
    end
    return nothing
end

end
