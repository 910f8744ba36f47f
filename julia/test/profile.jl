# The cost model, on made-up samples. A compile takes 0.1 s, and gives a stand-in that is never called.

using PolyGuard: Key, Profile, Route, MAX_COMPILES, MAX_ROUTES, SAMPLE_PERIOD

const ANY_CLOSURE = Base.Experimental.@opaque () -> nothing
const LASTING_CODE = PolyGuard.infer(Tuple{typeof(identity),Int}, Base.get_world_counter())

"Feeds in samples of these shapes. Returns the sample of each compile, and the shapes that end up with routes."
function simulate(shapes; general=100.0, routed=40.0)
    profile, compiles = Profile(), Int[]
    listed = PolyGuard.empty_routes()
    keys() = [route.key for route in (@atomic(listed[index]) for index in 1:MAX_ROUTES) if !isnothing(route)]
    for (index, shape) in enumerate(shapes)
        is_routed = shape in keys()
        record = PolyGuard.observe!(profile, Key(shape), is_routed, is_routed ? routed : general)
        if !isnothing(record)
            push!(compiles, index)
            PolyGuard.install!(profile, record, Route(record.key, ANY_CLOSURE, LASTING_CODE), 1e8)
        end
        PolyGuard.rank!(listed, profile)
    end
    return compiles, keys()
end

@testset "cost model" begin
    repaid(time) = ceil(Int, PolyGuard.FIRST_COMPILE_TIME / (SAMPLE_PERIOD * PolyGuard.expected_saving(time)))
    @test simulate(fill(1, 10^4)) == ([repaid(100.0)], [1])
    @test simulate(fill(1, 10^4); general=400.0) == ([repaid(400.0)], [1])
    @test simulate(fill(1, 10^4); general=20.0) == ([], [])
    @test simulate(fill(PolyGuard.NO_KEY, 10^4)) == ([], [])

    # No shape is hot, however long it goes on. One that is, is found among them.
    @test simulate(mod.(1:10^5, 20); general=1e4) == ([], [])
    @test last(simulate([index % 5 == 0 ? 0 : index for index in 1:10^5])) == [0]

    compiles, listed = simulate(mod.(1:10^5, 6); general=400.0)
    @test length(compiles) == length(listed) == MAX_ROUTES

    # A route that is slower leaves, and is not compiled again.
    @test simulate(fill(1, 10^5); routed=120.0) == ([repaid(100.0)], [])

    # Shapes that move on just as their route arrives stop getting one. Those that stay meet the bound.
    @test length(first(simulate(repeat(1:50; inner=repaid(400.0)); general=400.0))) == 1
    @test length(first(simulate(repeat(1:50; inner=4repaid(400.0)); general=400.0))) == MAX_COMPILES
end
