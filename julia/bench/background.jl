# What `background=true` makes a program wait for. Each figure comes from fresh processes that run `startup.jl`.

const STARTS = 7

function in_background()::Nothing
    println("\n| Options | Threads | First call, ms | Swap after, ms | Longest other compile, ms | Later call, ms |\n|---|---|---|---|---|---|")
    cases = [
        ("none", "default"), ("background=false", "default"),
        ("background=true", "default"), ("background=true", "1"),
        ("background=true adaptive=true", "default"), ("background=true adaptive=true", "1"),
    ]
    least = [fill(Inf, 4) for _ in cases]
    for _ in 1:STARTS, (index, (options, threads)) in enumerate(cases)
        flags = threads == "default" ? `` : `--threads=$threads`
        command = `$(Base.julia_cmd()[1]) --startup-file=no --project=$(Base.active_project()) $flags $(joinpath(@__DIR__, "startup.jl")) $options`
        least[index] = min.(least[index], parse.(Float64, split(read(command, String))))
    end
    for ((options, threads), seconds) in zip(cases, least)
        @printf "| %s | %s | %.0f | %.0f | %.0f | %.2f |\n" options threads 1e3seconds...
    end
    return nothing
end
