// Cuts long chains of early exits, which structuring would nest as deep as they are long.
//
// A chain is a run of branches, each dominating the next, that all meet again at one block. Every so often it gets a
// gate. The exits before a gate pass through it, and through all later ones, with a flag that keeps them shut.

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace {

constexpr unsigned MIN_LENGTH = 64, GATE_SPACING = 16;

struct Chain {
  /// The first is the chain's head, and each other gets a gate.
  SmallVector<BasicBlock *> cuts;
  BasicBlock *join;
};

SmallVector<Chain> findChains(Function &function) {
  DominatorTree dominators(function);
  PostDominatorTree postDominators(function);
  LoopInfo loops(dominators);
  MapVector<BasicBlock *, SmallVector<BasicBlock *>> longest;
  DenseMap<BasicBlock *, SmallVector<BasicBlock *>> open;
  for (DomTreeNode *node : depth_first(dominators.getRootNode())) {
    BasicBlock *block = node->getBlock(), *join = postDominators[block]->getIDom()->getBlock();
    if (succ_size(block) < 2 || !join || loops.getLoopFor(block) != loops.getLoopFor(join))
      continue;
    auto &path = open[join], &best = longest[join];
    while (!path.empty() && !dominators.dominates(path.back(), block))
      path.pop_back();
    path.push_back(block);
    if (path.size() > best.size() && path.size() >= MIN_LENGTH && path.size() % GATE_SPACING == 0)
      best = path;
  }
  SmallVector<Chain> chains;
  for (auto &[join, path] : longest)
    if (!path.empty()) {
      chains.push_back({{}, join});
      for (size_t index = 0; index < path.size(); index += GATE_SPACING)
        chains.back().cuts.push_back(path[index]);
    }
  return chains;
}

/// For each block before the join, the last cut that leads to it.
MapVector<BasicBlock *, size_t> sections(const Chain &chain) {
  MapVector<BasicBlock *, size_t> section;
  for (size_t cut = chain.cuts.size(); cut--;)
    for (SmallVector<BasicBlock *> pending{chain.cuts[cut]}; !pending.empty();)
      if (BasicBlock *block = pending.pop_back_val(); block != chain.join && section.insert({block, cut}).second)
        append_range(pending, successors(block));
  return section;
}

/// Whether lanes that have left may wait for the others, as they do at a gate.
bool mayWait(BasicBlock *block) {
  return none_of(*block, [](Instruction &it) { return isa<CallBase>(it) && cast<CallBase>(it).isConvergent() && it.mayHaveSideEffects(); });
}

void demotePhis(BasicBlock &block) {
  for (PHINode &phi : make_early_inc_range(block.phis()))
    DemotePHIToStack(&phi);
}

bool cut(const Chain &chain) {
  auto section = sections(chain);
  if (!all_of(section.keys(), mayWait))
    return false;
  Function &function = *chain.join->getParent();
  IRBuilder<> builder(&function.getEntryBlock().front());
  Value *isOpen = builder.CreateAlloca(builder.getInt1Ty());
  auto block = [&] { return BasicBlock::Create(function.getContext(), "", &function, chain.join); };
  auto reroute = [&](BasicBlock *from, BasicBlock *to, BasicBlock *gate) {
    builder.SetInsertPoint(block());
    builder.CreateStore(builder.getInt1(to != chain.join), isOpen);
    builder.CreateBr(gate);
    from->getTerminator()->replaceSuccessorWith(to, builder.GetInsertBlock());
  };
  demotePhis(*chain.join);
  SmallVector<BasicBlock *> gates(chain.cuts.size() + 1, chain.join);
  for (size_t index = chain.cuts.size(); --index;) {
    BasicBlock *start = chain.cuts[index];
    demotePhis(*start);
    gates[index] = block();
    for (BasicBlock *from : to_vector(predecessors(start)))
      reroute(from, start, gates[index]);
    builder.SetInsertPoint(gates[index]);
    builder.CreateCondBr(builder.CreateLoad(builder.getInt1Ty(), isOpen), start, gates[index + 1]);
  }
  for (auto [from, index] : section)
    if (gates[index + 1] != chain.join && is_contained(successors(from), chain.join))
      reroute(from, chain.join, gates[index + 1]);
  return true;
}

/// A value reaches its users behind a gate through memory.
void restoreDominance(Function &function) {
  DominatorTree dominators(function);
  auto isCutOff = [&](Instruction *it) { return any_of(it->uses(), [&](Use &use) { return !dominators.dominates(it, use); }); };
  for (Instruction *instruction : to_vector(make_filter_range(make_pointer_range(instructions(function)), isCutOff)))
    DemoteRegToStack(*instruction);
}

} // namespace

// Whether any was cut. Then values are left in memory, for `sroa`.
extern "C" bool koptCutChains(LLVMModuleRef module) {
  bool hasChanges = false;
  for (Function &function : *unwrap(module)) {
    if (function.size() < MIN_LENGTH || count_if(findChains(function), cut) == 0)
      continue;
    restoreDominance(function);
    hasChanges = true;
  }
  return hasChanges;
}
