# A route: optimised code that was compiled after its callers, which reach it through a pointer.
#
# Julia cannot invalidate such a call. So each call tests that its own world is one in which the route's
# inference holds, and a redefinition ends that range before any task can see the new world.

mutable struct Route
    "`NO_KEY` if it takes all shapes."
    const key::Key
    "From leaves to the result. An opaque closure is Julia's one indirect call that boxes nothing."
    const closure::Core.OpaqueClosure
    const code::Core.CodeInstance

    Route(key::Key, @nospecialize(closure::Core.OpaqueClosure), code::Core.CodeInstance) = new(key, closure, code)
end

@inline function is_current(route::Route)::Bool
    return (@atomic :monotonic route.code.min_world) <= Base.tls_world_age() <= (@atomic :monotonic route.code.max_world)
end

is_outdated(route::Route)::Bool = (@atomic :monotonic route.code.max_world) < Base.tls_world_age()

"Julia 1.12 miscompiles a call of a closure that takes only references, so each takes an unused `Bool` first."
closure_type(call::Call)::DataType = Core.OpaqueClosure{Tuple{Bool,parameter_types(call)...},call.plain.rettype}

"The expression that runs the variable `route` for a call."
function calling_route(call::Call)::Expr
    type = closure_type(call)
    # A closure sets the world that it was made in, but dynamic calls must see the caller's.
    fields = Any[name == :world ? :(Base.tls_world_age() % Int) : :(getfield(closure, $(QuoteNode(name)))) for name in fieldnames(type)]
    return :(let closure = route.closure::$type
        $(Expr(:call, Expr(:new, type, fields...), false, leaf_values(call)...))
    end)
end

"Any definition during inference makes its result end at that world. So many attempts try for one that lasts."
const MAX_ATTEMPTS = 4

function lasting_plan(call::Call, shape::Vector{Int}, world::UInt)::Plan
    planned = plan(call, shape, world)
    for _ in 2:MAX_ATTEMPTS
        latest = Base.get_world_counter()
        planned.code.max_world < latest <= call.plain.max_world || break
        planned = plan(call, shape, latest)
    end
    return planned
end

"Compiles down to machine code. `nothing` if no loop has changed, or after an error, which must not reach a caller."
function compile_route(call::Call, key::Key, world::UInt)::Union{Nothing,Route}
    try
        planned = lasting_plan(call, key == NO_KEY ? Int[] : unpack(key, length(call.extents)), world)
        bitcode = bitcode_of(planned)
        isnothing(bitcode) && return nothing
        leaves = Any[leaf_name(index) for index in eachindex(call.leaves)]
        body = calling_bitcode(call, compile_outlined(bitcode), leaves)
        arguments, result = closure_type(call).parameters
        closure = Core.eval(PolyGuard, Expr(:opaque_closure, arguments, result, result, false, :((unused, $(leaves...)) -> $body)))
        return Route(key, closure, planned.code)
    catch error
        error isa InterruptException && rethrow()
        @warn "PolyGuard could not compile a route for $(method_of(call))" exception = (error, catch_backtrace())
        return nothing
    end
end
