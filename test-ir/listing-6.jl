# The loop ends at a parameter, so its check fails if n exceeds the array's length.
function listing_6(A::Vector{Int}, n::Int)
    for i in 1:n
        A[i] = i
    end
end
