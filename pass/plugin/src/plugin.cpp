// What LLVM's C API lacks: registering a pass, emitting remarks, and facts about the target and the
// source's variables. Every decision is made in Rust. This compiles against LLVM 19 to 22.

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

using namespace llvm;

// These types are mirrored in lib.rs, and in the pass's host/machine.rs.
extern "C" {
struct Text {
  const char *data;
  size_t size;
};

struct Binding {
  LLVMValueRef value;
  LLVMMetadataRef variable;
  LLVMMetadataRef location;
  uint64_t offset_bits;
  bool is_address;
};

struct Machine {
  void (*prepend)(LLVMBasicBlockRef block, LLVMValueRef phi);
  void (*bindings)(LLVMValueRef function, void *list, void (*push)(void *list, Binding binding));
  bool (*has_feature)(LLVMValueRef function, const char *cpu, const char *feature);
  uint32_t vector_bits;
  uint32_t vector_registers;
};

struct Host {
  LLVMValueRef function;
  void *remarks;
  void (*remark)(void *remarks, bool passed, LLVMValueRef at, LLVMMetadataRef location, Text message);
  void (*error)(LLVMValueRef function, Text message);
  Machine machine;
  bool has_changed;
};

bool polyguard_accepts(Text name);
void polyguard_run(Host *hosts, size_t count, bool is_module, Text name, bool *has_complained);
}

namespace {

constexpr const char *Name = "polyguard";

Text text(StringRef string) { return {string.data(), string.size()}; }

void remark(void *remarks, bool passed, LLVMValueRef at, LLVMMetadataRef location, Text message) {
  auto &emitter = *static_cast<OptimizationRemarkEmitter *>(remarks);
  const auto *block = unwrap<Instruction>(at)->getParent();
  const DebugLoc line(cast_or_null<DILocation>(unwrap(location)));
  const StringRef string(message.data, message.size);
  if (passed)
    emitter.emit(OptimizationRemark(Name, "Rewritten", line, block) << string);
  else
    emitter.emit(OptimizationRemarkMissed(Name, "Refused", line, block) << string);
}

void error(LLVMValueRef function, Text message) {
  unwrap(function)->getContext().emitError(StringRef(message.data, message.size));
}

// LLVM 18's C API would insert after the block's first debug records.
void prepend(LLVMBasicBlockRef block, LLVMValueRef phi) {
  unwrap<Instruction>(phi)->insertInto(unwrap(block), unwrap(block)->begin());
}

// The debug records that tie one value to a variable or to its address, with no arithmetic.
void bindings(LLVMValueRef function, void *list, void (*push)(void *list, Binding binding)) {
  for (auto &block : *unwrap<Function>(function))
    for (auto &instruction : block)
      for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange())) {
        const auto *expression = record.getExpression();
        const auto fragment = expression->getFragmentInfo();
        const bool is_loaded = expression->startsWithDeref();
        if (record.hasArgList() || record.isKillLocation() ||
            expression->getNumElements() != (fragment ? 3U : 0U) + (is_loaded ? 1U : 0U))
          continue;
        push(list, {wrap(record.getVariableLocationOp(0)), wrap(record.getVariable()),
                    wrap(record.getDebugLoc().get()), fragment ? fragment->OffsetInBits : 0,
                    is_loaded || record.isDbgDeclare()});
      }
}

bool has_feature(LLVMValueRef handle, const char *cpu, const char *feature) {
  const auto &function = *unwrap<Function>(handle);
  LLVMTargetRef target = nullptr;
  if (LLVMGetTargetFromTriple(LLVMGetTarget(wrap(function.getParent())), &target, nullptr))
    return false;
  const auto features = function.getFnAttribute("target-features").getValueAsString();
#if LLVM_VERSION_MAJOR == 21
  const auto triple = function.getParent()->getTargetTriple().str();
#else
  const auto &triple = function.getParent()->getTargetTriple();
#endif
  const std::unique_ptr<MCSubtargetInfo> info(
      reinterpret_cast<const Target *>(target)->createMCSubtargetInfo(triple, cpu, features));
  return info && info->checkFeatures(feature);
}

Host host(Function &function, FunctionAnalysisManager &analyses) {
  const auto &target = analyses.getResult<TargetIRAnalysis>(function);
  const auto bits = target.getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector);
  return {wrap(&function),
          &analyses.getResult<OptimizationRemarkEmitterAnalysis>(function),
          remark,
          error,
          {prepend, bindings, has_feature, static_cast<uint32_t>(bits.getFixedValue()),
           target.getNumberOfRegisters(target.getRegisterClassForType(true))},
          false};
}

class Polyguard : public PassInfoMixin<Polyguard> {
public:
  explicit Polyguard(StringRef spelling) : spelling(spelling) {}

  static StringRef name() { return Name; }

  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    Host one = host(function, analyses);
    polyguard_run(&one, 1, false, text(spelling), &has_complained);
    return one.has_changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &module_analyses) {
    auto &analyses = module_analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
    SmallVector<Host, 0> hosts;
    for (auto &function : module)
      if (!function.isDeclaration())
        hosts.push_back(host(function, analyses));
    if (!hosts.empty())
      polyguard_run(hosts.data(), hosts.size(), true, text(spelling), &has_complained);
    auto preserved = PreservedAnalyses::all();
    for (const auto &one : hosts)
      if (one.has_changed) {
        analyses.invalidate(*unwrap<Function>(one.function), PreservedAnalyses::none());
        preserved = PreservedAnalyses::allInSet<AllAnalysesOn<Function>>();
        preserved.preserve<FunctionAnalysisManagerModuleProxy>();
      }
    return preserved;
  }

private:
  std::string spelling;
  bool has_complained = false;
};

template <typename Manager>
bool parse(StringRef name, Manager &passes, ArrayRef<PassBuilder::PipelineElement> /*inner*/) {
  if (!polyguard_accepts(text(name)))
    return false;
  passes.addPass(Polyguard(name));
  return true;
}

void extend(FunctionPassManager &passes, OptimizationLevel level) {
  if (level == OptimizationLevel::O2 || level == OptimizationLevel::O3)
    passes.addPass(Polyguard(Name));
}

void register_callbacks(PassBuilder &builder) {
  builder.registerPipelineParsingCallback(parse<FunctionPassManager>);
  builder.registerPipelineParsingCallback(parse<ModulePassManager>);
  builder.registerVectorizerStartEPCallback(extend);
}

} // namespace

extern "C" void POLYGUARD_DESCRIBE(void *info, const char *version) {
  new (info) PassPluginLibraryInfo{LLVM_PLUGIN_API_VERSION, Name, version, register_callbacks};
}
