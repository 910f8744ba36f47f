# The first seconds of a gemm whose macro has the options in the argument, or that has no macro for `none`.
# Prints the seconds of its first call, until the swap, of the slowest small compile meanwhile, and of a large call.

using PolyGuard

include_string(Main, """
$(only(ARGS) == "none" ? "" : "@polyguard $(only(ARGS))") function gemm!(C, A, B)
    for i in axes(C, 1), j in axes(C, 2), k in axes(A, 2)
        C[i, j] += A[i, k] * B[k, j]
    end
end
""")

const UNCOMPILED = Any[@eval(x -> x + $index) for index in 1:500]

is_waiting()::Bool = any(site -> isnothing(@atomic site.general), values(PolyGuard.SITES))

function measure(small::Tuple, large::Tuple)::Nothing
    start = time()
    first_call, longest = @elapsed(invokelatest(gemm!, small...)), 0.0
    # This task never yields.
    while is_waiting()
        isempty(UNCOMPILED) || (longest = max(longest, @elapsed invokelatest(pop!(UNCOMPILED), 1)))
        @ccall gc_safe = true usleep(20_000::Cuint)::Cint
    end
    swap, later = time() - start, minimum(_ -> @elapsed(invokelatest(gemm!, large...)), 1:(only(ARGS) == "none" ? 2 : 50))
    println(join((first_call, swap, longest, later), ' '))
    return nothing
end

measure(((zeros(n, n), rand(n, n), rand(n, n)) for n in (8, 500))...)
