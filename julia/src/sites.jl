# A site: the routes of one plain method for one set of types, and the code that chooses among them.
#
# A site belongs to one inference of the plain method, so a redefinition starts a new one. Routes are published
# whole, by atomic stores, and each says itself which shape and worlds it is for. Calls therefore take no lock.

mutable struct Site
    const call::Call
    const is_background::Bool
    "For all shapes, if that is compiled in the background."
    @atomic general::Union{Nothing,Route}
    "The general route is on its way, or there will be none."
    @atomic is_requested::Bool
    "For single shapes, in the order in which calls try them."
    const routes::Routes
    @atomic has_routes::Bool
    const profile::Profile
    "Of the profile."
    const lock::Threads.SpinLock
end

Site(call::Call, is_background::Bool)::Site = Site(call, is_background, nothing, false, empty_routes(), false, Profile(), Threads.SpinLock())

const SITES = IdDict{Core.CodeInstance,Site}()
const SITES_LOCK = Threads.SpinLock()

find_site(plain::Core.CodeInstance)::Union{Nothing,Site} = @lock SITES_LOCK get(SITES, plain, nothing)

function site_for(call::Call, is_background::Bool)::Site
    site = Site(call, is_background)
    return @lock SITES_LOCK get!(SITES, call.plain, site)
end

"The sites of all that inference has seen some code call, at any depth, nearest first."
function sites_under(code::Core.CodeInstance)::Vector{Site}
    reached, seen = Core.CodeInstance[code], Base.IdSet{Any}()
    push!(seen, code)
    for caller in reached, edge in (isdefined(caller, :edges) ? caller.edges : Core.svec())
        edge isa Core.CodeInstance && !(edge in seen) || continue
        push!(seen, edge)
        push!(reached, edge)
    end
    return Site[site for site in map(find_site, reached) if !isnothing(site)]
end

"""
The expression that runs the best route that is ready, or else `direct`. It looks at the call's shape
if `condition` holds, which is `false` or an expression.
"""
function calling_site(site::Site, @nospecialize(condition::Any), direct::Expr)::Expr
    run = quote
        $(site.is_background ? :(route === nothing && (route = general_route($site))) : nothing)
        route === nothing ? $direct : $(calling_route(site.call))
    end
    condition === false && return :(route = nothing; $run)
    return quote
        route, key, start = nothing, NO_KEY, NO_SAMPLE
        if $condition
            key = $(packing(site.call.extents))
            start = start_sample()
            route = shaped_route($site, key)
        end
        is_shaped = route !== nothing
        value = $run
        start == NO_SAMPLE || take_sample($site, key, is_shaped, start)
        value
    end
end

@inline function general_route(site::Site)::Union{Nothing,Route}
    route = @atomic :acquire site.general
    route !== nothing && is_current(route) && return route
    (@atomic :monotonic site.is_requested) || request(site, Base.tls_world_age())
    # The caller's loop may have no other, and the compile would wait for ever to collect garbage.
    GC.safepoint()
    return nothing
end

"Queues the compile of the general route for a world, and then those of the methods that it calls."
@noinline function request(site::Site, world::UInt)::Nothing
    site.is_background && lacks_general(site, world) && !(@atomicswap site.is_requested = true) || return nothing
    queue(GeneralJob(site, world))
    return nothing
end

"A task in an older world runs the plain method, or the two worlds would take turns to compile."
function lacks_general(site::Site, world::UInt)::Bool
    route = @atomic site.general
    return isnothing(route) || route.code.max_world < world
end

struct GeneralJob
    site::Site
    world::UInt
end

function ((; site, world)::GeneralJob)()::Nothing
    foreach(callee -> request(callee, world), sites_under(site.call.plain))
    if lacks_general(site, world)
        route = compile_route(site.call, NO_KEY, world)
        isnothing(route) && return nothing
        @atomic site.general = route
    end
    @atomic site.is_requested = false
    return nothing
end

"Counts a call. This is all that most calls pay while no shape is hot."
@inline needs_shape(site::Site)::Bool = count_call() | @atomic :monotonic site.has_routes

@noinline function shaped_route(site::Site, key::Key)::Union{Nothing,Route}
    for index in 1:MAX_ROUTES
        route = @inbounds @atomic :acquire site.routes[index]
        route === nothing && break
        route.key == key && is_current(route) && return route
    end
    return nothing
end

function routed_shapes(site::Site)::Vector{Vector{Int}}
    listed = @lock site.lock [@atomic site.routes[index] for index in 1:MAX_ROUTES]
    return [unpack(route.key, length(site.call.extents)) for route in listed if !isnothing(route) && is_current(route)]
end

function rank!(site::Site)::Nothing
    site.profile.compiles == 0 && return nothing
    rank!(site.routes, site.profile)
    has_routes = !isnothing(@atomic site.routes[1])
    has_routes == site.has_routes || @atomic site.has_routes = has_routes
    return nothing
end

@noinline function take_sample(site::Site, key::Key, is_routed::Bool, start::UInt64)::Nothing
    time = Float64(clock() - start)
    # A generator may not evaluate code, and a sample is not worth waiting for.
    !ccall(:jl_is_in_pure_context, Bool, ()) && trylock(site.lock) || return nothing
    record = try
        chosen = observe!(site.profile, key, is_routed, time)
        rank!(site)
        chosen
    finally
        unlock(site.lock)
    end
    isnothing(record) && return nothing
    job = ShapeJob(site, record, Base.tls_world_age())
    site.is_background ? queue(job) : job()
    return nothing
end

struct ShapeJob
    site::Site
    record::Record
    world::UInt
end

function ((; site, record, world)::ShapeJob)()::Nothing
    start, route = clock(), nothing
    try
        route = compile_route(site.call, record.key, world)
    finally
        @lock site.lock begin
            install!(site.profile, record, route, Float64(clock() - start))
            rank!(site)
        end
    end
    return nothing
end
