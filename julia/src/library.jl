# Finding and calling the optimiser. `pass/src/host/julia` is the other side.

const INTERFACE = UInt32(2)
const LIBRARY_NAME = "libpolyguard.$(Libdl.dlext)"

const OPTIMISE = Ref{Ptr{Cvoid}}(C_NULL)

"Why methods run as they are, and what to do about it. `nothing` if they are optimised."
const OBSTACLE = Ref{Union{Nothing,String}}("Julia is precompiling.")

"A compiled method that a module calls."
struct Callee
    signature::Ptr{UInt8}
    address::Ptr{Cvoid}
end

"What the source calls a parameter, or something that is loaded through one."
struct Name
    path::Ptr{UInt8}
    text::Ptr{UInt8}
end

mutable struct Job
    const llvm_function::Ptr{Cvoid}
    const callees::Ptr{Callee}
    const callee_count::Csize_t
    const names::Ptr{Name}
    const name_count::Csize_t
    const is_native::Bool
    const is_shaped::Bool
    bitcode::Ptr{Cvoid}
    report::Ptr{Cvoid}
end

"Where the library may be: as the user says, as `Pkg.build` left it, or in the checkout around this package."
function library_paths()::Vector{String}
    haskey(ENV, "POLYGUARD_LIBRARY") && return [ENV["POLYGUARD_LIBRARY"]]
    package = realpath(dirname(@__DIR__))
    target = get(ENV, "CARGO_TARGET_DIR", joinpath(dirname(package), "target"))
    return [joinpath(package, "deps", LIBRARY_NAME), joinpath(target, "release", LIBRARY_NAME)]
end

"Under `--compile=no` or `--compile=min`."
is_interpreted()::Bool = Base.JLOptions().compile_enabled in (0, 3)

"Returns the obstacle, if there is one."
function open_library()::Union{Nothing,String}
    IS_KNOWN_JULIA || return "it does not know Julia $VERSION. Use Julia 1.12."
    is_interpreted() && return "Julia's compiler is off. Start it without `--compile`."
    remedy = "Run `Pkg.build(\"PolyGuard\")`, or `cargo build --release` in a checkout, and restart Julia."
    paths = library_paths()
    found = findfirst(isfile, paths)
    isnothing(found) && return "its library is not at $(join(paths, " or ")). $remedy"
    try
        # The library links no LLVM, and takes Julia's.
        Libdl.dlopen(Base.libllvm_path(), Libdl.RTLD_NOW | Libdl.RTLD_GLOBAL | Libdl.RTLD_NOLOAD)
        library = Libdl.dlopen(paths[found], Libdl.RTLD_LAZY)
        interface = unsafe_load(Ptr{UInt32}(Libdl.dlsym(library, :polyguard_julia_interface)))
        interface == INTERFACE || return "$(paths[found]) is of another version. $remedy"
        OPTIMISE[] = Libdl.dlsym(library, :polyguard_julia_optimise)
    catch error
        error isa ErrorException || rethrow()
        return "$(error.msg)\n$remedy"
    end
    return nothing
end

"Frees one of LLVM's memory buffers, and returns its bytes."
function take_buffer(buffer::Ptr{Cvoid})::Vector{UInt8}
    start = @ccall LLVMGetBufferStart(buffer::Ptr{Cvoid})::Ptr{UInt8}
    bytes = copy(unsafe_wrap(Array, start, @ccall LLVMGetBufferSize(buffer::Ptr{Cvoid})::Csize_t))
    @ccall LLVMDisposeMemoryBuffer(buffer::Ptr{Cvoid})::Cvoid
    return bytes
end
