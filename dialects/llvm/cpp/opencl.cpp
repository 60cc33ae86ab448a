// In OpenCL C, a division by zero and a conversion out of range give some value of the type. clang writes them as the
// instructions that have no such value in LLVM.

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {

/// Zero divides as 1 does, and the least integer is divided by -1 as the next one is. Each guard is one instruction,
/// and leaves the divisor as invariant in a loop as it was.
void guardDivision(Instruction &division) {
  IRBuilder<> builder(&division);
  Value *dividend = division.getOperand(0), *divisor = division.getOperand(1);
  Type *type = division.getType();
  auto *known = dyn_cast<ConstantInt>(divisor);
  if (!known || known->isZero())
    division.setOperand(1, builder.CreateBinaryIntrinsic(Intrinsic::umax, divisor, ConstantInt::get(type, 1)));
  bool isSigned = division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem;
  if (!isSigned || (known && !known->isMinusOne()))
    return;
  APInt least = APInt::getSignedMinValue(type->getScalarSizeInBits());
  Value *bound = builder.CreateSelect(builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type)),
                                      ConstantInt::get(type, least + 1), ConstantInt::get(type, least));
  division.setOperand(0, builder.CreateBinaryIntrinsic(Intrinsic::smax, dividend, bound));
}

void saturate(Instruction &conversion) {
  Value *real = conversion.getOperand(0);
  Intrinsic::ID id = isa<FPToSIInst>(conversion) ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat;
  conversion.replaceAllUsesWith(IRBuilder<>(&conversion).CreateIntrinsic(id, {conversion.getType(), real->getType()}, real));
  conversion.eraseFromParent();
}

/// clang folds `1 / 0` to poison. The vector that is being filled or shuffled may stay so.
void replacePoison(Instruction &instruction) {
  if (isa<ShuffleVectorInst>(instruction))
    return;
  for (Use &operand : drop_begin(instruction.operands(), isa<InsertElementInst>(instruction)))
    if (auto *constant = dyn_cast<Constant>(operand); constant && !isa<ConstantExpr>(constant) &&
                                                      constant->getType()->isIntOrIntVectorTy())
      operand = Constant::replaceUndefsWith(constant, Constant::getNullValue(constant->getType()->getScalarType()));
}

} // namespace

extern "C" void koptDefineIntegerResults(LLVMModuleRef module) {
  for (Function &function : *unwrap(module))
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      replacePoison(instruction);
      unsigned bits = instruction.getType()->getScalarSizeInBits();
      if (instruction.isIntDivRem())
        guardDivision(instruction);
      else if (isa<FPToSIInst, FPToUIInst>(instruction) && bits >= 8 && bits <= 64)
        saturate(instruction);
    }
}
