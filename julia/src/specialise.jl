# `optimised(mode, f, args...)`: a generated function whose body runs the optimised code of that call.

"Inference of a method's callees may come back here. So many calls may wait for one another."
const MAX_PENDING = 8

"The option, or `:by_shape` for the part of an adaptive method that stays out of its callers."
const Adaptivity = Union{Bool,Symbol}

"A call whose body is being made."
struct Pending
    types::Vector{Any}
    is_background::Bool
end

"The body for a call, and the code that it was made from if there is any."
function specialise(types::Vector{Any}, is_background::Bool, adaptive::Adaptivity, world::UInt)::Tuple{Expr,Vector{Core.CodeInstance}}
    pending = get!(Vector{Pending}, task_local_storage(), specialise)::Vector{Pending}
    # A recursive call runs the plain method, and inference then sees the cycle.
    is_recursive = any(each -> each.types == types, pending) || length(pending) == MAX_PENDING
    (!isnothing(OBSTACLE[]) || is_recursive) && return calling_plain(types), []
    # A caller that must not wait for its own compile must not wait for its callees' either.
    is_background |= !isempty(pending) && last(pending).is_background
    push!(pending, Pending(types, is_background))
    try
        call = take_apart(types, world)
        return isnothing(call) ? (calling_plain(types), []) : specialise(call, is_background, adaptive, world)
    finally
        pop!(pending)
    end
end

function specialise(call::Call, is_background::Bool, adaptive::Adaptivity, world::UInt)::Tuple{Expr,Vector{Core.CodeInstance}}
    is_adaptive = adaptive !== false && !isempty(call.extents)
    # Julia may ask for one body several times, and the first answer decides where it compiles.
    site = is_background || is_adaptive ? site_for(call, is_background) : find_site(call.plain)
    plain, general = calling_plain(call.types), :(optimised($(Mode{false,false}()), f, args...))
    if adaptive === :by_shape
        return annotated(:noinline, calling_site(site, true, general)), [call.plain]
    elseif !isnothing(site) && site.is_background
        # The first call has one function less to compile.
        return annotated(:inline, calling_site(site, is_adaptive && :(needs_shape($site)), plain)), [call.plain]
    elseif is_adaptive
        return annotated(:inline, :(needs_shape($site) ? optimised($(Mode{false,:by_shape}()), f, args...) : $general)), [call.plain]
    end
    planned = plan(call, Int[], world)
    bitcode = bitcode_of(planned)
    # Each copy of bitcode would be compiled again.
    body = isnothing(bitcode) ? plain : annotated(:noinline, calling_bitcode(call, bitcode, leaf_values(call)))
    return body, [call.plain, planned.code]
end

annotated(inlining::Symbol, body::Expr)::Expr = Expr(:block, Expr(:meta, inlining), body)

function generate(world::UInt, method::Method, is_background::Bool, @nospecialize(adaptive::Adaptivity), @nospecialize(_F), @nospecialize(_N),
    @nospecialize(_self), @nospecialize(_mode), @nospecialize(F::Type), @nospecialize(arguments::Tuple))::Core.CodeInfo
    body, dependencies = specialise(Any[F, arguments...], is_background, adaptive, world)
    push!(dependencies, infer(Tuple{typeof(is_running),Nothing}, world))
    stub = Core.GeneratedFunctionStub(Returns(body), Core.svec(:self, :mode, :f, :args), Core.svec())
    generated = stub(world, method)::Core.CodeInfo
    # The interpreter hangs on such edges, and runs only plain methods anyway.
    is_interpreted() && return generated
    generated.edges = Core.svec(something(generated.edges, ())..., dependencies...)
    generated.min_world = maximum(code -> code.min_world, dependencies)
    generated.max_world = minimum(code -> code.max_world, dependencies)
    return generated
end

@eval function optimised(mode::Mode{Background,Adaptive}, f::F, args::Vararg{Any,N}) where {Background,Adaptive,F,N}
    $(Expr(:meta, :generated_only))
    $(Expr(:meta, :generated, generate))
end
