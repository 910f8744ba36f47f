using PolyGuard, Random, Test

Random.seed!(1)

"The result of `f`, and what each guard decided meanwhile. The option `trace` prints that."
function traced(f)
    return mktemp() do path, io
        result = redirect_stderr(f, io)
        result, [found[1] for found in eachmatch(r"nest \d+: (.+)", read(path, String))]
    end
end

"All that a call leaves behind. `===` on numbers compares bits."
function outcome(f, arguments)
    own = deepcopy(arguments)
    result = try
        f(own...)
    catch error
        sprint(showerror, error)
    end
    return map(contents, (result, own...))
end

contents(value) = value
contents(array::AbstractArray) = collect(array)
contents(view::SubArray) = collect(parent(view))

same(a, b) = a === b
same(a::Union{Array,Tuple}, b::Union{Array,Tuple}) = axes(a) == axes(b) && all(splat(same), zip(a, b))

"Tests that two functions do the same, and returns the decisions of the first one's guards."
function agree(guarded, plain, arguments...)
    got, decisions = traced(() -> outcome(guarded, arguments))
    @test same(got, outcome(plain, arguments))
    return decisions
end

is_fast(decisions) = !isempty(decisions) && all(==("fast"), decisions)

"Evaluates `f` while another thread collects garbage, `pause` seconds apart, and reuses what it frees."
function under_collection(f; pause=0)
    is_done = Threads.Atomic{Bool}(false)
    collector = Threads.@spawn while !is_done[]
        GC.gc(false)
        foreach(n -> fill(NaN, n, n), (3, 13, 27, 53, 70))
        pause > 0 ? sleep(pause) : yield()
    end
    try
        return f()
    finally
        is_done[] = true
        wait(collector)
    end
end

"Evaluates `f` while the background thread is held up, so that what `f` queues is not compiled."
function while_held(f)
    release = Base.Event()
    PolyGuard.queue(() -> wait(release))
    try
        return f()
    finally
        notify(release)
    end
end

allocated(f::F, arguments::Vararg{Any,N}) where {F,N} = (f(arguments...); @allocated f(arguments...))

"Defines a method with the macro and these options, and without it as `plain_<name>`."
macro both(arguments...)
    plain = deepcopy(last(arguments))
    call = PolyGuard.innermost_call(plain.args[1])
    call.args[1] = Symbol(:plain_, call.args[1])
    return esc(:(@polyguard($(arguments...)); $plain))
end
