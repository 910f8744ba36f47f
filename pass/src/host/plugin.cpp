// What LLVM's C API lacks: registering a pass, emitting remarks, and facts
// about the target. Every decision is made in Rust; see plugin.rs.

#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>

using namespace llvm;

// These types are mirrored in plugin.rs and source.rs.
extern "C" {
struct Text {
  const char *data;
  size_t size;
};

struct Machine {
  void (*prepend)(LLVMBasicBlockRef block, LLVMValueRef phi);
  uint32_t vector_bits;
  uint32_t vector_registers;
};

struct Host {
  void *remarks;
  void (*remark)(void *remarks, bool passed, LLVMValueRef at, LLVMMetadataRef location, Text message);
  void (*error)(LLVMValueRef function, Text message);
  Machine machine;
};

bool polyguard_accepts(Text options);
bool polyguard_run(LLVMValueRef function, const Host *host, Text options, bool print, bool *has_complained);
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

class Polyguard : public PassInfoMixin<Polyguard> {
public:
  Polyguard(StringRef options, bool print) : options(options), print(print) {}

  static StringRef name() { return Name; }

  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    const auto &target = analyses.getResult<TargetIRAnalysis>(function);
    const auto bits = target.getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector);
    const Host host{&analyses.getResult<OptimizationRemarkEmitterAnalysis>(function),
                    remark,
                    error,
                    {prepend, static_cast<uint32_t>(bits.getFixedValue()),
                     target.getNumberOfRegisters(target.getRegisterClassForType(true))}};
    const bool changed = polyguard_run(wrap(&function), &host, text(options), print, &has_complained);
    return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

private:
  std::string options;
  bool print;
  bool has_complained = false;
};

// Accepts `polyguard`, `polyguard<options>`, and either inside `print<...>`.
bool parse(StringRef name, FunctionPassManager &passes, ArrayRef<PassBuilder::PipelineElement> /*inner*/) {
  const bool print = name.consume_front("print<") && name.consume_back(">");
  if (!name.consume_front(Name))
    return false;
  if (!name.empty() && !(name.consume_front("<") && name.consume_back(">")))
    return false;
  if (!polyguard_accepts(text(name)))
    return false;
  passes.addPass(Polyguard(name, print));
  return true;
}

void extend(FunctionPassManager &passes, OptimizationLevel level) {
  if (level == OptimizationLevel::O2 || level == OptimizationLevel::O3)
    passes.addPass(Polyguard("", false));
}

} // namespace

extern "C" void polyguard_register(PassBuilder &builder) {
  builder.registerPipelineParsingCallback(parse);
  builder.registerVectorizerStartEPCallback(extend);
}

extern "C" const uint32_t polyguard_plugin_api = LLVM_PLUGIN_API_VERSION;
