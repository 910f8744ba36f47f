# Times each kernel beside its plain and its `@inbounds` build, and gemm beside `mul!`. Prints Markdown.
# Arguments choose among the kernels' names, `background` and `adaptive`.

using Libdl: dlsym
using LinearAlgebra: BLAS, mul!
using Printf: @printf

include("kernels.jl")
include("adaptive.jl")
include("background.jl")

"The least time of each function in seconds. They run in turn, each on a fresh copy of the arguments."
function race(functions::Tuple, arguments::Tuple; budget::Float64=0.5)::Vector{Float64}
    least, deadline, rounds = fill(Inf, length(functions)), time() + budget, 0
    while (rounds += 1) <= 3 || time() < deadline
        for (index, f) in enumerate(functions)
            least[index] = min(least[index], elapsed(f, deepcopy(arguments)))
        end
    end
    return least
end

@noinline elapsed(f::F, arguments::Tuple) where {F} = @elapsed f(arguments...)

geometric_mean(values::Vector{Float64})::Float64 = exp(sum(log, values) / length(values))

"Must come before anything else is optimised, so that it pays for all that happens once."
function first_call()::Nothing
    C, A, B = KERNELS[1].arguments(8)
    plain, guarded = (@elapsed(invokelatest(f, C, A, B)) for f in (plain_gemm!, gemm!))
    @printf "The first call of gemm takes %.2f s, and %.2f s without the macro.\n" guarded plain
    repeated(f::F) where {F} = (arguments...) -> foreach(_ -> @noinline(f(arguments...)), 1:1000)
    plain, guarded = race((repeated(plain_gemm!), repeated(gemm!)), KERNELS[1].arguments(1)) .* 1e6
    @printf "A later call on 1 by 1 matrices takes %.1f ns, and %.1f ns without it.\n" guarded plain
    return nothing
end

function against_blas()::Nothing
    BLAS.set_num_threads(1)
    (; handle, suffix) = first(BLAS.get_config().loaded_libs)
    core = unsafe_string(ccall(dlsym(handle, "openblas_get_corename$suffix"), Cstring, ()))
    println("\n| n | `mul!` on the $core core, ms | `@polyguard`, ms | Share |\n|---|---|---|---|")
    shares = map([200, 333, 512, 777, 1111, 2000]) do n
        blas, guarded = race((mul!, gemm!), KERNELS[1].arguments(n); budget=2.0)
        @printf "| %d | %.2f | %.2f | %.0f%% |\n" n 1e3blas 1e3guarded 100blas / guarded
        blas / guarded
    end
    @printf "\nThe geometric mean is %.0f%%.\n" 100geometric_mean(shares)
    return nothing
end

function against_inbounds(kernels::Vector{Kernel})::Nothing
    println("\n| Kernel | n | Over plain | Over `@inbounds` | Over plain, n = 13 | n = 64 |\n|---|---|---|---|---|---|")
    gains = map(kernels) do (; name, plain, inbounds, guarded, arguments, large)
        times = race((plain, inbounds, guarded), arguments(large))
        small = [/(race((plain, guarded), arguments(n); budget=0.1)...) for n in (13, 64)]
        @printf "| `%s` | %d | %.1f | %.1f | %.2f | %.2f |\n" name large times[1] / times[3] times[2] / times[3] small...
        times[2] / times[3]
    end
    @printf "\nThe geometric mean over `@inbounds` is %.1f.\n" geometric_mean(gains)
    return nothing
end

is_wanted(name::String)::Bool = isempty(ARGS) || name in ARGS

if isempty(ARGS)
    first_call()
    against_blas()
end
any(kernel -> is_wanted(kernel.name), KERNELS) && against_inbounds(filter(kernel -> is_wanted(kernel.name), KERNELS))
is_wanted("background") && in_background()
is_wanted("adaptive") && adapting()
