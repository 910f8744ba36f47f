# Which calls are samples. Each thread counts down on a cache line of its own, so that callers share no writes.
# Threads that do share a line can only lose a count.

const COUNTDOWN_LINES = 64
const WORDS_PER_LINE = 16

"In each line: the calls until the next sample, and the state of a random generator."
const COUNTDOWNS = AtomicMemory{Int64}(undef, COUNTDOWN_LINES * WORDS_PER_LINE)
foreach(index -> @atomic(COUNTDOWNS[index] = SAMPLE_PERIOD), eachindex(COUNTDOWNS))

@inline countdown_index()::Int = (Threads.threadid() & (COUNTDOWN_LINES - 1)) * WORDS_PER_LINE + 1

"Returns whether the call is a sample."
@inline function count_call()::Bool
    index = countdown_index()
    left = (@inbounds @atomic :monotonic COUNTDOWNS[index]) - 1
    @inbounds @atomic :monotonic COUNTDOWNS[index] = left
    return left <= 0
end

const NO_SAMPLE = typemax(UInt64)

"The time, if the call that was last counted is a sample."
@inline start_sample()::UInt64 = (@inbounds @atomic :monotonic COUNTDOWNS[countdown_index()]) <= 0 ? restart_countdown() : NO_SAMPLE

"Starts a sample. A fixed period could fall in step with the caller's loop, and `rand` is the program's own."
@noinline function restart_countdown()::UInt64
    index = countdown_index()
    # Knuth's linear congruential generator, whose high bits are the good ones.
    state = (@atomic :monotonic COUNTDOWNS[index+1]) * 6364136223846793005 + 1442695040888963407
    @atomic :monotonic COUNTDOWNS[index+1] = state
    @atomic :monotonic COUNTDOWNS[index] = 1 + (state >>> 32) % 2SAMPLE_PERIOD
    return clock()
end

"In nanoseconds."
@noinline clock()::UInt64 = time_ns()
