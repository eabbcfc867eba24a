#include "backend/llvm/processor.hpp"

#include "backend/llvm/effort.hpp"
#include "backend/llvm/emit.hpp"
#include "base/failure.hpp"
#include "base/float_mode.hpp"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Scalar.h>
#include <llvm/Transforms/Utils.h>

namespace bridle::cpu {
namespace {

// A larger frame is not put on the host's stack.
constexpr const char* most_frame_bytes = "65536";

// LLVM would print these, and end the process after an error.
struct Remarks final : llvm::DiagnosticHandler {
  explicit Remarks(bool& has_large_frame) : has_large_frame(has_large_frame) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo& remark) override {
    has_large_frame = has_large_frame || remark.getKind() == llvm::DK_StackSize;
    return true;
  }

  bool& has_large_frame;
};

// The code generator offers no way to leave out its strength reduction.
class Passes final : public llvm::legacy::PassManager {
 public:
  explicit Passes(bool reduces_strength) : reduces_strength_(reduces_strength) {}

  void add(llvm::Pass* pass) override {
    static const llvm::AnalysisID reduction =
        std::unique_ptr<llvm::Pass>(llvm::createLoopStrengthReducePass())->getPassID();
    std::unique_ptr<llvm::Pass> given(pass);
    if (reduces_strength_ || given->getPassID() != reduction) PassManager::add(given.release());
  }

 private:
  bool reduces_strength_;
};

const llvm::Target& native_target() {
  static const llvm::Target* const target = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    std::string error;
    return llvm::TargetRegistry::lookupTarget(llvm::sys::getProcessTriple(), error);
  }();
  if (target == nullptr) fail(Status::unsupported, "LLVM has no code generator for this processor");
  return *target;
}

// LLVM's own, less its sinking. That moves arithmetic past every rare branch to where the result is used, and
// so keeps all of a stencil's loads in the stack.
void add_code_generator(llvm::legacy::PassManager& passes, llvm::LLVMTargetMachine& machine,
                        llvm::raw_pwrite_stream& stream, llvm::CodeGenFileType file) {
  llvm::TargetPassConfig* config = machine.createPassConfig(passes);
  auto* module_info = new llvm::MachineModuleInfoWrapperPass(&machine);
  config->setDisableVerify(true);
  config->disablePass(&llvm::MachineSinkingID);
  passes.add(config);
  passes.add(module_info);
  ensure(!config->addISelPasses(), "LLVM cannot select this processor's instructions");
  config->addMachinePasses();
  config->setInitialized();
  ensure(!machine.addAsmPrinter(passes, stream, nullptr, file, module_info->getMMI().getContext()),
         "LLVM cannot write code for this processor");
  passes.add(llvm::createFreeMachineFunctionPass());
}

}  // namespace

Processor::Processor(const std::string& name)
    : name_(name.empty() ? llvm::sys::getHostCPUName().str() : name) {
  if (name.empty()) {
    for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
      features_ += (features_.empty() ? "" : ",") + ((feature.second ? "+" : "-") + feature.first().str());
    }
  }
  const std::unique_ptr<llvm::TargetMachine> machine = make_machine();
  const bool is_x86 = machine->getTargetTriple().isX86();
  const auto has = [&](const char* feature) {
    return is_x86 && machine->getMCSubtargetInfo()->checkFeatures(feature);
  };
  const bool has_avx512 = has("+avx512f") && has("+avx512dq") && has("+avx512bw") && has("+avx512vl");
  const Extension extension = has_avx512     ? Extension::avx512
                              : has("+avx2") ? Extension::avx2
                                             : Extension::none;
  vector_ = {has_avx512                     ? 16U
             : extension == Extension::avx2 ? 8U
                                            : 4U,
             1, has_avx512, extension, has_avx512 || has("+fast-gather")};
  target_ = {.flushes_f32 = FloatMode::flushes_after_rounding(),
             .fused_fma = !is_x86 || has("+fma"),
             .exact_rounding = !is_x86 || has("+sse4.1")};
}

std::unique_ptr<llvm::TargetMachine> Processor::make_machine() const {
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(native_target().createTargetMachine(
      llvm::sys::getProcessTriple(), name_, features_, options, llvm::Reloc::PIC_, llvm::CodeModel::Small,
      llvm::CodeGenOptLevel::Default));
}

std::string Processor::compile(const Blueprint& blueprint, const std::string& symbol, Output output) const {
  const std::unique_ptr<llvm::TargetMachine> machine = make_machine();
  bool has_large_frame = false;
  llvm::LLVMContext context;
  context.setDiagnosticHandler(std::make_unique<Remarks>(has_large_frame));
  context.setDiscardValueNames(output != Output::llvm);
  llvm::Module module("kernel", context);
  module.setTargetTriple(machine->getTargetTriple().str());
  module.setDataLayout(machine->createDataLayout());
  emit(blueprint, symbol, module);
  llvm::Function& function = *module.getFunction(symbol);
  function.addFnAttr("warn-stack-size", most_frame_bytes);
  require_quick_to_compile(function);
  const Optimising optimising = quick_optimising(function);
  if (!optimising.is_on) {
    machine->setOptLevel(llvm::CodeGenOptLevel::None);
    split_long_blocks(function);
  }

  llvm::SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  if (llvm::verifyModule(module, &stream)) broken(text.str());

  // The IR is simplified already, and InstCombine's time grows badly, so few passes are wanted.
  Passes passes(optimising.reduces_strength);
  passes.add(llvm::createTargetTransformInfoWrapperPass(machine->getTargetIRAnalysis()));
  if (optimising.is_on) {
    passes.add(llvm::createPromoteMemoryToRegisterPass());
    passes.add(llvm::createEarlyCSEPass());
  }
  if (optimising.hoists) passes.add(llvm::createLICMPass());
  passes.add(llvm::createDeadCodeEliminationPass());
  if (output != Output::llvm) {
    add_code_generator(
        passes, static_cast<llvm::LLVMTargetMachine&>(*machine), stream,
        output == Output::object ? llvm::CodeGenFileType::ObjectFile : llvm::CodeGenFileType::AssemblyFile);
  }
  passes.run(module);
  if (context.getDiagHandlerPtr()->HasErrors) fail(Status::device_error, "LLVM could not compile the kernel");
  if (output == Output::llvm) module.print(stream, nullptr);
  if (output == Output::object) text.push_back(has_large_frame ? 1 : 0);
  return std::string(text);
}

std::string Processor::llvm_version() { return "LLVM " LLVM_VERSION_STRING; }

}  // namespace bridle::cpu
