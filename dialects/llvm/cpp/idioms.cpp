// Forms that LLVM's optimiser prefers, turned into those that a GPU has one instruction for.

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

/// Two 16-bit values in one word are a pair, and no shift.
Value *joinHalves(Instruction &word) {
  Value *low, *high;
  if (match(&word, m_Mul(m_ZExt(m_Value(low)), m_SpecificInt(0x10001))))
    high = low;
  else if (!match(&word, m_c_Or(m_ZExt(m_Value(low)), m_Shl(m_ZExt(m_Value(high)), m_SpecificInt(16)))))
    return nullptr;
  if (!low->getType()->isIntegerTy(16) || high->getType() != low->getType())
    return nullptr;
  IRBuilder<> builder(&word);
  Value *pair = PoisonValue::get(FixedVectorType::get(low->getType(), 2));
  pair = builder.CreateInsertElement(builder.CreateInsertElement(pair, low, uint64_t(0)), high, 1);
  return builder.CreateBitCast(pair, word.getType());
}

/// `block << 8 | thread` is two instructions, and the sum that it was is one. LLVM would make an `add` an `or` again.
Value *addThread(Instruction &logic) {
  Value *block, *thread;
  uint64_t places;
  if (!match(&logic, m_c_DisjointOr(m_OneUse(m_Shl(m_Value(block), m_ConstantInt(places))), m_Value(thread))) ||
      !match(block, m_Intrinsic<Intrinsic::nvvm_read_ptx_sreg_ctaid_x>()) ||
      !match(thread, m_Intrinsic<Intrinsic::nvvm_read_ptx_sreg_tid_x>()) || places > 30)
    return nullptr;
  Type *type = logic.getType();
  std::string text = "mad.lo.s32 $0, $1, " + std::to_string(1 << places) + ", $2;";
  auto *code = InlineAsm::get(FunctionType::get(type, {type, type}, false), text, "=r,r,r", false);
  CallInst *sum = IRBuilder<>(&logic).CreateCall(code, {block, thread});
  sum->setDoesNotAccessMemory();
  return sum;
}

} // namespace

void selectIdioms(Function &function) {
  SmallVector<WeakTrackingVH> replaced;
  for (Instruction &instruction : instructions(function))
    for (auto select : {joinHalves, addThread})
      if (Value *better = instruction.getType()->isIntegerTy(32) ? select(instruction) : nullptr) {
        instruction.replaceAllUsesWith(better);
        replaced.push_back(&instruction);
      }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
}
