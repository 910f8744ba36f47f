# Julia exits while the background thread is at work, with more in its queue.

@testset "exit during a compile" begin
    program = """
    using PolyGuard
    @polyguard background=true function gemm!(C, A, B)
        for i in axes(C, 1), j in axes(C, 2), k in axes(A, 2)
            C[i, j] += A[i, k] * B[k, j]
        end
    end
    started = Base.Event()
    PolyGuard.queue() do
        notify(started)
        while !@lock(PolyGuard.WORKER.lock, PolyGuard.WORKER.is_stopped) GC.safepoint() end
        PolyGuard.GeneralJob(first(values(PolyGuard.SITES)), Base.get_world_counter())()
        Core.println("finished")
    end
    gemm!(zeros(4, 4), ones(4, 4), ones(4, 4))
    PolyGuard.queue(() -> Core.println("not dropped"))
    wait(started)
    """
    @test julia(`-e $program`) == (true, "finished\n")
end
