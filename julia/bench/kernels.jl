# Loops as Julia users write them. The benchmark times them, and the tests compare them.

using LinearAlgebra: I
using PolyGuard

"Four builds of one source, and how to make arguments of size `n`."
struct Kernel
    name::String
    plain::Function
    inbounds::Function
    guarded::Function
    adaptive::Function
    arguments::Function
    large::Int
end

const KERNELS = Kernel[]

"Defines the four builds of a method, and lists them with their large size and their arguments."
macro kernel(large, arguments, definition)
    signature, body = definition.args
    name = signature.args[1]
    build(prefix::Symbol, body::Expr)::Expr = Expr(:function, Expr(:call, Symbol(prefix, name), signature.args[2:end]...), body)
    return esc(quote
        @polyguard $definition
        @polyguard adaptive = true $(build(:adaptive_, body))
        $(build(:plain_, body))
        $(build(:inbounds_, :(@inbounds $body)))
        push!(KERNELS, Kernel(
            $(string(name)), $(Symbol(:plain_, name)), $(Symbol(:inbounds_, name)), $name, $(Symbol(:adaptive_, name)), $arguments, $large
        ))
    end)
end

dominant(n::Int)::Matrix{Float64} = rand(n, n) + n * I
inner(A::Matrix)::SubArray = view(A, 2:size(A, 1)-1, 2:size(A, 2)-1)

@kernel 500 n -> (zeros(n, n), rand(n, n), rand(n, n)) function gemm!(C, A, B)
    for i in axes(C, 1), j in axes(C, 2), k in axes(A, 2)
        C[i, j] += A[i, k] * B[k, j]
    end
end

@kernel 500 n -> (zeros(n, n), rand(n, n)', rand(n, n)) function gemm_adjoint!(C, A, B)
    for j in axes(C, 2), i in axes(C, 1)
        s = zero(eltype(C))
        for k in axes(A, 2)
            s += A[i, k] * B[k, j]
        end
        C[i, j] = s
    end
end

@kernel 500 n -> (inner(zeros(Float32, n + 2, n + 2)), inner(rand(Float32, n + 2, n + 2)), rand(Float32, n, n)) function gemm_views!(C, A, B)
    for j in axes(C, 2), k in axes(A, 2), i in axes(C, 1)
        C[i, j] = muladd(A[i, k], B[k, j], C[i, j])
    end
end

@kernel 500 n -> (zeros(n, n), rand(n, n)) function gram!(G, X)
    n, p = size(X)
    for j in 1:p, i in j:p, k in 1:n
        G[i, j] += X[k, i] * X[k, j]
    end
end

@kernel 1000 n -> (rand(Float32, 64, n), rand(Float32, 64, n)) function distances(X, Y)
    D = zeros(eltype(X), size(X, 2), size(Y, 2))
    for j in axes(Y, 2), i in axes(X, 2), k in axes(X, 1)
        D[i, j] += (X[k, i] - Y[k, j])^2
    end
    return D
end

@kernel 400 n -> (fill(typemax(Int32), n, n), rand(Int32(0):Int32(99), n, n), rand(Int32(0):Int32(99), n, n)) function min_plus!(C, A, B)
    for i in axes(C, 1), j in axes(C, 2), k in axes(A, 2)
        C[i, j] = min(C[i, j], A[i, k] + B[k, j])
    end
end

@kernel 100 n -> (zeros(n, n, 16), rand(n, n, 16), rand(n, n, 16)) function batched!(C, A, B)
    for b in axes(C, 3), j in axes(C, 2), i in axes(C, 1), k in axes(A, 2)
        C[i, j, b] += A[i, k, b] * B[k, j, b]
    end
end

@kernel 600 n -> (dominant(n),) function lu_in_place!(A)
    n = size(A, 1)
    for k in 1:n-1
        for i in k+1:n
            A[i, k] /= A[k, k]
        end
        for j in k+1:n, i in k+1:n
            A[i, j] -= A[i, k] * A[k, j]
        end
    end
end

@kernel 500 n -> (rand(n, n), dominant(n)) function forward_solve!(X, L)
    for j in axes(X, 2), i in axes(X, 1)
        for k in 1:i-1
            X[i, j] -= L[i, k] * X[k, j]
        end
        X[i, j] /= L[i, i]
    end
end

@kernel 1000 n -> (zeros(n), rand(n, n)', rand(n)) function gemv_adjoint!(y, A, x)
    for i in eachindex(y), j in eachindex(x)
        y[i] += A[i, j] * x[j]
    end
end

@kernel 1000 n -> (zeros(Float32, n, n), rand(Float32, n + 6, n + 6), rand(Float32, 7, 7)) function correlate!(out, image, window)
    for P in CartesianIndices(out)
        s = zero(eltype(out))
        for W in CartesianIndices(window)
            s += window[W] * image[P+W-CartesianIndex(1, 1)]
        end
        out[P] = s
    end
end

@kernel 1000 n -> (zeros(n), rand(n + 63), rand(64)) function fir!(y, x, h)
    for i in eachindex(y), k in eachindex(h)
        y[i] += h[k] * x[i+length(h)-k]
    end
end

@kernel 1000 n -> (rand(n, n), 10) function gauss_seidel!(U, steps)
    for _ in 1:steps, j in 2:size(U, 2)-1, i in 2:size(U, 1)-1
        U[i, j] = 0.25 * (U[i-1, j] + U[i+1, j] + U[i, j-1] + U[i, j+1])
    end
end

@kernel 1000 n -> (inner(zeros(n + 2, n + 2)), inner(rand(n + 2, n + 2))) function laplacian_views!(B, A)
    for i in 2:size(A, 1)-1, j in 2:size(A, 2)-1
        B[i, j] = A[i-1, j] + A[i+1, j] + A[i, j-1] + A[i, j+1] - 4A[i, j]
    end
end

@kernel 400 n -> (rand(Int32(1):Int32(99), n, n),) function floyd_warshall!(D)
    n = size(D, 1)
    for k in 1:n, j in 1:n, i in 1:n
        D[i, j] = min(D[i, j], D[i, k] + D[k, j])
    end
end

@kernel 200 n -> (zeros(ComplexF64, n, n), rand(ComplexF64, n, n), rand(ComplexF64, n, n)) function gemm_complex!(C, A, B)
    for i in axes(C, 1), j in axes(C, 2), k in axes(A, 2)
        C[i, j] += A[i, k] * B[k, j]
    end
end
