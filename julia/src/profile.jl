# Which shapes deserve a route, from samples of calls. Nothing here compiles or reads a clock, and no
# choice can change a result. Times are in nanoseconds.
#
# The future is taken to last as long as the past. A shape earns credit for what a route would have saved, and gets
# one when that equals a compile, plus all that earlier compiles have yet to repay. So a shape that stays hot
# waits about as long as its compile takes, and a mix that keeps moving on gets ever fewer compiles.

"One call in so many is a sample, on average."
const SAMPLE_PERIOD = 2048

"A call tries so many routes at most."
const MAX_ROUTES = 4

"Julia never frees code, so a method compiles no more routes than this for one set of types."
const MAX_COMPILES = 16

"Shapes without a route that are watched. A new one replaces the coldest."
const MAX_CANDIDATES = 16

"The weight of a sample falls by 1/e over so many later ones."
const MEMORY = 256

"A shape needs this share of calls to get a route, and a route leaves the list below a quarter of it."
const LEAST_SHARE = 1 / 16

"What reading the clock adds to a sample."
const CLOCK_TIME = 25.0

"Until a method has compiled a route, and knows better."
const FIRST_COMPILE_TIME = 1e8

"A route has so many samples to show that it is no slower."
const TRIAL_SAMPLES = 64

"A route spares the guard, remainders and short loops: half of a small call, and no more of a large one."
expected_saving(time::Float64)::Float64 = clamp((time - CLOCK_TIME) / 2, 0.0, 1000.0)

"What is known of one shape."
@kwdef mutable struct Record
    key::Key = NO_KEY
    "Of recent calls."
    share::Float64 = 0.0
    credit::Float64 = 0.0
    "The least times, since noise only ever adds."
    general_time::Float64 = Inf
    routed_time::Float64 = Inf
    routed_samples::Int = 0
    "A compile has begun. The record then stays, so that there is no second one."
    is_chosen::Bool = false
    route::Union{Nothing,Route} = nothing
end

@kwdef mutable struct Profile
    const records::Vector{Record} = [Record() for _ in 1:MAX_COMPILES+MAX_CANDIDATES]
    compiles::Int = 0
    compile_time::Float64 = FIRST_COMPILE_TIME
    "Compile time that routes have not yet saved."
    debt::Float64 = 0.0
    is_compiling::Bool = false
end

is_slower(record::Record)::Bool = record.routed_samples >= TRIAL_SAMPLES && record.routed_time > record.general_time

is_in_use(record::Record)::Bool = !isnothing(record.route) && record.share >= LEAST_SHARE / 4 && !is_slower(record)

"Takes in a sample. Returns its record if the caller is to compile a route for it, and then call `install!`."
function observe!(profile::Profile, key::Key, is_routed::Bool, time::Float64)::Union{Nothing,Record}
    for record in profile.records
        record.share *= 1 - 1 / MEMORY
        # Without a floor the share would become subnormal, which is slow.
        record.share < eps() && (record.share = 0.0)
    end
    key == NO_KEY && return nothing
    record = record_for!(profile, key)
    record.share += 1 / MEMORY
    if is_routed
        record.routed_time = min(record.routed_time, time)
        record.routed_samples += 1
        profile.debt = max(0.0, profile.debt - SAMPLE_PERIOD * max(0.0, record.general_time - record.routed_time))
    else
        record.general_time = min(record.general_time, time)
        record.credit += SAMPLE_PERIOD * expected_saving(time)
    end
    is_worth_compiling(profile, record) || return nothing
    record.is_chosen = profile.is_compiling = true
    profile.compiles += 1
    return record
end

function record_for!(profile::Profile, key::Key)::Record
    coldest = nothing
    for record in profile.records
        record.key == key && return record
        if !record.is_chosen && (isnothing(coldest) || record.share < coldest.share)
            coldest = record
        end
    end
    return reset!(coldest, key)
end

function reset!(record::Record, key::Key)::Record
    record.key, record.share, record.credit = key, 0.0, 0.0
    record.general_time, record.routed_time, record.routed_samples = Inf, Inf, 0
    record.is_chosen, record.route = false, nothing
    return record
end

function is_worth_compiling(profile::Profile, record::Record)::Bool
    (record.is_chosen || profile.is_compiling || profile.compiles == MAX_COMPILES) && return false
    # To take the place of a route that is nearly as hot would gain nothing.
    rivals = count(other -> is_in_use(other) && 2other.share > record.share, profile.records)
    return record.share >= LEAST_SHARE && rivals < MAX_ROUTES && record.credit >= profile.compile_time + profile.debt
end

function install!(profile::Profile, record::Record, route::Union{Nothing,Route}, time::Float64)::Nothing
    record.route, profile.is_compiling = route, false
    profile.compile_time = time
    profile.debt += time
    return nothing
end

const Routes = AtomicMemory{Union{Nothing,Route}}

function empty_routes()::Routes
    routes = Routes(undef, MAX_ROUTES)
    foreach(index -> @atomic(routes[index] = nothing), eachindex(routes))
    return routes
end

"Lists the hottest routes, hottest first. A call that reads the list meanwhile may miss its route, and no more."
function rank!(listed::Routes, profile::Profile)::Nothing
    for record in profile.records
        route = record.route
        !isnothing(route) && is_outdated(route) && reset!(record, NO_KEY)
    end
    # An insertion sort allocates nothing, and has little to do.
    sort!(profile.records; alg=InsertionSort, by=record -> is_in_use(record) ? -record.share : 0.0)
    for (index, record) in zip(eachindex(listed), profile.records)
        route = is_in_use(record) ? record.route : nothing
        # A store would take the line from the caches of other threads.
        route === (@atomic :monotonic listed[index]) || @atomic :release listed[index] = route
    end
    return nothing
end
