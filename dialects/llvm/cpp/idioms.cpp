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

constexpr unsigned MAX_PAIRED_DEPTH = 64;

/// The word that these are the halves of.
Value *wholeWord(Value *low, Value *high) {
  Value *word;
  bool areHalves = match(low, m_BitCast(m_Trunc(m_Value(word)))) && word->getType()->isIntegerTy(32) &&
                   match(high, m_BitCast(m_Trunc(m_LShr(m_Specific(word), m_SpecificInt(16)))));
  return areHalves ? word : nullptr;
}

/// Whether both are the same arithmetic on halves, with no other use.
bool areAlike(Value *low, Value *high) {
  auto isFma = [](Value *it) { return match(it, m_Intrinsic<Intrinsic::fma>()); };
  auto *one = dyn_cast<BinaryOperator>(low), *other = dyn_cast<BinaryOperator>(high);
  bool isSimple = one && other && one->getOpcode() == other->getOpcode() &&
                  is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul}, one->getOpcode());
  return (isSimple || (isFma(low) && isFma(high))) && low->getType()->isHalfTy() && low->hasOneUse() &&
         high->hasOneUse() && cast<Instruction>(low)->getParent() == cast<Instruction>(high)->getParent();
}

/// A vector of two 16-bit values. Like operations become one where that takes at most one instruction more to pack for.
Value *pair(IRBuilder<> &builder, Value *low, Value *high, unsigned depth = 0) {
  auto *type = FixedVectorType::get(low->getType(), 2);
  if (Value *word = wholeWord(low, high))
    return builder.CreateBitCast(word, type);
  Value *wideLow, *wideHigh;
  if (match(low, m_OneUse(m_FPTrunc(m_Value(wideLow)))) && match(high, m_OneUse(m_FPTrunc(m_Value(wideHigh)))) &&
      wideLow->getType()->isFloatTy() && wideHigh->getType()->isFloatTy())
    return builder.CreateFPTrunc(pair(builder, wideLow, wideHigh), type);
  if (depth < MAX_PAIRED_DEPTH && areAlike(low, high) && cast<Instruction>(low)->getParent() == builder.GetInsertBlock()) {
    auto *one = cast<Instruction>(low), *other = cast<Instruction>(high);
    auto positions = seq(isa<BinaryOperator>(one) ? 2 : 3);
    auto needsPacking = [&](int position) {
      Value *left = one->getOperand(position), *right = other->getOperand(position);
      return left != right && !(isa<Constant>(left) && isa<Constant>(right)) && !wholeWord(left, right) && !areAlike(left, right);
    };
    if (count_if(positions, needsPacking) <= 1) {
      SmallVector<Value *> operands;
      for (int position : positions)
        operands.push_back(pair(builder, one->getOperand(position), other->getOperand(position), depth + 1));
      return isa<BinaryOperator>(one) ? builder.CreateNAryOp(one->getOpcode(), operands)
                                      : builder.CreateIntrinsic(Intrinsic::fma, type, operands);
    }
  }
  return builder.CreateInsertElement(builder.CreateInsertElement(PoisonValue::get(type), low, uint64_t(0)), high, 1);
}

/// Two 16-bit values in one word are a pair, and no shift.
Value *joinHalves(Instruction &word) {
  Value *low, *high, *realLow, *realHigh;
  if (match(&word, m_Mul(m_ZExt(m_Value(low)), m_SpecificInt(0x10001))))
    high = low;
  else if (!match(&word, m_c_Or(m_ZExt(m_Value(low)), m_Shl(m_ZExt(m_Value(high)), m_SpecificInt(16)))))
    return nullptr;
  if (!low->getType()->isIntegerTy(16) || high->getType() != low->getType())
    return nullptr;
  if (match(low, m_OneUse(m_BitCast(m_Value(realLow)))) && match(high, m_OneUse(m_BitCast(m_Value(realHigh)))) &&
      realLow->getType()->isFloatingPointTy() && realLow->getType() == realHigh->getType())
    low = realLow, high = realHigh;
  IRBuilder<> builder(&word);
  return builder.CreateBitCast(pair(builder, low, high), word.getType());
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
