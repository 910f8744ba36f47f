# Code for the package's image. Users would else wait for it on their first definition and their first call.

@macroexpand @polyguard background = true adaptive = true function example(A, B::Matrix{T}, n=1; step=1) where {T} end

@static if IS_KNOWN_JULIA
    precompile(generate, (UInt, Method, Bool, Adaptivity, Any, Any, Any, Any, Type, Tuple))
    precompile(running, (Type, Tuple, Type))
    precompile(Returns(:()), ())
    precompile(string, (String, String, String, Int, String))
    precompile(haskey, (Dict{Symbol,Bool}, Symbol))
    precompile(open_library, ())
    precompile(needs_shape, (Site,))
    precompile(request, (Site, UInt))
    precompile(general_route, (Site,))
    precompile(shaped_route, (Site, Key))
    precompile(start_sample, ())
    precompile(take_sample, (Site, Key, Bool, UInt64))
    precompile(Tuple{GeneralJob})
    precompile(Tuple{ShapeJob})
    precompile(stop_worker, ())
end
