# The macro: one definition becomes a plain method under a new name, and a wrapper with the user's signature.

"""
    @polyguard function f(...) ... end
    @polyguard f(...) = ...
    @polyguard background=true adaptive=true function f(...) ... end

Defines a method whose loops are optimised, for each set of argument types on its first call. One
run-time check proves that no bounds check can fail, and then a tiled and vectorised nest runs. If the
check fails, the loops run as written.

- With `background=true` no call waits for the optimiser. The plain method runs until another thread
  has compiled the optimised one. See also [`PolyGuard.prepare`](@ref).
- With `adaptive=true` the sizes of array arguments are sampled, and the hottest get code of their own
  once that is worth its compile time. See also [`PolyGuard.routes`](@ref).

```julia
@polyguard function gemm!(C, A, B)
    for i in axes(C, 1), j in axes(C, 2), k in axes(A, 2)
        C[i, j] += A[i, k] * B[k, j]
    end
end
```
"""
macro polyguard(arguments...)
    options = Any[arguments...]
    definition = isempty(options) ? nothing : pop!(options)
    return esc(guarded(definition, mode_of(options), __module__, __source__))
end

"The options of a method, as a type, so that its generator sees them."
struct Mode{Background,Adaptive} end

function mode_of(options::Vector{Any})::Mode
    chosen = Dict{Symbol,Bool}()
    for each in options
        option = unescaped(each)
        name, value = Meta.isexpr(option, :(=), 2) ? Any[unescaped(side) for side in option.args] : Any[option, nothing]
        name in (:background, :adaptive) ||
            throw(ArgumentError("@polyguard has no option `$name`; choose from `background=true` and `adaptive=true`"))
        value isa Bool || throw(ArgumentError("@polyguard takes `$name=true` or `$name=false`, not `$option`"))
        haskey(chosen, name) && throw(ArgumentError("@polyguard has the option `$name` twice"))
        chosen[name] = value
    end
    return Mode{get(chosen, :background, false),get(chosen, :adaptive, false)}()
end

unescaped(code::Any)::Any = Meta.isexpr(code, :escape) ? unescaped(code.args[1]) : code

function guarded(definition::Any, @nospecialize(mode::Mode), caller::Module, line::LineNumberNode)::Expr
    # Another macro may hand the definition over escaped.
    Meta.isexpr(definition, :escape) && return esc(guarded(definition.args[1], mode, caller, line))
    signature, body = split_definition(macroexpand(caller, definition))
    call = innermost_call(signature)
    keywords, positional = parameters(call)
    # A callable object is an argument, and so is a type that binds `where` variables.
    head = Meta.isexpr(call.args[1], :curly) ? :(::Type{$(call.args[1])}) : call.args[1]
    callee = Meta.isexpr(head, :(::)) ? [Parameter(head)] : Parameter[]
    passed = [callee; keywords; positional]

    plain = gensym(isempty(callee) ? string(call.args[1]) : "call")
    plain_call = Expr(:call, plain, (parameter.in_plain for parameter in passed)...)
    wrapper_call = Expr(:call, isempty(callee) ? call.args[1] : only(callee).in_wrapper)
    isempty(keywords) || push!(wrapper_call.args, Expr(:parameters, (each.in_wrapper for each in keywords)...))
    append!(wrapper_call.args, (parameter.in_wrapper for parameter in positional))
    forward = Expr(:block, line, :($dispatch($mode, $plain, $((parameter.value for parameter in passed)...))))
    return Expr(:block,
        Expr(:function, with_call(signature, plain_call; keeps_result=true), body),
        :(Base.@__doc__ $(Expr(:function, with_call(signature, wrapper_call; keeps_result=false), forward))),
    )
end

"Each wrapper calls this, so that `@polyguard_explain` can find the plain method."
@inline dispatch(mode::Mode, f::F, args::Vararg{Any,N}) where {F,N} = optimised(mode, f, args...)

function split_definition(definition::Any)::Tuple{Expr,Any}
    is_method = Meta.isexpr(definition, (:function, :(=)), 2) && !isnothing(innermost_call(definition.args[1]))
    is_method || throw(ArgumentError("@polyguard goes before the definition of a named method, such as `function f(x) ... end`"))
    return definition.args[1], definition.args[2]
end

"The call inside a signature's `where` clauses and result type."
function innermost_call(signature::Any)::Union{Nothing,Expr}
    Meta.isexpr(signature, (:where, :(::))) && return innermost_call(signature.args[1])
    return Meta.isexpr(signature, :call) ? signature : nothing
end

function with_call(signature::Expr, call::Expr; keeps_result::Bool)::Expr
    signature.head == :call && return call
    inner = with_call(signature.args[1], call; keeps_result)
    return signature.head == :(::) && !keeps_result ? inner : Expr(signature.head, inner, signature.args[2:end]...)
end

"One parameter as the wrapper declares it, as the plain method does, and as the one passes it to the other."
struct Parameter
    in_wrapper::Any
    in_plain::Any
    value::Any
end

function Parameter(declaration::Any; is_keyword::Bool=false)::Parameter
    if Meta.isexpr(declaration, (:kw, :(=)))
        inner = Parameter(declaration.args[1]; is_keyword)
        return Parameter(Expr(:kw, inner.in_wrapper, declaration.args[2]), inner.in_plain, inner.value)
    elseif Meta.isexpr(declaration, :meta)
        # `@nospecialize` would leave nothing to optimise.
        return Parameter(declaration.args[end]; is_keyword)
    elseif Meta.isexpr(declaration, :...)
        inner = Parameter(declaration.args[1])
        is_keyword && return Parameter(declaration, inner.in_plain, inner.value)
        return Parameter(Expr(:..., inner.in_wrapper), declaration, Expr(:..., inner.value))
    elseif Meta.isexpr(declaration, :(::))
        type = declaration.args[end]
        name = Parameter(length(declaration.args) == 1 ? :_ : declaration.args[1]).value
        is_vararg = type == :Vararg || Meta.isexpr(type, :curly) && type.args[1] == :Vararg
        return Parameter(Expr(:(::), name, type), declaration, is_vararg ? Expr(:..., name) : name)
    end
    # A pattern or an underscore needs a name to be passed on.
    name = declaration isa Symbol && !all(==('_'), string(declaration)) ? declaration : gensym("argument")
    return Parameter(name, declaration, name)
end

"The keyword parameters of a call, and its positional ones."
function parameters(call::Expr)::Tuple{Vector{Parameter},Vector{Parameter}}
    declarations = call.args[2:end]
    has_keywords = !isempty(declarations) && Meta.isexpr(declarations[1], :parameters)
    keywords = has_keywords ? popfirst!(declarations).args : []
    return Parameter[Parameter(each; is_keyword=true) for each in keywords], Parameter[Parameter(each) for each in declarations]
end
