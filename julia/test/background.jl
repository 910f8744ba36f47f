# `background=true` and `prepare`. The plain method has no guard, so the trace says which code ran.

include("support.jl")

const TYPES = NTuple{3,Matrix{Float64}}
const PLAIN = String[]
operands(T=Float64, n=40) = (zeros(T, n, n), rand(T, n, n), rand(T, n, n))

@both background = true function product!(C, A, B; scale=1)
    for j in axes(C, 2), k in axes(A, 2), i in axes(C, 1)
        C[i, j] = muladd(A[i, k], B[k, j], C[i, j]) * scale
    end
    return C
end

@testset "the plain method runs until the swap" begin
    while_held() do
        @test agree(product!, plain_product!, operands()...) == PLAIN
        @test agree(product!, plain_product!, operands()...) == PLAIN
        @test length(filter(job -> job isa PolyGuard.GeneralJob, PolyGuard.WORKER.jobs)) == 1
    end
    PolyGuard.finish_jobs()
    C, A, B = operands()
    @test under_collection(() -> agree(product!, plain_product!, C, A, B)) == ["fast"]
    @test agree(product!, plain_product!, C, A, B[:, 1:39]) == ["fallback (bounds)"]
    @test agree(product!, plain_product!, A, A, A) == ["fallback (overlap)"]
    @test first(traced(() -> @inferred product!(C, A, B))) === C
    @test first(traced(() -> allocated(product!, C, A, B))) == 0
    @test occursin("rescheduled", string(@polyguard_explain product!(C, A, B)))
end

function assembled(text)
    context, parsed = @ccall(LLVMContextCreate()::Ptr{Cvoid}), Ref(C_NULL)
    buffer = @ccall LLVMCreateMemoryBufferWithMemoryRangeCopy(text::Cstring, sizeof(text)::Csize_t, ""::Cstring)::Ptr{Cvoid}
    @test 0 == @ccall LLVMParseIRInContext(context::Ptr{Cvoid}, buffer::Ptr{Cvoid}, parsed::Ref{Ptr{Cvoid}}, Ref(C_NULL)::Ref{Ptr{Cvoid}})::Cint
    return PolyGuard.take_buffer(@ccall LLVMWriteBitcodeToMemoryBuffer(parsed[]::Ptr{Cvoid})::Ptr{Cvoid})
end

@testset "outlined code is compiled apart, unless it needs Julia" begin
    is_apart(bitcode) = PolyGuard.compile_outlined(bitcode) != bitcode
    world = Base.get_world_counter()
    call = PolyGuard.take_apart(PolyGuard.plain_call(Tuple{typeof(product!),typeof.(operands(Float32))...}), world)
    @test is_apart(PolyGuard.bitcode_of(PolyGuard.plan(call, Int[], world)))
    identity_of(type) = assembled("define internal $type @same.polyguard($type %x) { ret $type %x }")
    @test !is_apart(identity_of("half")) && !is_apart(identity_of("ptr addrspace(10)")) && is_apart(identity_of("float"))
end

@both background = true function total(A, label)
    sum = zero(eltype(A))
    for i in axes(A, 1), j in axes(A, 2)
        sum += A[i, j]
    end
    return sum > 0 ? (sum, label, A) : nothing
end

@testset "prepare" begin
    A = view(rand(1:9, 50, 50), 2:49, 2:49)'
    @test PolyGuard.prepare(total, (typeof(A), Symbol))
    @test traced(() -> total(A, :label)) == (plain_total(A, :label), ["fast"])
    @test Base.infer_return_type(total, (typeof(A), Symbol)) == Base.infer_return_type(plain_total, (typeof(A), Symbol))
    @test !PolyGuard.prepare(total, (Int,))
end

@polyguard function add_one!(A)
    for i in axes(A, 1), j in axes(A, 2)
        A[i, j] += 1
    end
end

@polyguard background = true function double!(A)
    for i in axes(A, 1), j in axes(A, 2)
        A[i, j] *= 2
    end
end

@noinline helper!(A) = double!(A)
@polyguard background = true steps!(A, is_wanted) = is_wanted ? (add_one!(A); helper!(A); A[1]) : A[1]

