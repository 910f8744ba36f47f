"""
    @polyguard_explain f(args...)

Says what becomes of each loop nest of a `@polyguard` method for these arguments: its assumptions and
its guarded code, or the reason why it stays as it is and the line. The method does not run.
"""
macro polyguard_explain(call)
    Meta.isexpr(call, :call) || throw(ArgumentError("@polyguard_explain goes before a call, such as `f(x)`"))
    is_block = Meta.isexpr(get(call.args, 2, nothing), :parameters)
    arguments = is_block ? [call.args[2]; call.args[1]; call.args[3:end]] : call.args
    return esc(Expr(:call, explain, arguments...))
end

function explain(f::Any, args...; keywords...)::Text{String}
    isnothing(OBSTACLE[]) || return Text("PolyGuard runs the plain methods: $(OBSTACLE[])\n")
    call = isempty(keywords) ? (f, args...) : (Core.kwcall, values(keywords), f, args...)
    types = plain_call(Tuple{map(Core.Typeof, call)...})
    isnothing(types) && return Text("This call reaches no method that has @polyguard.\n")
    return Text(report(types))
end

"A call passes through this many methods at most: for default arguments, for keywords, and the wrapper."
const MAX_FORWARDS = 4

"The types of the plain call that `dispatch` gets, found by following the methods that only forward it."
function plain_call(@nospecialize(signature::Type), forwards::Int=MAX_FORWARDS)::Union{Nothing,Vector{Any}}
    for (code, _) in Base.code_typed_by_type(signature; optimize=false)
        index = findlast(statement -> Meta.isexpr(statement, :call), code.code)
        isnothing(index) && continue
        arguments = Any[inferred(code, argument) for argument in code.code[index].args]
        if arguments[1] === Core.Const(Core._apply_iterate)
            all(tuple -> exact_type(tuple) isa DataType && exact_type(tuple) <: Tuple, arguments[4:end]) || continue
            arguments = Any[arguments[3]; mapreduce(elements, vcat, arguments[4:end])]
        end
        types = Any[exact_type(argument) for argument in arguments]
        types[1] == typeof(dispatch) && return types[3:end]
        forwards > 0 && !(types[1] <: Core.Builtin) && return plain_call(Tuple{types...}, forwards - 1)
    end
    return nothing
end

"What inference knows of an operand."
inferred(code::Core.CodeInfo, value::Core.SSAValue)::Any = code.ssavaluetypes[value.id]
inferred(code::Core.CodeInfo, slot::Core.SlotNumber)::Any = code.slottypes[slot.id]
inferred(::Core.CodeInfo, name::GlobalRef)::Any = Core.Const(getglobal(name.mod, name.name))
inferred(::Core.CodeInfo, constant::Any)::Any = Core.Const(constant isa QuoteNode ? constant.value : constant)

exact_type(knowledge::Any)::Any = Base.Compiler.widenconst(knowledge)

elements(tuple::Core.Const)::Vector{Any} = Any[Core.Const(element) for element in tuple.val]
elements(tuple::Core.PartialStruct)::Vector{Any} = tuple.fields
elements(tuple::DataType)::Vector{Any} = Any[tuple.parameters...]
