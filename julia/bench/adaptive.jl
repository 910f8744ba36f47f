# `adaptive=true` beside the general route, in loops of small calls. Sampling and compiles are the real ones.

using Random: Xoshiro

@noinline function call_all(f::F, calls::Vector{T}, repeats::Int)::Nothing where {F,T}
    for _ in 1:repeats, arguments in calls
        f(arguments...)
    end
    return nothing
end

"The least nanoseconds for a call of each function, over rounds of about a millisecond that they take in turn."
function race_calls(functions::Tuple, calls::Vector; budget::Float64=2.0)::Vector{Float64}
    foreach(f -> call_all(f, calls, 1), functions)
    repeats = ceil(Int, 1e-3 / @elapsed call_all(first(functions), calls, 1))
    least, deadline = fill(Inf, length(functions)), time() + budget
    while time() < deadline
        for (index, f) in enumerate(functions)
            least[index] = min(least[index], @elapsed call_all(f, calls, repeats))
        end
    end
    return 1e9least / (repeats * length(calls))
end

function profile_of(f::Function, calls::Vector)::PolyGuard.Profile
    return first(PolyGuard.sites_of(Base.signature_type(f, eltype(calls)), Base.get_world_counter())).profile
end

"Calls `f` until it has compiled so many more routes, or for ten seconds. Returns the seconds."
function adapt(f::Function, calls::Vector, routes::Int)::Float64
    call_all(f, calls, 1)
    profile, start = profile_of(f, calls), time()
    wanted = profile.compiles + routes
    while profile.compiles < wanted && time() < start + 10
        call_all(f, calls, 100)
    end
    return time() - start
end

"Products whose three sizes are drawn from a range, over a pool of matrices that fits in cache."
function changing_products(sizes::UnitRange{Int})::Vector{NTuple{3,Matrix{Float64}}}
    random, pools = Xoshiro(1), [Dict{Dims{2},Matrix{Float64}}() for _ in 1:3]
    matrix(operand::Int, dims::Int...) = get!(() -> rand(random, dims...), pools[operand], dims)
    return map(1:4096) do _
        m, n, k = rand(random, sizes, 3)
        (matrix(1, m, n), matrix(2, m, k), matrix(3, k, n))
    end
end

function adapting()::Nothing
    (; guarded, adaptive, arguments) = KERNELS[1]
    println("\n| Calls of `gemm!` | General, ns | Adaptive, ns | Speed | Compiles so far |\n|---|---|---|---|---|")
    function row(name::String, calls::Vector)::Nothing
        general, adapted = race_calls((guarded, adaptive), calls)
        @printf "| %s | %.1f | %.1f | %.2f | %d |\n" name general adapted general / adapted profile_of(adaptive, calls).compiles
    end
    for sizes in (1:4, 2:8, 4:16)
        row("Sizes at random from $sizes", changing_products(sizes))
    end
    hot = [arguments(6), arguments(12)]
    seconds = adapt(adaptive, hot, 2)
    row("6x6 and 12x12 in turn", hot)
    row("6x6", hot[1:1])
    row("12x12", hot[2:2])
    changing = changing_products(2:8)
    mixed = [index % 8 == 0 ? hot[1] : call for (index, call) in enumerate(changing)]
    row("Sizes at random from 2:8, and one in eight is 6x6", mixed)
    @printf "\nThe two routes were there after %.1f s.\n" seconds

    println("\n| Kernel, n = 12 | General, ns | Route, ns | Speed | Compile, ms |\n|---|---|---|---|---|")
    for (; name, guarded, adaptive, arguments) in KERNELS
        name in REPEATABLE || continue
        calls = [arguments(12)]
        name == "gemm!" || adapt(adaptive, calls, 1)
        general, adapted = race_calls((guarded, adaptive), calls; budget=0.5)
        @printf "| `%s` | %.0f | %.0f | %.2f | %.0f |\n" name general adapted general / adapted 1e-6profile_of(adaptive, calls).compile_time
    end
    return nothing
end

"Solvers that work in place would drift into subnormal numbers over millions of calls."
const REPEATABLE = setdiff((kernel.name for kernel in KERNELS), ("lu_in_place!", "forward_solve!"))
