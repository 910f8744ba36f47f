# From a method instance to optimised bitcode, through the internals of Julia 1.12.

const Compiler = Base.Compiler

"What `jl_get_llvmf_defn` fills in."
struct Unoptimised
    llvm_module::Ptr{Cvoid}
    llvm_function::Ptr{Cvoid}
end

struct Outcome
    "`nothing` if no loop has changed."
    bitcode::Union{Nothing,Vector{UInt8}}
    report::String
    "The objects whose addresses the bitcode holds. They must outlive what is compiled from it."
    roots::Vector{Any}
end

"Infers a call. `nothing` if no single method takes it."
function infer(@nospecialize(signature::Type), world::UInt)::Union{Nothing,Core.CodeInstance}
    # `Base._which` would need compiling on a first call.
    match = @ccall jl_gf_invoke_lookup_worlds(signature::Any, nothing::Any, world::UInt, Ref{UInt}(0)::Ref{UInt}, Ref(typemax(UInt))::Ref{UInt})::Any
    isnothing(match) && return nothing
    interpreter = Compiler.NativeInterpreter(world)
    return Compiler.typeinf_ext(interpreter, Base.specialize_method(match::Core.MethodMatch), Compiler.SOURCE_MODE_NOT_REQUIRED)
end

"A signature as the attribute `julia.fsig` spells it, with and without the function's module."
function spellings(@nospecialize(signature::Type))::Tuple{String,String}
    stream = IOStream("")
    GC.@preserve stream begin
        @ccall ios_mem(stream.handle::Ptr{Cvoid}, 0::Csize_t)::Ptr{Cvoid}
        @ccall jl_static_show_func_sig(stream.handle::Ptr{Cvoid}, signature::Any)::Csize_t
    end
    text = read(seekstart(stream), String)
    return text, replace(text, r"^.*?(?=[^.(]*\()" => "")
end

"Compiles a callee, and returns the address of its specialised entry point if it has one."
function entry_point(callee::Core.CodeInstance, world::UInt)::Union{Nothing,Ptr{Cvoid}}
    @ccall jl_compile_method_internal(Compiler.get_ci_mi(callee)::Any, world::UInt)::Any
    flags, boxed, specialised = Ref{UInt8}(0), Ref(C_NULL), Ref(C_NULL)
    @ccall jl_read_codeinst_invoke(
        callee::Any, flags::Ref{UInt8}, boxed::Ref{Ptr{Cvoid}}, specialised::Ref{Ptr{Cvoid}}, 1::Cint
    )::Cvoid
    # The system image sets the flag for methods that take boxed arguments too.
    generic = (cglobal(:jl_fptr_args_addr, Ptr{Cvoid}), cglobal(:jl_fptr_sparam_addr, Ptr{Cvoid}))
    is_specialised = specialised[] != C_NULL && isodd(flags[]) && !(boxed[] in map(unsafe_load, generic))
    return is_specialised ? specialised[] : nothing
end

"""
Lists the addresses that `source` calls, by signature. A callee without one, or whose signature reads
like another's, is left to a call with boxed arguments.
"""
function link!(source::Core.CodeInfo, world::UInt)::Vector{Pair{String,Ptr{Cvoid}}}
    addresses = Pair{String,Ptr{Cvoid}}[]
    for statement in source.code
        Meta.isexpr(statement, :invoke) && statement.args[1] isa Core.CodeInstance || continue
        callee = statement.args[1]::Core.CodeInstance
        instance, address = Compiler.get_ci_mi(callee), entry_point(callee, world)
        texts = spellings(instance.specTypes)
        if isnothing(address) || any(((text, other),) -> text in texts && other != address, addresses)
            statement.args[1] = instance
        else
            foreach(text -> push!(addresses, text => address), texts)
        end
    end
    return addresses
end

