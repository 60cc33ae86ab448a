// Spells a pointer's stride as `mul.wide.s32`, which ptxas folds into each addition.
//
// The back end would multiply once, before the loop. Each step then takes two instructions and a carry, and ptxas keeps
// a third fewer loads in flight.

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {

/// Whether a loop carries the address, or the one that it is some equal steps from.
bool isBumped(GetElementPtrInst &address) {
  Value *base = address.getPointerOperand();
  while (auto *earlier = dyn_cast<GetElementPtrInst>(base)) {
    if (earlier->getNumIndices() != 1 || earlier->getOperand(1) != address.getOperand(1))
      break;
    base = earlier->getPointerOperand();
  }
  return isa<PHINode>(base);
}

} // namespace

void widenStrides(Function &function) {
  MapVector<std::pair<Instruction *, uint64_t>, SmallVector<GetElementPtrInst *>> steps;
  for (Instruction &instruction : instructions(function)) {
    auto *address = dyn_cast<GetElementPtrInst>(&instruction);
    auto *index = address && address->getNumIndices() == 1 ? dyn_cast<SExtInst>(address->getOperand(1)) : nullptr;
    if (!index || index->getParent() == address->getParent() || !index->getSrcTy()->isIntegerTy(32) ||
        !index->getType()->isIntegerTy(64) || !isBumped(*address))
      continue;
    uint64_t size = function.getDataLayout().getTypeAllocSize(address->getSourceElementType());
    if (size > 1 && isInt<32>(size))
      steps[{index, size}].push_back(address);
  }
  for (auto &[step, addresses] : steps) {
    auto [index, size] = step;
    IRBuilder<> builder(index);
    auto *type = FunctionType::get(index->getType(), builder.getInt32Ty(), false);
    std::string text = "mul.wide.s32 $0, $1, " + std::to_string(size) + ";";
    CallInst *bytes = builder.CreateCall(InlineAsm::get(type, text, "=l,r", false), index->getOperand(0));
    bytes->setDoesNotAccessMemory();
    for (GetElementPtrInst *address : addresses) {
      address->setSourceElementType(builder.getInt8Ty());
      address->setResultElementType(builder.getInt8Ty());
      address->setOperand(1, bytes);
    }
  }
}
