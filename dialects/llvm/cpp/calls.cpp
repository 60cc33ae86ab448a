// What decides whether a call stays one, and makes every call direct.

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace {

bool isDirectCall(const Use &use) {
  auto *call = dyn_cast<CallBase>(use.getUser());
  return call && call->isCallee(&use);
}

bool isPointedTo(Function &function) {
  function.removeDeadConstantUsers();
  return function.getCallingConv() != CallingConv::PTX_Kernel && !all_of(function.uses(), isDirectCall);
}

/// What stands for a function's address. C++ keeps a flag in the lowest bit of a pointer to a member.
Constant *numberOf(Function &function) {
  uint64_t number = xxh3_64bits(function.getName()) << 4 | 8;
  return ConstantExpr::getIntToPtr(ConstantInt::get(Type::getInt64Ty(function.getContext()), number), function.getType());
}

/// Tests the pointer against each candidate, and traps if it is none of them.
void dispatch(CallInst &call, ArrayRef<Function *> candidates) {
  BasicBlock *test = call.getParent(), *after = SplitBlock(test, &call);
  test->getTerminator()->eraseFromParent();
  IRBuilder<> builder(&call);
  PHINode *result = call.getType()->isVoidTy() ? nullptr : builder.CreatePHI(call.getType(), candidates.size());
  auto block = [&] { return BasicBlock::Create(call.getContext(), "", after->getParent(), after); };
  for (Function *candidate : candidates) {
    BasicBlock *matched = block(), *next = block();
    builder.SetInsertPoint(test);
    builder.CreateCondBr(builder.CreateICmpEQ(call.getCalledOperand(), numberOf(*candidate)), matched, next);
    builder.SetInsertPoint(matched);
    auto *direct = builder.Insert(cast<CallInst>(call.clone()));
    direct->setCalledFunction(candidate);
    builder.CreateBr(after);
    if (result)
      result->addIncoming(direct, matched);
    test = next;
  }
  builder.SetInsertPoint(test);
  builder.CreateIntrinsic(Intrinsic::trap, {});
  builder.CreateUnreachable();
  if (result)
    call.replaceAllUsesWith(result);
  call.eraseFromParent();
}

} // namespace

extern "C" {

bool koptHasFunctionPointers(LLVMModuleRef module) { return any_of(*unwrap(module), isPointedTo); }

// The module is the whole program, so a pointer can only lead to a function whose address it takes.
void koptCallDirectly(LLVMModuleRef raw) {
  Module &module = *unwrap(raw);
  auto targets = to_vector(make_pointer_range(make_filter_range(module, isPointedTo)));
  for (Function &function : module)
    for (Instruction *instruction : to_vector(make_pointer_range(instructions(function)))) {
      auto *call = dyn_cast<CallInst>(instruction);
      if (!call || !call->isIndirectCall())
        continue;
      auto fits = [&](Function *it) { return !it->isDeclaration() && it->getFunctionType() == call->getFunctionType(); };
      if (auto candidates = filter_to_vector(targets, fits); !candidates.empty())
        dispatch(*call, candidates);
    }
  for (Function *target : targets)
    target->replaceUsesWithIf(numberOf(*target), [](Use &use) { return !isDirectCall(use); });
}

// The function's instructions, once the loops that ask for it are unrolled.
uint64_t koptUnrolledSize(LLVMValueRef raw) {
  Function &function = *unwrap<Function>(raw);
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  TargetLibraryInfoImpl libraries(function.getParent()->getTargetTriple());
  TargetLibraryInfo library(libraries);
  AssumptionCache assumptions(function);
  ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  uint64_t total = 0;
  for (BasicBlock &block : function) {
    uint64_t size = block.size();
    for (Loop *loop = loops.getLoopFor(&block); loop; loop = loop->getParentLoop())
      if (hasUnrollTransformation(loop) == TM_ForcedByUser)
        size = SaturatingMultiply<uint64_t>(size, std::max(evolution.getSmallConstantTripCount(loop), 1u));
    total = SaturatingAdd(total, size);
  }
  return total;
}
}