name_of(value::Ptr{Cvoid})::String = unsafe_string(@ccall LLVMGetValueName2(value::Ptr{Cvoid}, Ref{Csize_t}()::Ref{Csize_t})::Cstring)

"The values and types that a module refers to. Each has an alias for its address, as C functions do too."
function constants(llvm_function::Ptr{Cvoid})::Vector{Any}
    objects, llvm_module = Any[], @ccall LLVMGetGlobalParent(llvm_function::Ptr{Cvoid})::Ptr{Cvoid}
    alias = @ccall LLVMGetFirstGlobalAlias(llvm_module::Ptr{Cvoid})::Ptr{Cvoid}
    while alias != C_NULL
        name = name_of(alias)
        if startswith(name, "jl_global#") || startswith(name, '+')
            cast = @ccall LLVMAliasGetAliasee(alias::Ptr{Cvoid})::Ptr{Cvoid}
            address = @ccall LLVMGetOperand(cast::Ptr{Cvoid}, 0::Cuint)::Ptr{Cvoid}
            push!(objects, unsafe_pointer_to_objref(@ccall LLVMConstIntGetZExtValue(address::Ptr{Cvoid})::Ptr{Cvoid}))
        end
        alias = @ccall LLVMGetNextGlobalAlias(alias::Ptr{Cvoid})::Ptr{Cvoid}
    end
    return objects
end

"A method's module, and the objects that it refers to."
function unoptimised(instance::Core.MethodInstance, source::Core.CodeInfo)::Tuple{Unoptimised,Vector{Any}}
    # Only the second level of debug information names each callee's signature.
    parameters = Base.CodegenParams(prefer_specsig=true, debug_info_kind=Cint(2), debug_info_level=Cint(2))
    code = Ref(Unoptimised(C_NULL, C_NULL))
    # Code generation boxes some constants, and nothing holds those once it returns.
    was_collecting = GC.enable(false)
    try
        @ccall jl_get_llvmf_defn(
            code::Ref{Unoptimised}, instance::Any, source::Any, false::Bool, false::Bool, parameters::Base.CodegenParams
        )::Cvoid
        return code[], code[].llvm_function == C_NULL ? Any[] : push!(constants(code[].llvm_function), source)
    finally
        GC.enable(was_collecting)
    end
end

"Whether Julia compiles for this machine's own CPU."
function is_native()::Bool
    target = Base.JLOptions().cpu_target
    return target == C_NULL || unsafe_string(target) == "native"
end

function optimise(instance::Core.MethodInstance, known::Vector{Pair{String,String}}, is_shaped::Bool, world::UInt)::Outcome
    source = Compiler.typeinf_code(Compiler.NativeInterpreter(world), instance, true)::Core.CodeInfo
    addresses = link!(source, world)
    (; llvm_module, llvm_function), roots = unoptimised(instance, source)
    llvm_function == C_NULL && return Outcome(nothing, "Julia generates no code for the method.\n", roots)

    callees = Callee[Callee(pointer(text), address) for (text, address) in addresses]
    names = Name[Name(pointer(path), pointer(text)) for (path, text) in known]
    job = Job(
        llvm_function, pointer(callees), length(callees), pointer(names), length(names), is_native(), is_shaped, C_NULL, C_NULL
    )
    run = OPTIMISE[]
    # Other threads may collect garbage meanwhile.
    GC.@preserve addresses callees known names job @ccall gc_safe = true LLVMOrcThreadSafeModuleWithModuleDo(
        llvm_module::Ptr{Cvoid}, run::Ptr{Cvoid}, pointer_from_objref(job)::Ptr{Cvoid}
    )::Ptr{Cvoid}
    @ccall LLVMOrcDisposeThreadSafeModule(llvm_module::Ptr{Cvoid})::Cvoid
    bitcode = job.bitcode == C_NULL ? nothing : take_buffer(job.bitcode)
    return Outcome(bitcode, String(take_buffer(job.report)), roots)
end
