# `adaptive=true`, end to end. Small calls fail the general guard's test of work, and a route has no such test,
# so the trace says which ran. The clock is the test's own.

include("support.jl")
include("../bench/kernels.jl")

# Each sample and each compile takes a millisecond, so that credit is only a count of samples.
const TIME_OF_THREAD = zeros(UInt64, Threads.maxthreadid() + 1)
PolyGuard.clock()::UInt64 = TIME_OF_THREAD[Threads.threadid()] += 10^6

const GENERAL, ROUTED = ["fallback (work)"], ["fast"]

"Makes so many calls, and each is a sample."
function sample(f, count, arguments...)
    for _ in 1:count
        @atomic PolyGuard.COUNTDOWNS[PolyGuard.countdown_index()] = 1
        f(arguments...)
    end
end

heat(f, arguments...; count=100) = traced(() -> sample(f, count, deepcopy(arguments)...))
routes(f, arguments...) = PolyGuard.routes(f, typeof(arguments))
site_of(f, arguments...) = first(PolyGuard.sites_of(Tuple{typeof(f),map(typeof, arguments)...}, Base.get_world_counter()))
square(n, T=Float64) = (rand(T, n, n), rand(T, n, n), rand(T, n, n))

@both adaptive = true function product!(C, A, B)
    for i in axes(C, 1), j in axes(C, 2), k in axes(A, 2)
        C[i, j] += A[i, k] * B[k, j]
    end
    return C
end
decisions(arguments...) = agree(product!, plain_product!, arguments...)

@testset "a hot shape gets a route, and only it takes that" begin
    @test decisions(square(6)...) == GENERAL && isempty(routes(product!, square(6)...))
    heat(product!, square(6)...; count=200)
    @test routes(product!, square(6)...) == [fill(6, 6)]
    C, A, B = square(6)
    @test under_collection(() -> decisions(C, A, B)) == ROUTED
    @test decisions(A, A, B) == ["fallback (overlap)"]
    @test decisions(square(5)...) == GENERAL && decisions(square(0)...) != ROUTED
    for index in 1:3, other in (rand(5, 6), rand(6, 5), rand(7, 6), rand(6, 7))
        @test decisions(Base.setindex((C, A, B), other, index)...) == GENERAL
    end
    @test first(traced(() -> @inferred product!(C, A, B))) === C
    @test first(traced(() -> allocated(sample, product!, 3, C, A, B))) == 0
    @test first(traced(() -> allocated(sample, product!, 3, square(2)...))) == 0
    @test occursin("rescheduled", string(@polyguard_explain product!(C, A, B)))
end

@testset "routes are reordered, leave, and come back without a compile" begin
    profile = site_of(product!, square(6)...).profile
    heat(product!, square(7)...; count=200)
    @test routes(product!, square(6)...) == [fill(7, 6), fill(6, 6)]
    heat(product!, square(6)...; count=200)
    @test routes(product!, square(6)...) == [fill(6, 6), fill(7, 6)]
    heat(product!, square(6)...; count=1500)
    @test routes(product!, square(6)...) == [fill(6, 6)] && decisions(square(7)...) == GENERAL
    heat(product!, square(7)...; count=10)
    @test decisions(square(7)...) == ROUTED && profile.compiles == 2
end

@testset "a route of $(kernel.name)" for kernel in KERNELS
    arguments = kernel.arguments(11)
    heat(kernel.adaptive, arguments...; count=200)
    @test length(routes(kernel.adaptive, arguments...)) == 1
    @test is_fast(agree(kernel.adaptive, kernel.plain, arguments...))
end

@testset "views share a route wherever they start" begin
    C, A, B = square(20, Float32)
    blocks(at, n=6) = (view(C, at:at+n-1, 2:n+1), view(A, at:at+n-1, 3:n+2)', view(B, 1:n, at:at+n-1))
    heat(product!, blocks(1)...; count=200)
    @test routes(product!, blocks(1)...) == [repeat([20, 20, 6, 6], 3)]
    @test all(at -> decisions(blocks(at)...) == ROUTED, 1:15)
    @test decisions(blocks(1, 5)...) == GENERAL
    @test first(traced(() -> allocated(product!, blocks(3)...))) == 0
end

@both adaptive = true function grow!(x, y, range, offset)
    for i in range
        y[i+offset] += x[i]
    end
    push!(x, length(x))
    return length(x), sum(x)
end

@testset "a route keeps other checks, and sees a vector grow" begin
    traced(() -> foreach(_ -> sample(grow!, 1, collect(1:8), collect(1:8), 1:6, 0), 1:200))
    @test routes(grow!, [1], [1], 1:6, 0) == [[8, 8, 6]]
    @test agree(grow!, plain_grow!, rand(1:9, 8), rand(1:9, 8), 2:7, 1) == ROUTED
    for range in (3:8, 0:5, 4:9, typemax(Int)-5:typemax(Int)), offset in (-1, 0, 1)
        agree(grow!, plain_grow!, rand(1:9, 8), rand(1:9, 8), range, offset)
    end
end

@testset "keys are exact" begin
    key(extents...) = Core.eval(PolyGuard, PolyGuard.packing(Any[extents...]))
    for count in (1, 2, 6, 40)
        largest = fill(typemax(Int) >> (63 - PolyGuard.extent_bits(count)), count)
        @test PolyGuard.unpack(key(largest...), count) == largest
        @test key(largest[2:end]..., largest[1] + 1) == key(largest[2:end]..., -1) == PolyGuard.NO_KEY
    end
end

# Only the route knows the size, so only its inference sees which `factor` it calls.
factor(::Val) = 2
@polyguard adaptive = true function scale!(A)
    by = factor(Val(length(axes(A, 1))))::Int
    for i in axes(A, 1), j in axes(A, 2)
        A[i, j] *= by
    end
    return A[1]
end
run_scale() = traced(() -> scale!(view(ones(3, 8), :, :)))
heat(scale!, view(ones(3, 8), :, :); count=200)
@test run_scale() == (2, ROUTED)
factor(::Val{3}) = 3
@test run_scale() == (3, GENERAL)
heat(scale!, view(ones(3, 8), :, :); count=200)
@test run_scale() == (3, ROUTED)

@both background = true adaptive = true function shift!(B, A)
    for i in axes(A, 1), j in axes(A, 2)
        B[i, j] = A[i, j] + 1
    end
end

@testset "with background=true" begin
    small, large = square(4)[1:2], square(50)[1:2]
    while_held() do
        heat(shift!, small...; count=200)
        @test isempty(routes(shift!, small...)) && isempty(agree(shift!, plain_shift!, small...))
    end
    PolyGuard.finish_jobs()
    @test agree(shift!, plain_shift!, small...) == agree(shift!, plain_shift!, large...) == ["fast"]
    @test agree(shift!, plain_shift!, square(5)[1:2]...) == GENERAL
end

@testset "tasks that race through compiles, with real sampling" begin
    function is_right(n)
        B, A, _ = square(n, Int32)
        return all(_ -> (shift!(fill!(B, 0), A); B == A .+ Int32(1)), 1:120_000)
    end
    # The credit that is due takes far more calls than a test has time for.
    site_of(shift!, square(1, Int32)[1:2]...).profile.compile_time = 0
    redirect_stderr(devnull) do
        @test under_collection(() -> all(fetch, [Threads.@spawn is_right(n) for n in (3, 4, 3, 4)]); pause=0.005)
        PolyGuard.finish_jobs()
    end
    @test !isempty(routes(shift!, square(1, Int32)[1:2]...))
end
