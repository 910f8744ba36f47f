# Compiling ahead of need, and a view of what has been compiled.

"""
    PolyGuard.prepare(f, types) -> Bool

Compiles `f` for arguments of these types, with every `@polyguard` method that it is inferred to call,
so that its first call runs at full speed. `f` need not have the macro itself, and does not run.
Like `precompile`, this returns when the work is done, and says whether the call could be compiled.

```julia
PolyGuard.prepare(gemm!, (Matrix{Float64}, Matrix{Float64}, Matrix{Float64}))
```
"""
function prepare(@nospecialize(f::Any), @nospecialize(types::Union{Tuple,Type{<:Tuple}}))::Bool
    signature = Base.signature_type(f, types)
    precompile(signature) || return false
    isnothing(OBSTACLE[]) || return true
    world = Base.get_world_counter()
    sites = filter(site -> site.is_background, sites_of(signature, world))
    foreach(site -> request(site, world), sites)
    isempty(sites) || finish_jobs()
    return true
end

"""
    PolyGuard.routes(f, types) -> Vector{Vector{Int}}

The shapes for which an `adaptive=true` method now has routes, in the order in which calls try them.
A shape lists the sizes of the arguments' arrays and the lengths of their unit ranges, from left to right.
"""
function routes(@nospecialize(f::Any), @nospecialize(types::Union{Tuple,Type{<:Tuple}}))::Vector{Vector{Int}}
    sites = isnothing(OBSTACLE[]) ? sites_of(Base.signature_type(f, types), Base.get_world_counter()) : []
    return isempty(sites) ? [] : routed_shapes(first(sites))
end

function sites_of(@nospecialize(signature::Type), world::UInt)::Vector
    code = infer(signature, world)
    return isnothing(code) ? Site[] : sites_under(code)
end
