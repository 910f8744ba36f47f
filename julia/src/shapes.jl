# The shape of a call: the sizes of its arrays and the lengths of its unit ranges, also inside immutable
# structs. That covers views and adjoints without a call of any user's method, and leaves out where a view starts.
#
# A key packs a shape without loss, so code that is pinned to a shape only ever sees that shape.

const Key = UInt128

"Stands for each shape that is too large to pack. No route has it."
const NO_KEY = typemax(Key)

function extent_count(@nospecialize(T::Type))::Int
    T isa DataType && isconcretetype(T) || return 0
    return T <: Array ? T.parameters[2]::Int : Int(T === UnitRange{Int} || T === Base.OneTo{Int})
end

extents(array::Array)::Dims = size(array)
extents(range::UnitRange{Int})::Dims = (range.stop - range.start + 1,)
extents(range::Base.OneTo{Int})::Dims = (range.stop,)

"Appends the code for each extent of a value, in the order in which `assemble` pins them."
function add_extents!(found::Vector{Any}, @nospecialize(T::Type), @nospecialize(value::Any))::Nothing
    for index in 1:extent_count(T)
        push!(found, :(getfield(extents($value), $index)))
    end
    (is_constant(T) || is_leaf(T)) && return nothing
    for index in 1:fieldcount(T)
        add_extents!(found, fieldtype(T, index), :(getfield($value, $index)))
    end
    return nothing
end

"Wraps the code for a value, so that it has the first extents of `shape`, and takes those away."
function pin!(shape::Vector{Int}, @nospecialize(T::Type), @nospecialize(value::Any))::Any
    count = isempty(shape) ? 0 : extent_count(T)
    return count == 0 ? value : Expr(:call, :pinned, value, Any[popfirst!(shape) for _ in 1:count]...)
end

"The same value, in a form from which the optimiser can tell its extents."
@inline function pinned(array::Array{T,N}, sizes::Vararg{Int,N})::Array{T,N} where {T,N}
    # A new array would have another identity. An assumption also ends where the method resizes a vector.
    map(assume, map(==, size(array), sizes))
    return array
end
@eval @inline pinned(range::UnitRange{Int}, length::Int)::UnitRange{Int} =
    $(Expr(:new, UnitRange{Int}, :(range.start), :(range.start + (length - 1))))
@inline pinned(::Base.OneTo{Int}, length::Int)::Base.OneTo{Int} = Base.OneTo(length)

const ASSUME = """
    declare void @llvm.assume(i1)
    define void @entry(i8 %flag) alwaysinline {
        %holds = trunc i8 %flag to i1
        call void @llvm.assume(i1 %holds)
        ret void
    }
    """

@inline assume(holds::Bool)::Nothing = Core.Intrinsics.llvmcall((ASSUME, "entry"), Nothing, Tuple{Bool}, holds)

"The top bit stays clear, so that no shape packs to `NO_KEY`."
extent_bits(count::Int)::Int = min(63, (8sizeof(Key) - 1) ÷ count)

"The code for the key of a shape, from the code for its extents."
function packing(extents::Vector{Any})::Expr
    bits, key, all_bits = extent_bits(length(extents)), zero(Key), 0
    for extent in extents
        key, all_bits = :($key << $bits | $extent % UInt), :($all_bits | $extent)
    end
    return :($all_bits >>> $bits == 0 ? $key : NO_KEY)
end

function unpack(key::Key, count::Int)::Vector{Int}
    bits = extent_bits(count)
    return Int[key >> (bits * (count - index)) & (one(Key) << bits - 1) for index in 1:count]
end
