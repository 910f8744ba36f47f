# `optimised(f, args...)`: a generated function whose body is the optimised code of that call.

struct Plan
    "The plain method."
    method::Method
    result::DataType
    leaves::Vector{Leaf}
    "Of `run!` for this call."
    code::Core.CodeInstance
end

"`nothing` if a call with these types never returns, or its arguments cannot be taken apart."
function plan(types::Vector{Any}, world::UInt)::Union{Nothing,Plan}
    plain = infer(Tuple{types...}, world)
    (isnothing(plain) || plain.rettype === Union{}) && return nothing
    method, leaves = Compiler.get_ci_mi(plain).def::Method, Leaf[]
    names = Base.method_argnames(method)
    for index in eachindex(types)
        add_leaves!(leaves, types[index], string(names[min(index, end)]), argument(index)) || return nothing
    end
    result = Result{plain.rettype}
    code = infer(Tuple{typeof(run!),Val{Tuple{types...}},result,Any[leaf.type for leaf in leaves]...}, world)
    return isnothing(code) ? nothing : Plan(method, result, leaves, code)
end

"An argument of `optimised`, from 1."
argument(index::Int)::Any = index == 1 ? :f : :(getfield(args, $(index - 1)))

function optimise((; leaves, code)::Plan, world::UInt)::Outcome
    names = Pair{String,String}[]
    for (index, leaf) in enumerate(leaves)
        add_names!(names, leaf.type, string(length(leaves) - index), leaf.name)
    end
    return optimise(Compiler.get_ci_mi(code), names, world)
end

function calling((; result, leaves)::Plan, bitcode::Vector{UInt8})::Expr
    parameters = Tuple{Any,Any[isprimitivetype(leaf.type) ? leaf.type : Any for leaf in leaves]...}
    return quote
        # Each copy of this body would be compiled again.
        $(Expr(:meta, :noinline))
        result = $result()
        Core.Intrinsics.llvmcall($((bitcode, "entry")), Nothing, $parameters, result, $(Any[leaf.value for leaf in leaves]...))
        getfield(result, :value)
    end
end

"Julia never frees compiled code, so what that refers to stays too."
const ROOTS = Any[]
const ROOTS_LOCK = Threads.SpinLock()

"Inference of a method's callees may come back here. So many calls may wait for one another."
const MAX_PENDING = 8

"The body for a call, and the code that it was made from if there is any."
function specialise(types::Vector{Any}, world::UInt)::Tuple{Expr,Vector{Core.CodeInstance}}
    plain = Expr(:call, Any[argument(index) for index in eachindex(types)]...)
    pending = get!(Vector{Vector{Any}}, task_local_storage(), specialise)::Vector{Vector{Any}}
    # A recursive call runs the plain method, and inference then sees the cycle.
    (!isnothing(OBSTACLE[]) || types in pending || length(pending) == MAX_PENDING) && return plain, []
    push!(pending, types)
    try
        planned = plan(types, world)
        isnothing(planned) && return plain, []
        (; bitcode, roots) = optimise(planned, world)
        isnothing(bitcode) && return plain, [planned.code]
        @lock ROOTS_LOCK push!(ROOTS, roots)
        return calling(planned, bitcode), [planned.code]
    finally
        pop!(pending)
    end
end

function generate(world::UInt, method::Method, @nospecialize(_F), @nospecialize(_N), @nospecialize(_self),
    @nospecialize(F::Type), @nospecialize(arguments::Tuple))::Core.CodeInfo
    body, dependencies = specialise(Any[F, arguments...], world)
    push!(dependencies, infer(Tuple{typeof(is_running),Nothing}, world))
    stub = Core.GeneratedFunctionStub(Returns(body), Core.svec(:self, :f, :args), Core.svec())
    generated = stub(world, method)::Core.CodeInfo
    generated.edges = Core.svec(something(generated.edges, ())..., dependencies...)
    generated.min_world = maximum(code -> code.min_world, dependencies)
    generated.max_world = minimum(code -> code.max_world, dependencies)
    return generated
end

@eval function optimised(f::F, args::Vararg{Any,N}) where {F,N}
    $(Expr(:meta, :generated_only))
    $(Expr(:meta, :generated, generate))
end

"What the optimiser makes of a call with these types."
function report(types::Vector{Any})::String
    world = Base.get_world_counter()
    planned = plan(types, world)
    isnothing(planned) && return "The method never returns for these arguments, or they have over $MAX_LEAVES or undefined fields.\n"
    # The plain method's name is the user's, between marks.
    name = split(string(planned.method.name), '#'; keepempty=false)[1]
    text = replace(optimise(planned, world).report, r"julia_run!_\d+" => name)
    return isempty(text) ? "The method has no loop of its own, and inlines none.\n" : text
end

# Users would else wait for these on their first call.
precompile(generate, (UInt, Method, Any, Any, Any, Type, Tuple))
precompile(running, (Type,))
precompile(Returns(:()), (Any, Any, Any))
precompile(open_library, ())
