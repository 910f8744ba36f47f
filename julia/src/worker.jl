# The thread that compiles in the background, one job after another.
#
# It is a thread of the system that Julia adopts, not a task. So it runs with `--threads=1` too, and beside
# loops that never yield. To queue a job takes only a spin lock, so a caller never yields either.

mutable struct Worker
    const lock::Threads.SpinLock
    const jobs::Vector{Any}
    "Counts the jobs. Null until the thread has started."
    semaphore::Ptr{Cvoid}
    is_busy::Bool
    is_stopped::Bool
end

const WORKER = Worker(Threads.SpinLock(), Any[], C_NULL, false, false)

"Room for libuv's semaphore on any system."
const SEMAPHORE_BYTES = 128

"Queues a function without arguments. Returns whether it will run: not without a thread, nor once Julia exits."
function queue(@nospecialize(job::Any))::Bool
    @lock WORKER.lock begin
        WORKER.semaphore == C_NULL && !WORKER.is_stopped && start_worker()
        WORKER.is_stopped && return false
        push!(WORKER.jobs, job)
    end
    @ccall uv_sem_post(WORKER.semaphore::Ptr{Cvoid})::Cvoid
    return true
end

function work(semaphore::Ptr{Cvoid})::Nothing
    # A program with one thread may count on its finalizers running there.
    GC.enable_finalizers(false)
    while true
        @ccall gc_safe = true uv_sem_wait(semaphore::Ptr{Cvoid})::Cvoid
        job = @lock WORKER.lock begin
            WORKER.is_busy = !WORKER.is_stopped
            WORKER.is_busy ? popfirst!(WORKER.jobs) : nothing
        end
        isnothing(job) || invokelatest(job)
        @lock WORKER.lock WORKER.is_busy = false
    end
end

function start_worker()::Nothing
    WORKER.semaphore = Libc.malloc(SEMAPHORE_BYTES)
    entry = @cfunction(work, Cvoid, (Ptr{Cvoid},))
    WORKER.is_stopped =
        (@ccall uv_sem_init(WORKER.semaphore::Ptr{Cvoid}, 0::Cuint)::Cint) != 0 ||
        (@ccall uv_thread_create(Ref{UInt}()::Ref{UInt}, entry::Ptr{Cvoid}, WORKER.semaphore::Ptr{Cvoid})::Cint) != 0
    return nothing
end

"Returns once the jobs that are queued now are done."
function finish_jobs()::Nothing
    done = Base.Event()
    queue(() -> notify(done)) && wait(done)
    return nothing
end

"Seconds. A signal may start the exit while its thread holds a lock that the job needs."
const EXIT_PATIENCE = 30.0

"Drops the queue and waits for the job at hand, since Julia's exit takes LLVM apart."
function stop_worker()::Nothing
    is_idle() = @lock WORKER.lock !WORKER.is_busy
    @lock WORKER.lock WORKER.is_stopped = true
    is_idle() || timedwait(is_idle, EXIT_PATIENCE; pollint=0.005)
    return nothing
end
