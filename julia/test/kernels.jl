# The benchmark's kernels against their plain builds: ordinary, tiny, empty, short and overlapping arguments.

include("support.jl")
include("../bench/kernels.jl")

shortened(array::Array) = array[map(axis -> axis[1:end-1], axes(array))...]
shortened(view::SubArray) = Base.view(parent(view), map(axis -> axis[1:end-1], parentindices(view))...)
shortened(adjoint::AbstractArray) = shortened(parent(adjoint))'
shortened(number::Number) = number

@testset "$(kernel.name)" for kernel in KERNELS
    (; guarded, plain) = kernel
    decisions = agree(guarded, plain, kernel.arguments(70)...)
    # The flag's extra check reads a length late, so that a triangular nest gets a guard for each inner loop.
    @test is_fast(decisions) || Base.JLOptions().check_bounds == 1 && "fast" in decisions
    under_collection() do
        foreach(n -> agree(guarded, plain, kernel.arguments(n)...), (0, 1, 3, 13, 53))
    end
    arguments = kernel.arguments(53)
    for index in eachindex(arguments)
        agree(guarded, plain, Base.setindex(arguments, shortened(arguments[index]), index)...)
        typeof(arguments[index]) == typeof(arguments[1]) && agree(guarded, plain, Base.setindex(arguments, arguments[1], index)...)
    end
end

@testset "a failing check" begin
    C, A, B = zeros(40, 40), rand(40, 40), rand(40, 39)
    @test agree(gemm!, plain_gemm!, C, A, B) == ["fallback (bounds)"]
    error, frames = try
        traced(() -> gemm!(C, A, B))
    catch error
        error, stacktrace(catch_backtrace())
    end
    @test error isa BoundsError && error.a === B && error.i == (1, 40)
    @test all(!iszero, C[1, 1:39]) && all(iszero, C[2:end, :])
    @test any(frame -> endswith(string(frame.file), "kernels.jl") && occursin("gemm!", string(frame.func)), frames)
    @test agree(gemm!, plain_gemm!, A, A, A) == ["fallback (overlap)"]
end
