# Redefinition, races for the first call, and arrays that only the running method keeps alive.

include("support.jl")

combine(a, b) = a * b
@noinline finish(C) = C

@polyguard function table!(C, A, B)
    for i in axes(C, 1), j in axes(C, 2), k in axes(A, 2)
        C[i, j] += combine(A[i, k], B[k, j])
    end
    return finish(C)
end

caller() = table!(zeros(40, 40), fill(2.0, 40, 40), fill(3.0, 40, 40))[1]
runs(expected) = @test traced(() -> invokelatest(caller)) == (expected, ["fast"])

runs(240.0)
combine(a, b) = a + b
runs(200.0)
@noinline finish(C) = -C
runs(-200.0)
@polyguard function table!(C, A, B)
    for i in axes(C, 1), j in axes(C, 2), k in axes(A, 2)
        C[i, j] += A[i, k]
    end
    return C
end
runs(80.0)

@testset "first calls from many tasks" begin
    types = repeat([Float32, Int32, Int64], 4)
    results, decisions = traced() do
        under_collection(() -> fetch.([Threads.@spawn table!(zeros(T, 40, 40), ones(T, 40, 40), nothing) for T in types]))
    end
    @test all(C -> all(==(40), C), results)
    @test decisions == fill("fast", length(types))
end

@polyguard function of_temporaries(n)
    A = fill(2.0, n, n)
    GC.gc(false)
    sums = zeros(n)
    GC.gc(true)
    foreach(_ -> fill(NaN, n, n), 1:4)
    for i in 1:n, j in 1:n
        sums[i] += A[i, j]
    end
    return sums
end

const SEEN = Any[]

@polyguard function boxes_a_constant!(A)
    for i in axes(A, 1), j in axes(A, 2)
        A[i, j] += 1
    end
    # Inference does not know the second value, but LLVM's builder folds it.
    return push!(SEEN, (1.5, Base.compilerbarrier(:const, 2.5), 3.5))
end

@testset "constants that code generation makes" begin
    for _ in 1:3
        @test is_fast(last(traced(() -> boxes_a_constant!(zeros(40, 40)))))
        @test pop!(SEEN) === (1.5, 2.5, 3.5)
        GC.gc(true)
        foreach(index -> push!(SEEN, (0.0, 0.0, float(index))), 1:100_000)
        empty!(SEEN)
    end
end

@testset "temporaries" begin
    results, decisions = traced(() -> under_collection(() -> map(of_temporaries, (27, 53, 70, 300))))
    @test all(sums -> all(==(2length(sums)), sums), results)
    @test is_fast(decisions)
end
