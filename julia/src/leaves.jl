# A call as a flat list of leaves: primitive values and references. Julia passes those to a method just
# as `llvmcall` does, so the library needs to know no calling convention, and nothing is boxed.

"One leaf of the arguments, with its name in the source and the code that gets it."
struct Leaf
    type::Type
    name::String
    value::Any
end

"Methods with more leaves than this run as they are."
const MAX_LEAVES = 64

is_leaf(@nospecialize(T::Type))::Bool = isprimitivetype(T) || !isconcretetype(T) || !Base.allocatedinline(T)
is_constant(@nospecialize(T::Type))::Bool = Base.isType(T) || Base.issingletontype(T)

"Appends the leaves of a value. Returns whether it can be put together from them again."
function add_leaves!(leaves::Vector{Leaf}, @nospecialize(T::Type), name::String, @nospecialize(value::Any))::Bool
    is_constant(T) && return true
    is_leaf(T) && return length(push!(leaves, Leaf(T, name, value))) <= MAX_LEAVES
    (T <: GenericMemoryRef || T.name.n_uninitialized > 0) && return false
    for index in 1:fieldcount(T)
        add_leaves!(leaves, fieldtype(T, index), member_name(T, name, index), :(getfield($value, $index))) || return false
    end
    return true
end

member_name(@nospecialize(T::Type), name::String, index::Int)::String =
    T <: Tuple ? "$name[$index]" : "$name.$(fieldname(T, index))"

leaf_name(index::Int)::Symbol = Symbol(:leaf, index)

"The code that puts a value together. `used` counts the leaves, and its parts take their extents from `shape`."
function assemble(@nospecialize(T::Type), used::Ref{Int}, shape::Vector{Int})::Any
    is_constant(T) && return QuoteNode(Base.isType(T) ? T.parameters[1] : T.instance)
    is_leaf(T) && return pin!(shape, T, leaf_name(used[] += 1))
    members = Any[assemble(fieldtype(T, index), used, shape) for index in 1:fieldcount(T)]
    return pin!(shape, T, T <: Tuple ? Expr(:tuple, members...) : Expr(:new, T, members...))
end

"Room for a result, or for one leaf of it. It never escapes, so Julia keeps it in registers."
mutable struct Result{T}
    value::T

    Result{T}() where {T} = new{T}()
end

const MAX_RESULT_LEAVES = 16

"""
The parts in which the variable `returned` comes back, and the code that puts it together from them.
Julia would allocate the room for a struct of both references and numbers, such as a view.
"""
function split_result(@nospecialize(T::Type))::Tuple{Vector{Leaf},Any}
    leaves = Leaf[]
    is_split = !isbitstype(T) && add_leaves!(leaves, T, "", :returned) && length(leaves) in 1:MAX_RESULT_LEAVES
    return is_split ? (leaves, assemble(T, Ref(0), Int[])) : (Leaf[Leaf(T, "", :returned)], leaf_name(1))
end

"The calls with a signature and a shape, which is a tuple of extents. The empty tuple stands for all shapes."
struct Calls{Signature,Shape,Returned} end

"The body of `run!`, which is what the library compiles: the call with this signature, inlined. The results' room comes first."
function running(@nospecialize(signature::Type), @nospecialize(shape::Tuple), @nospecialize(returned::Type))::Expr
    parts, _ = split_result(returned)
    used, extents = Ref(length(parts)), Int[shape...]
    call = Expr(:call, Any[assemble(T, used, extents) for T in signature.parameters]...)
    stores = Any[:(setfield!($(leaf_name(index)), :value, $(part.value))) for (index, part) in enumerate(parts)]
    return :(returned = @inline $call; $(stores...); nothing)
end

# Julia tells LLVM that an object's fields may be read early, but not for varargs.
for count in 1:MAX_RESULT_LEAVES+MAX_LEAVES
    leaves = map(leaf_name, 1:count)
    # A leaf's type may be abstract, since Julia sees that the generator does not use it.
    body = @eval (Signature, Shape, Returned, self, calls, $(leaves...)) -> running(Signature, Shape, Returned)
    generator = Core.GeneratedFunctionStub(body, Core.svec(:self, :calls, leaves...), Core.svec(:Signature, :Shape, :Returned))
    @eval function run!(calls::Calls{Signature,Shape,Returned}, $(leaves...)) where {Signature,Shape,Returned}
        $(Expr(:meta, :generated_only))
        $(Expr(:meta, :generated, generator))
    end
end

"Types may refer to themselves, and few loops reach further than this."
const MAX_LOADS = 3

"Names a value and what can be loaded through it, by paths as `pass/src/host/julia/names.rs` has them."
function add_names!(names::Vector{Pair{String,String}}, @nospecialize(T::Type), path::String, name::String)::Nothing
    is_object = T isa DataType && isconcretetype(T) && ismutabletype(T)
    push!(names, path => is_object ? "&$name" : name)
    if is_object && T <: Array
        push!(names, "$path/$(fieldoffset(T, 1))" => name)
        for dimension in 1:ndims(T)
            push!(names, "$path/$(fieldoffset(T, 2) + sizeof(Int) * (dimension - 1))" => "size($name, $dimension)")
        end
    elseif is_object && count('/', path) < MAX_LOADS
        for index in 1:fieldcount(T)
            add_names!(names, fieldtype(T, index), "$path/$(fieldoffset(T, index))", member_name(T, name, index))
        end
    end
    return nothing
end
