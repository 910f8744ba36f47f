# What a call costs beside its loops, in all but time.

include("support.jl")
include("../bench/kernels.jl")

@polyguard function weighted_sum(A, weight, rows)
    total = zero(eltype(A))
    for i in 1:rows, j in axes(A, 2)
        total += weight * A[i, j]
    end
    return total
end

@polyguard function doubled!(A)
    for i in axes(A, 1), j in axes(A, 2)
        A[i, j] *= 2
    end
    return A
end

@testset "$(kernel.name) allocates nothing" for kernel in KERNELS[[1, 2, 3]], n in (2, 200)
    @test allocated(kernel.guarded, kernel.arguments(n)...) == 0
end

@testset "scalars stay unboxed, and results infer" begin
    A = rand(1:10^6, 2000, 20)
    @test occursin("rescheduled", string(@polyguard_explain weighted_sum(A, 1000, 2000)))
    @test allocated(weighted_sum, A, 1000, 2000) == 0
    @test allocated(doubled!, A) == allocated(doubled!, view(A, 2:99, 2:19)') == 0
    @test @inferred(weighted_sum(A, 1000, 2000)) == 1000sum(A)
    @test @inferred(distances(rand(Float32, 4, 9), rand(Float32, 4, 9))) isa Matrix{Float32}
end
