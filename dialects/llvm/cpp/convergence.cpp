// Loops and cross-lane calls in LLVM IR. src/llvm/convergence.rs declares these functions.

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {

using Blocks = SmallSetVector<BasicBlock *, 8>;

/// The blocks of `caller` that call one of `callees`.
Blocks callingBlocks(Function &caller, ArrayRef<Value *> callees) {
  Blocks blocks;
  for (BasicBlock &block : caller)
    for (Instruction &instruction : block)
      if (auto *call = dyn_cast<CallBase>(&instruction); call && is_contained(callees, call->getCalledOperand()))
        blocks.insert(&block);
  return blocks;
}

/// Whether a block ends between the first and last places of a loop's statement.
bool endsInStatement(const BasicBlock &block, const Loop &loop) {
  SmallVector<BasicBlock *> latches;
  loop.getLoopLatches(latches);
  const DILocation *place = block.getTerminator()->getDebugLoc();
  auto position = [](const DILocation *at) { return std::pair(at->getLine(), at->getColumn()); };
  return place && any_of(latches, [&](BasicBlock *latch) {
           MDNode *id = latch->getTerminator()->getMetadata(LLVMContext::MD_loop);
           if (!id || id->getNumOperands() < 3)
             return false;
           auto *first = dyn_cast_or_null<DILocation>(id->getOperand(1));
           auto *last = dyn_cast_or_null<DILocation>(id->getOperand(2));
           return first && last && first->getInlinedAt() == place->getInlinedAt() &&
                  first->getFile() == place->getFile() && position(first) < position(place) &&
                  position(place) < position(last);
         });
}

/// Whether a block is listed among a loop's own. Front ends list blocks in the order of the source.
bool isListedInside(const BasicBlock &block, const Loop &loop, const DominatorTree &dominators) {
  const BasicBlock *header = loop.getHeader();
  auto isFollowedBy = [](const BasicBlock *start, auto isWanted) {
    return any_of(make_range(std::next(start->getIterator()), start->getParent()->end()), isWanted);
  };
  // clang lists what follows a `for` loop just after its condition. Once optimised, that may be either successor.
  auto *test = dyn_cast<BranchInst>(header->getTerminator());
  for (unsigned index = 0; test && test->isConditional() && index < 2; ++index) {
    BasicBlock *exit = test->getSuccessor(index);
    if (!loop.contains(exit) && (index == 1 || !header->phis().empty()) && dominators.dominates(exit, &block))
      return false;
  }
  return isFollowedBy(header, [&](const BasicBlock &later) { return &later == &block; }) &&
         isFollowedBy(&block, [&](const BasicBlock &later) { return loop.contains(&later); });
}

/// Gives each of `blocks` that the source has inside a loop, and that leaves it, a back edge that is never taken.
void keepInLoops(Function &function, const Blocks &blocks, StringRef neverName) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  SmallVector<std::pair<BasicBlock *, BasicBlock *>> edges;
  for (Loop *loop : loops.getLoopsInPreorder())
    for (BasicBlock *block : blocks)
      if (!loop->contains(block) && dominators.isReachableFromEntry(block) &&
          dominators.dominates(loop->getHeader(), block) &&
          (endsInStatement(*block, *loop) || isListedInside(*block, *loop, dominators)))
        edges.emplace_back(block, loop->getHeader());
  for (auto [block, header] : edges) {
    BasicBlock *rest = block->splitBasicBlock(block->getTerminator());
    Instruction *jump = block->getTerminator();
    IRBuilder<> builder(jump);
    CallInst *never = builder.CreateCall(function.getParent()->getOrInsertFunction(neverName, builder.getInt1Ty()));
    builder.CreateCondBr(never, header, rest);
    jump->eraseFromParent();
    for (PHINode &phi : header->phis())
      phi.addIncoming(&phi, block);
  }
}

} // namespace

extern "C" {

void koptKeepCallsInLoops(LLVMValueRef *callees, size_t count, const char *neverName) {
  SmallSetVector<Value *, 8> reaching(unwrap(callees), unwrap(callees) + count);
  for (size_t next = 0; next < reaching.size(); ++next)
    for (User *user : reaching[next]->users())
      if (auto *call = dyn_cast<CallBase>(user))
        reaching.insert(call->getFunction());
  for (Value *caller : reaching.getArrayRef().drop_front(count))
    keepInLoops(*cast<Function>(caller), callingBlocks(*cast<Function>(caller), reaching.getArrayRef()), neverName);
}

bool koptCanIteratePast(LLVMValueRef raw, LLVMValueRef *callees, size_t count, LLVMValueRef *barriers,
                        size_t barrierCount) {
  Function &function = *unwrap<Function>(raw);
  Blocks calling = callingBlocks(function, ArrayRef(unwrap(callees), count));
  if (calling.empty())
    return false;
  Blocks stopping = callingBlocks(function, ArrayRef(unwrap(barriers), barrierCount));
  stopping.insert_range(calling);
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  return any_of(loops.getLoopsInPreorder(), [&](Loop *loop) {
    Blocks reached;
    if (any_of(calling, [&](BasicBlock *block) { return loop->contains(block); }))
      reached.insert(loop->getHeader());
    for (size_t next = 0; next < reached.size(); ++next) {
      if (stopping.contains(reached[next]))
        continue;
      if (is_contained(successors(reached[next]), loop->getHeader()))
        return true;
      reached.insert_range(make_filter_range(successors(reached[next]), [&](auto *to) { return loop->contains(to); }));
    }
    return false;
  });
}
}
