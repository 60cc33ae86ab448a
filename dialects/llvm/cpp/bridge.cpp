// Small things that LLVM's C API lacks. src/ffi.rs declares these functions.

#include "llvm-c/Core.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

extern "C" {

char *koptPrintLlvm(LLVMModuleRef module) {
  std::string text;
  raw_string_ostream stream(text);
  unwrap(module)->print(stream, nullptr, /*ShouldPreserveUseListOrder=*/true);
  return LLVMCreateMessage(text.c_str());
}

// LLVM's C API can add fast-math flags but not remove them.
void koptClearFastMath(LLVMModuleRef module) {
  for (Function &function : *unwrap(module))
    for (Instruction &instruction : instructions(function))
      if (isa<FPMathOperator>(instruction))
        instruction.copyFastMathFlags(FastMathFlags());
}

// Takes apart a constant such as `gep(@table, 8)`. The variable is null for a plain number.
bool koptConstantAddress(LLVMModuleRef module, LLVMValueRef raw, LLVMValueRef *variable, uint64_t *offset) {
  using namespace PatternMatch;
  Value *value = unwrap(raw), *inner;
  const APInt *addend;
  APInt sum(64, 0);
  for (Value *before = nullptr; value != before;) {
    before = value;
    auto *addition = dyn_cast<AddOperator>(value);
    if (addition && match(addition->getOperand(1), m_APInt(addend)) && addend->getBitWidth() == 64) {
      sum += *addend;
      value = addition->getOperand(0);
    } else if (match(value, m_CombineOr(m_PtrToInt(m_Value(inner)), m_IntToPtr(m_Value(inner))))) {
      value = value->getType()->isPointerTy() || value->getType()->isIntegerTy(64) ? inner : value;
    } else if (value->getType()->isPointerTy()) {
      value = value->stripAndAccumulateConstantOffsets(unwrap(module)->getDataLayout(), sum, true);
    }
  }
  *variable = wrap(dyn_cast<GlobalVariable>(value));
  *offset = sum.getZExtValue() + (match(value, m_APInt(addend)) ? addend->getLimitedValue() : 0);
  return isa<GlobalVariable, ConstantInt, ConstantPointerNull>(value);
}
}
