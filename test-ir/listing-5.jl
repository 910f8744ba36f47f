# The loop ends at the array's own length, so its check can never fail.
function listing_5(A::Vector{Int})
    for i in 1:length(A)
        A[i] = i
    end
end