@testset "callees are queued, and never waited for" begin
    while_held() do
        @test traced(() -> steps!(zeros(Int32, 40, 40), true)) == (2, PLAIN)
        @test traced(() -> steps!(zeros(40, 40), false)) == (0, PLAIN)
    end
    foreach(_ -> PolyGuard.finish_jobs(), (:callers, :callees))
    @test traced(() -> steps!(zeros(40, 40), true)) == (2, ["fast", "fast"])
end

@testset "prepare reaches the callees of any function" begin
    @test PolyGuard.prepare(helper!, Tuple{Matrix{Int}}) && PolyGuard.prepare(add_one!, Tuple{Matrix{Int}})
    @test while_held(() -> last(traced(() -> foreach(f -> f(zeros(Int, 40, 40)), (helper!, add_one!))))) == ["fast", "fast"]
end

function spin(site, A)
    while (@atomic site.general) === nothing
        double!(A)
    end
end

@testset "a loop that never yields gets the route, while the compile collects garbage" begin
    A, is_spinning = zeros(Int8, 0, 0), Threads.Atomic{Bool}(false)
    site = only(PolyGuard.sites_of(Tuple{typeof(double!),typeof(A)}, Base.get_world_counter()))
    precompile(spin, (typeof(site), typeof(A)))
    PolyGuard.queue(() -> (while !(@atomic site.is_requested) GC.safepoint() end; GC.gc(false)))
    traced(() -> spin(site, A))
    @test last(traced(() -> double!(zeros(Int8, 90, 90)))) == ["fast"]
end

@polyguard background = true fibonacci(n) = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2)
@test @inferred(fibonacci(10)) == 55 && PolyGuard.prepare(fibonacci, (Int,)) && fibonacci(11) == 89

# Each compile from here on stops between inference and the optimiser, until the test lets it go on.
const ARRIVED, RESUME, UNGATED = Base.Event(true), Base.Event(true), Base.get_world_counter()
function PolyGuard.bitcode_of(planned::PolyGuard.Plan)
    notify(ARRIVED)
    wait(RESUME)
    return Base.invoke_in_world(UNGATED, PolyGuard.bitcode_of, planned)
end
finish_compile() = (notify(RESUME); PolyGuard.finish_jobs())

increment(x) = x + 1
unseen(x) = x
@polyguard background = true function table!(A)
    for i in axes(A, 1), j in axes(A, 2)
        A[i, j] = increment(A[i, j])
    end
    return Base.inferencebarrier(unseen)(A[1])
end

run_table() = traced(() -> table!(zeros(40, 40)))

# A callee changes during the compile. A task in the old world still gets the old code.
const OLD_WORLD = Base.get_world_counter()
@test run_table() == (1, PLAIN)
wait(ARRIVED)
increment(x) = x + 2
finish_compile()
@test Base.invoke_in_world(OLD_WORLD, run_table) == (1, ["fast"])
@test run_table() == (2, PLAIN)

# The method itself changes during the compile.
wait(ARRIVED)
@polyguard background = true function table!(A)
    for i in axes(A, 1), j in axes(A, 2)
        A[i, j] = increment(A[i, j]) + 10
    end
    return Base.inferencebarrier(unseen)(A[1])
end
finish_compile()
@test run_table() == (12, PLAIN)

# An unrelated definition does not waste the compile.
wait(ARRIVED)
unrelated() = nothing
finish_compile()
@test run_table() == (12, ["fast"])

# A dynamic call sees the caller's world, which is neither the route's nor always the latest.
const BEFORE_UNSEEN = Base.get_world_counter()
unseen(x) = -x
@test run_table() == (-12, ["fast"])
@test Base.invoke_in_world(BEFORE_UNSEEN, run_table) == (12, ["fast"])

# A callee changes after the swap.
increment(x) = x + 3
@test run_table() == (-13, PLAIN)
wait(ARRIVED)
finish_compile()
@test run_table() == (-13, ["fast"])

# A compile that fails warns once, and the plain method goes on.
PolyGuard.bitcode_of(::PolyGuard.Plan) = error("out of order")
let logger = Test.TestLogger(), previous = Base.global_logger(logger)
    for _ in 1:2
        @test agree(product!, plain_product!, operands(Float32)...) == PLAIN
        PolyGuard.finish_jobs()
    end
    Base.global_logger(previous)
    @test occursin("could not compile", only(logger.logs).message)
end
