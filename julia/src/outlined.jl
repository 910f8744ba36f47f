# Machine code for a module's outlined fast paths, made outside Julia's own queue of compiles.
#
# A thread that compiles through that queue waits for all others in it, and the fast paths are most of a
# route's code. They use nothing of Julia's runtime, so LLVM's stock passes serve. Julia's JIT still makes the
# machine code, for its own target, so the same operations are fused. Whatever fails here is left to the queue.

const Handle = Ptr{Cvoid}

"What only Julia's passes lower or round as Julia does: tracked pointers, its intrinsics and 16-bit floats."
const NEEDS_JULIA = r"addrspace\(|swift|@\"?(llvm\.)?julia\.|@\"?i?jl_|\b(half|bfloat)\b"

function definitions(llvm_module::Handle)::Vector{Handle}
    found, next = Handle[], @ccall LLVMGetFirstFunction(llvm_module::Handle)::Handle
    while next != C_NULL
        (@ccall LLVMIsDeclaration(next::Handle)::Cint) == 0 && push!(found, next)
        next = @ccall LLVMGetNextFunction(next::Handle)::Handle
    end
    return found
end

is_outlined(llvm_function::Handle)::Bool = occursin(".polyguard", name_of(llvm_function))

function needs_julia(llvm_function::Handle)::Bool
    return occursin(NEEDS_JULIA, take_message(@ccall LLVMPrintValueToString(llvm_function::Handle)::Ptr{UInt8}))
end

function take_message(message::Ptr{UInt8})::String
    text = unsafe_string(message)
    @ccall LLVMDisposeMessage(message::Ptr{UInt8})::Cvoid
    return text
end

function succeeded(error::Handle)::Bool
    error == C_NULL || @ccall LLVMConsumeError(error::Handle)::Cvoid
    return error == C_NULL
end

function run_passes(llvm_module::Handle, passes::String, machine::Handle=C_NULL)::Bool
    options = @ccall LLVMCreatePassBuilderOptions()::Handle
    error = @ccall gc_safe = true LLVMRunPasses(llvm_module::Handle, passes::Cstring, machine::Handle, options::Handle)::Handle
    @ccall LLVMDisposePassBuilderOptions(options::Handle)::Cvoid
    return succeeded(error)
end

"Only tunes the passes."
function host_machine(jit::Handle)::Handle
    triple = @ccall JLJITGetTripleString(jit::Handle)::Cstring
    target = Ref(C_NULL)
    (@ccall LLVMGetTargetFromTriple(triple::Cstring, target::Ref{Handle}, C_NULL::Handle)::Cint) == 0 || return C_NULL
    cpu = is_native() ? take_message(@ccall LLVMGetHostCPUName()::Ptr{UInt8}) : ""
    features = is_native() ? take_message(@ccall LLVMGetHostCPUFeatures()::Ptr{UInt8}) : ""
    default_level, default_relocation, default_model = 2, 0, 0
    return @ccall LLVMCreateTargetMachine(
        target[]::Handle, triple::Cstring, cpu::Cstring, features::Cstring,
        default_level::Cint, default_relocation::Cint, default_model::Cint
    )::Handle
end

"Reduces a module to its outlined functions and optimises those. Returns whether Julia's JIT can take it."
function isolate!(llvm_module::Handle, jit::Handle)::Bool
    external, internal = 0, 8
    for each in definitions(llvm_module)
        @ccall LLVMSetLinkage(each::Handle, (is_outlined(each) ? external : internal)::Cint)::Cvoid
    end
    run_passes(llvm_module, "globaldce") && !any(needs_julia, definitions(llvm_module)) || return false
    @ccall LLVMSetDataLayout(llvm_module::Handle, (@ccall JLJITGetDataLayoutString(jit::Handle)::Cstring)::Cstring)::Cvoid
    machine = host_machine(jit)
    is_optimised = run_passes(llvm_module, "default<O2>", machine)
    @ccall LLVMDisposeTargetMachine(machine::Handle)::Cvoid
    return is_optimised
end

"Compiles a copy of each outlined function, and makes the module call that. Returns whether it has."
function bind_outlined!(llvm_module::Handle, context::Handle)::Bool
    outlined = filter(is_outlined, definitions(llvm_module))
    isempty(outlined) && return false
    jit, copy = @ccall(JLJITGetJuliaOJIT()::Handle), @ccall(LLVMCloneModule(llvm_module::Handle)::Handle)
    owner = @ccall LLVMOrcCreateNewThreadSafeModule(copy::Handle, context::Handle)::Handle
    if !isolate!(copy, jit)
        @ccall LLVMOrcDisposeThreadSafeModule(owner::Handle)::Cvoid
        return false
    end
    library = @ccall JLJITGetExternalJITDylib(jit::Handle)::Handle
    succeeded(@ccall gc_safe = true JLJITAddLLVMIRModule(jit::Handle, library::Handle, owner::Handle)::Handle) || return false
    word = @ccall LLVMInt64TypeInContext((@ccall LLVMGetModuleContext(llvm_module::Handle)::Handle)::Handle)::Handle
    for each in outlined
        # The first look-up compiles. Julia's numbering makes each name unique.
        address, name = Ref(UInt64(0)), name_of(each)
        succeeded(@ccall gc_safe = true JLJITLookup(jit::Handle, address::Ref{UInt64}, name::Cstring, true::Cint)::Handle) || return false
        number = @ccall LLVMConstInt(word::Handle, address[]::UInt64, false::Cint)::Handle
        pointer = @ccall LLVMConstIntToPtr(number::Handle, (@ccall LLVMTypeOf(each::Handle)::Handle)::Handle)::Handle
        @ccall LLVMReplaceAllUsesWith(each::Handle, pointer::Handle)::Cvoid
    end
    return run_passes(llvm_module, "globaldce")
end

"The same module, but with its outlined functions compiled if they can be."
function compile_outlined(bitcode::Vector{UInt8})::Vector{UInt8}
    context, parsed = @ccall(LLVMOrcCreateNewThreadSafeContext()::Handle), Ref(C_NULL)
    inner = @ccall LLVMOrcThreadSafeContextGetContext(context::Handle)::Handle
    buffer = @ccall LLVMCreateMemoryBufferWithMemoryRangeCopy(bitcode::Ptr{UInt8}, length(bitcode)::Csize_t, ""::Cstring)::Handle
    if (@ccall LLVMParseBitcodeInContext2(inner::Handle, buffer::Handle, parsed::Ref{Handle})::Cint) == 0
        if bind_outlined!(parsed[], context)
            bitcode = take_buffer(@ccall LLVMWriteBitcodeToMemoryBuffer(parsed[]::Handle)::Handle)
        end
        @ccall LLVMDisposeModule(parsed[]::Handle)::Cvoid
    end
    @ccall LLVMDisposeMemoryBuffer(buffer::Handle)::Cvoid
    @ccall LLVMOrcDisposeThreadSafeContext(context::Handle)::Cvoid
    return bitcode
end
