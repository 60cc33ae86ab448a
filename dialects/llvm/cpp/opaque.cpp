// The effects of intrinsics and of inline PTX, which MLIR's dialect has no place for.

#include "llvm-c/Core.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;

// src/intrinsic.rs has the same fields.
struct Effects {
  bool reads, writes, isConvergent;
};

namespace {

void mark(CallInst &call, const InlineAsm &code) {
  bool touchesMemory = StringRef(code.getConstraintString()).contains("~{memory}");
  call.setDoesNotThrow();
  if (code.hasSideEffects()) {
    // A store with a cache policy concerns no other lane.
    if (!StringRef(code.getAsmString()).starts_with("st.global.") || StringRef(code.getAsmString()).count(';') > 1)
      call.setConvergent();
    return;
  }
  call.addFnAttr(Attribute::WillReturn);
  call.setMemoryEffects(touchesMemory ? MemoryEffects::readOnly() : MemoryEffects::none());
}

} // namespace

extern "C" {

bool koptIntrinsicEffects(const char *name, size_t length, Effects *effects) {
  static thread_local LLVMContext context;
  Intrinsic::ID id = Intrinsic::lookupIntrinsicID(StringRef(name, length));
  if (id == Intrinsic::not_intrinsic)
    return false;
  AttributeSet attributes = Intrinsic::getFnAttributes(context, id);
  MemoryEffects memory = attributes.getMemoryEffects();
  *effects = {!memory.onlyWritesMemory(), !memory.onlyReadsMemory(), attributes.hasAttribute(Attribute::Convergent)};
  return true;
}

// Null, or what is wrong with the module. It is checked only if it has an intrinsic with operands that must be constant.
char *koptMarkAssembly(LLVMModuleRef raw) {
  Module &module = *unwrap(raw);
  bool needsConstants = false;
  for (Function &function : module) {
    needsConstants |= function.getName().starts_with("llvm.nvvm.") && function.getAttributes().hasAttrSomewhere(Attribute::ImmArg);
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallInst>(&instruction)) {
        if (auto *code = dyn_cast<InlineAsm>(call->getCalledOperand()))
          mark(*call, *code);
        // LLVM does not say that a warp multiplies matrices together.
        else if (call->getIntrinsicID() && call->getCalledOperand()->getName().contains("mma."))
          call->setConvergent();
      }
  }
  std::string problems;
  raw_string_ostream stream(problems);
  bool hasBrokenDebugInfo;
  return needsConstants && verifyModule(module, &stream, &hasBrokenDebugInfo) ? LLVMCreateMessage(problems.c_str()) : nullptr;
}
}
