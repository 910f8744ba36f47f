# From the types of a call to its optimised code, and the expression that runs that code.

"A call of a plain method, taken apart."
struct Call
    types::Vector{Any}
    plain::Core.CodeInstance
    leaves::Vector{Leaf}
    "The code for each extent of its shape."
    extents::Vector{Any}
end

"`nothing` if a call with these types never returns, or its arguments cannot be taken apart."
function take_apart(types::Vector{Any}, world::UInt)::Union{Nothing,Call}
    plain = infer(Tuple{types...}, world)
    (isnothing(plain) || plain.rettype === Union{}) && return nothing
    call = Call(types, plain, Leaf[], Any[])
    names = Base.method_argnames(method_of(call))
    for index in eachindex(types)
        add_leaves!(call.leaves, types[index], string(names[min(index, end)]), argument(index)) || return nothing
        add_extents!(call.extents, types[index], argument(index))
    end
    return call
end

method_of(call::Call)::Method = Compiler.get_ci_mi(call.plain).def

"The plain function or one of its arguments as `optimised` has them, from 1."
argument(index::Int)::Any = index == 1 ? :f : :(getfield(args, $(index - 1)))

calling_plain(types::Vector{Any})::Expr = Expr(:call, Any[argument(index) for index in eachindex(types)]...)

struct Plan
    call::Call
    is_shaped::Bool
    "Of `run!` for this call. What is made from the plan is valid in just the worlds in which this is."
    code::Core.CodeInstance
    world::UInt
end

"An empty shape gives the plan for all shapes."
function plan(call::Call, shape::Vector{Int}, world::UInt)::Plan
    calls = Calls{Tuple{call.types...},(shape...,),call.plain.rettype}
    results = Any[Result{part.type} for part in first(split_result(call.plain.rettype))]
    code = infer(Tuple{typeof(run!),calls,results...,Any[leaf.type for leaf in call.leaves]...}, world)
    return Plan(call, !isempty(shape), code, world)
end

function optimise((; call, is_shaped, code, world)::Plan)::Outcome
    names = Pair{String,String}[]
    for (index, leaf) in enumerate(call.leaves)
        add_names!(names, leaf.type, string(length(call.leaves) - index), leaf.name)
    end
    return optimise(Compiler.get_ci_mi(code), names, is_shaped, world)
end

"The types with which optimised code takes the leaves."
parameter_types(call::Call)::Vector{Any} = Any[isprimitivetype(leaf.type) ? leaf.type : Any for leaf in call.leaves]

leaf_values(call::Call)::Vector{Any} = Any[leaf.value for leaf in call.leaves]

"Julia never frees compiled code, so what that refers to stays too."
const ROOTS = Any[]
const ROOTS_LOCK = Threads.SpinLock()

"Bitcode that may be compiled. `nothing` if no loop has changed."
function bitcode_of(planned::Plan)::Union{Nothing,Vector{UInt8}}
    (; bitcode, roots) = optimise(planned)
    isnothing(bitcode) || @lock ROOTS_LOCK push!(ROOTS, roots)
    return bitcode
end

"The expression that runs a call's bitcode on these leaves."
function calling_bitcode(call::Call, bitcode::Vector{UInt8}, leaves::Vector{Any})::Expr
    parts, assembled = split_result(call.plain.rettype)
    results = Any[Symbol(:result, index) for index in eachindex(parts)]
    parameters = Tuple{Any[Any for _ in parts]...,parameter_types(call)...}
    reads = Any[:($(leaf_name(index)) = getfield($result, :value)) for (index, result) in enumerate(results)]
    return quote
        $(Any[:($result = $(Result{part.type})()) for (result, part) in zip(results, parts)]...)
        Core.Intrinsics.llvmcall($((bitcode, "entry")), Nothing, $parameters, $(results...), $(leaves...))
        $(Expr(:let, Expr(:block, reads...), assembled))
    end
end

"What the optimiser makes of a call with these types."
function report(types::Vector{Any})::String
    world = Base.get_world_counter()
    call = take_apart(types, world)
    isnothing(call) && return "The method never returns for these arguments, or they have over $MAX_LEAVES or undefined fields.\n"
    # The plain method's name is the user's, between marks.
    name = split(string(method_of(call).name), '#'; keepempty=false)[1]
    text = replace(optimise(plan(call, Int[], world)).report, r"julia_run!_\d+" => name)
    return isempty(text) ? "The method has no loop of its own, and inlines none.\n" : text
end
