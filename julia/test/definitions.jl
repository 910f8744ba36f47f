# The ways to write a method, and `@polyguard_explain`.

include("support.jl")

"Adds a product."
@polyguard function add_product!(C::Matrix{T}, A::AbstractMatrix{T}, B=A; alpha::T=one(T), rest...)::Matrix{T} where {T<:Real}
    for i in axes(C, 1), j in axes(C, 2), k in axes(A, 2)
        C[i, j] += alpha * A[i, k] * B[k, j]
    end
    return C
end
@polyguard add_product!(text::String) = text * "!"
add_product!(::Nothing) = :plain

@polyguard fill_rows!(A, (first, last), _, ::Type{T}, values::Real...) where {T} = (
    for i in first:last, j in axes(A, 2)
        A[i, j] = T(sum(values))
    end; A)

struct Scale{T}
    factor::T
end

@polyguard @inline function (scale::Scale{T})(A::Matrix{T}) where {T}
    for i in axes(A, 1), j in axes(A, 2)
        A[i, j] *= scale.factor
    end
    return A
end

@polyguard function Base.sum(scale::Scale, A::Matrix{Int})
    total = 0
    for i in axes(A, 1), j in axes(A, 2)
        total += A[i, j]
    end
    return total * scale.factor
end

function with_closure(A, offset)
    @polyguard shift!(B) = for i in axes(B, 1), j in axes(B, 2)
        B[i, j] += offset
    end
    shift!(A)
    return A
end

struct Table{T}
    entries::Matrix{T}
end

@polyguard function Table{T}(n::Int) where {T}
    entries = Matrix{T}(undef, n, n)
    for i in 1:n, j in 1:n
        entries[i, j] = T === Int ? i * j : one(T)
    end
    return Table{T}(entries)
end

macro define_successor()
    return :(@polyguard $(esc(:(successor(x) = x + 1))))
end
@define_successor

@polyguard fibonacci(n) = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2)
@polyguard is_even(n) = n == 0 || is_odd(n - 1)
@polyguard is_odd(n) = n != 0 && is_even(n - 1)

const LINE_OF_SEARCH = @__LINE__() + 3
@polyguard function chase(next, start)
    at = start
    while next[at] != 0
        at = next[at]
    end
    return at
end

function fast_result(f)
    result, decisions = traced(f)
    @test is_fast(decisions)
    return result
end

A, B = Float64.(rand(1:9, 50, 50)), Float64.(rand(1:9, 50, 50))

@testset "signatures" begin
    @test fast_result(() -> add_product!(zeros(50, 50), A, B; alpha=2.0, ignored=1)) == 2A * B
    @test fast_result(() -> add_product!(zeros(50, 50), A)) == A * A
    @test add_product!("a") == "a!" && add_product!(nothing) == :plain
    @test_throws MethodError add_product!(zeros(2, 2), ones(Int, 2, 2))
    @test occursin("Adds a product.", string(@doc add_product!))
    @test fast_result(() -> fill_rows!(zeros(50, 50), (1, 50), nothing, Float32, 1, 2.5)) == fill(3.5, 50, 50)
    @test fast_result(() -> Scale(3.0)(copy(A))) == 3A
    @test fast_result(() -> sum(Scale(2), Int.(A))) == 2sum(A)
    @test fast_result(() -> with_closure(copy(A), 4.0)) == A .+ 4
    @test fast_result(() -> Table{Int}(50)).entries == (1:50) * (1:50)'
    @test successor(1) == 2
    @test @inferred(fibonacci(10)) == 55 && @inferred(is_even(10))
    @test_throws "goes before the definition of a named method" @macroexpand @polyguard x -> x
    @test_throws "goes before a call" @macroexpand @polyguard_explain x
end

@testset "options" begin
    @test_throws "has no option `backgrund`; choose from" @macroexpand @polyguard backgrund = true f(x) = x
    @test_throws "takes `adaptive=true` or `adaptive=false`, not `adaptive`" @macroexpand @polyguard adaptive f(x) = x
    @test_throws "not `adaptive = 1`" @macroexpand @polyguard adaptive = 1 f(x) = x
    @test_throws "`adaptive` twice" @macroexpand @polyguard adaptive = true adaptive = false f(x) = x
    @test_throws "goes before the definition of a named method" @macroexpand @polyguard background = true
    @test_throws "goes before the definition of a named method" @macroexpand @polyguard
end

@testset "explanations" begin
    C = zeros(50, 50)
    for text in string.([@polyguard_explain(add_product!(C, A)), @polyguard_explain(add_product!(C, A, B; alpha=2.0))])
        @test occursin(r"definitions.jl:\d+: rescheduled a nest in `add_product!` \(register tiles\)", text)
        @test occursin(r"bounds: .*size\(B, 2\) >= size\(C, 2\)", text)
        @test occursin("code:", text)
    end
    @test iszero(C)
    @test occursin("rescheduled", string(@polyguard_explain fill_rows!(C, (1, 2), 0, Float32, 1, 2)))
    refusal = string(@polyguard_explain chase([2, 0], 1))
    @test occursin(Regex("definitions.jl:($LINE_OF_SEARCH|$(LINE_OF_SEARCH + 1)): left a loop in `chase` as it is: "), refusal)
    @test occursin("no loop", string(@polyguard_explain add_product!("a")))
    @test occursin("no method that has @polyguard", string(@polyguard_explain add_product!(nothing)))
end
