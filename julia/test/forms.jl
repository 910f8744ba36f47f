# Types of arrays, elements and ranges. Each of the first group must take the fast path.

include("support.jl")

@both function product!(C, A, B)
    for i in 1:size(C, 1), j in 1:size(C, 2), k in 1:size(A, 2)
        C[i, j] += A[i, k] * B[k, j]
    end
end

@both function scale_rank_4!(B, A)
    for I in CartesianIndices(A)
        B[I] = 2A[I]
    end
end

@both function axpy!(y, a, x)
    for i in eachindex(x)
        y[i] += a * x[i]
    end
end

@both function every_other!(B, A)
    for i in 1:2:size(A, 1), j in 1:3:size(A, 2)
        B[i, j] += A[i, j]
    end
end

@both function stepped!(y, first, step, last)
    for i in first:step:last
        y[i] += i
    end
end

@both function backwards!(B, A)
    for i in size(A, 1):-1:1, j in reverse(axes(A, 2))
        B[i, j] += A[i, j]
    end
end

@both function unchecked!(C, A, B)
    @inbounds for i in axes(C, 1), j in axes(C, 2), k in axes(A, 2)
        C[i, j] = muladd(A[i, k], B[k, j], C[i, j])
    end
end

@both function reassociated(A)
    total = 0.0
    @fastmath for i in axes(A, 1), j in axes(A, 2)
        total += A[i, j]
    end
    return total
end

mutable struct Grid
    old::Matrix{Float64}
    new::Matrix{Float64}
end
contents(grid::Grid) = (grid.old, grid.new)

@both function relax!(grid::Grid, steps)
    for _ in 1:steps
        for i in 2:size(grid.old, 1)-1, j in 2:size(grid.old, 2)-1
            grid.new[i, j] = (grid.old[i-1, j] + grid.old[i+1, j] + grid.old[i, j-1] + grid.old[i, j+1]) / 4
        end
        grid.old, grid.new = grid.new, grid.old
    end
end

struct Model
    weights::Matrix{Float64}
    label::Any
    seed::Union{Nothing,Int}
end
contents(model::Model) = model.weights

@both function decay!(model::Model)
    for i in axes(model.weights, 1), j in axes(model.weights, 2)
        model.weights[i, j] *= 0.9
    end
    return model.label, model.seed
end

@both function waves!(B, A)
    for i in axes(A, 1), j in axes(A, 2)
        B[i, j] = sin(A[i, j]) + sqrt(A[i, j])
    end
end

@both function with_handler(A, n)
    total = 0.0
    try
        for i in 1:n, j in 1:n
            total += A[i, j]
        end
    catch
        return -total
    end
    return total
end

module First
@noinline name(x) = :first
end
module Second
@noinline name(x) = :second
end

@both function then_calls!(C, A, text)
    for i in axes(C, 1), j in axes(C, 2)
        C[i, j] += A[i, j]
    end
    io = IOBuffer()
    println(io, text)
    Base.with_logger(() -> @info("done"), Base.NullLogger())
    @debug "done"
    bytes = @ccall strlen(text::Cstring)::Csize_t
    return String(take!(io)), bytes, joinpath(text, text), Symbol(text, text), First.name(1), Second.name(1)
end

n = 60
@testset "elements of $T" for T in (Float32, Float64, Int8, UInt16, Int32, Int64, ComplexF32, Complex{Int})
    @test is_fast(agree(product!, plain_product!, (rand(T, n, n) for _ in 1:3)...))
end

@testset "wrappers" begin
    middle(A) = view(A, 3:n+2, 2:n+1)
    @test is_fast(agree(product!, plain_product!, zeros(n, n)', transpose(rand(n, n)), middle(rand(n + 5, n + 5))))
    @test is_fast(agree(product!, plain_product!, middle(zeros(n + 5, n + 5)), view(rand(n, n, 3), :, :, 2), rand(n, n)))
    @test is_fast(agree(product!, plain_product!, zeros(ComplexF64, n, n), rand(ComplexF64, n, n)', rand(n, n)))
end

@testset "ranges" begin
    @test is_fast(agree(scale_rank_4!, plain_scale_rank_4!, zeros(9, 8, 7, 6), rand(9, 8, 7, 6)))
    @test !is_fast(agree(scale_rank_4!, plain_scale_rank_4!, zeros(9, 8, 6, 6), rand(9, 8, 7, 6)))
    @test is_fast(agree(axpy!, plain_axpy!, rand(1000), 3.0, rand(1000)))
    @test is_fast(agree(every_other!, plain_every_other!, rand(3n, 3n), rand(3n, 3n)))
    @test is_fast(agree(stepped!, plain_stepped!, rand(1000), 2, 7, 1000))
    for first in (0, 1, 999), step in (0, -1, -7, 1, 7, typemin(Int), typemax(Int)), last in (typemin(Int), 1, 1000, 1006, typemax(Int))
        agree(stepped!, plain_stepped!, rand(1000), first, step, last)
    end
    @test is_fast(agree(backwards!, plain_backwards!, rand(n, n), rand(n, n)))
end

@testset "annotations" begin
    @test is_fast(agree(unchecked!, plain_unchecked!, (rand(n, n) for _ in 1:3)...))
    # Sums of small integers are exact in any order.
    @test is_fast(agree(reassociated, plain_reassociated, Float64.(rand(1:9, n, n))))
end

@testset "structs" begin
    @test is_fast(agree(decay!, plain_decay!, Model(rand(n, n), :name, 3)))
    @test is_fast(agree(relax!, plain_relax!, Grid(rand(n, n), rand(n, n)), 3))
end

@testset "calls beside the nest" begin
    @test is_fast(agree(then_calls!, plain_then_calls!, rand(n, n), rand(n, n), "text"))
end

@testset "anything else" begin
    agree(waves!, plain_waves!, zeros(n, n), rand(n, n))
    agree(waves!, plain_waves!, zeros(n, n), rand(n, n) .- 0.001)
    agree(with_handler, plain_with_handler, rand(n, n), n + 1)
    agree(product!, plain_product!, (rand(Float16, 20, 20) for _ in 1:3)...)
    agree(product!, plain_product!, (Matrix{Any}(rand(9, 9)) for _ in 1:3)...)
    agree(product!, plain_product!, (Matrix{Union{Missing,Float64}}(rand(9, 9)) for _ in 1:3)...)
    agree(product!, plain_product!, zeros(Int, n, n), bitrand(n, n), bitrand(n, n))
    agree(product!, plain_product!, zeros(n, n), view(rand(n, n), randperm(n), :), reshape(1:n^2, n, n))
    C = zeros(BigInt, 9, 9)
    product!(C, fill(big(2), 9, 9), fill(big(3), 9, 9))
    @test all(==(54), C)
end
