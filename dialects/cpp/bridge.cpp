// What kopt needs of MLIR that its C API lacks. src/ffi.rs declares these functions.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMInterfaces.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMIRToLLVMTranslation.h"
#include "mlir/Target/LLVMIR/Import.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/IR/Module.h"
#include <deque>

using namespace mlir;

namespace {

using RunPass = bool (*)(const void *definition, MlirOperation, const MlirStringRef *optionValues);

struct PassDescription {
  StringRef name, summary;
  std::vector<StringRef> options;
  const void *definition;
  RunPass run;
  SelfOwningTypeID id;
};

class RustPass : public OperationPass<ModuleOp> {
public:
  explicit RustPass(const PassDescription &description)
      : OperationPass(description.id.getTypeID()), description(description) {
    for (StringRef name : description.options)
      options.emplace_back(*this, name);
  }
  StringRef getName() const override { return description.name; }
  StringRef getArgument() const override { return description.name; }
  StringRef getDescription() const override { return description.summary; }
  std::unique_ptr<Pass> clonePass() const override { return std::make_unique<RustPass>(description); }

  void runOnOperation() override {
    SmallVector<MlirStringRef> values;
    for (auto &option : options)
      values.push_back(wrap(StringRef(option.getValue())));
    if (!description.run(description.definition, wrap(getOperation().getOperation()), values.data()))
      signalPassFailure();
  }

private:
  const PassDescription &description;
  std::deque<Option<std::string>> options;
};

bool extractsFromElements(Operation *op) {
  Operation *source = op->getName().getStringRef() == "vector.extract" ? op->getOperand(0).getDefiningOp() : nullptr;
  return source && source->getName().getStringRef() == "vector.from_elements";
}

/// Runs upstream's folders, but not those of `math`, which use the host's libm.
struct FoldExactly : RewritePattern {
  explicit FoldExactly(MLIRContext *context) : RewritePattern(MatchAnyOpTypeTag(), 10, context) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    if (op->hasTrait<OpTrait::ConstantLike>() || op->getName().getDialectNamespace() == "math")
      return failure();
    // `vector`'s folders crash on poison elements. spmd-scalarize does their work, and leaves only this case.
    if (op->getName().getDialectNamespace() == "vector" && !extractsFromElements(op))
      return failure();
    SmallVector<Value> results;
    if (failed(rewriter.tryFold(op, results)))
      return failure();
    if (results.empty())
      rewriter.modifyOpInPlace(op, [] {});
    else
      rewriter.replaceOp(op, results);
    return success();
  }
};

/// The kinds of built-in type that an operation's own data layout speaks of.
SmallVector<TypeID> laidOutKinds(Operation *op) {
  SmallVector<TypeID> kinds;
  if (auto layout = op->getAttrOfType<DataLayoutSpecInterface>("dlti.dl_spec"))
    for (DataLayoutEntryInterface entry : layout.getEntries())
      if (auto type = dyn_cast<Type>(entry.getKey()); type && !isa<DataLayoutTypeInterface>(type))
        kinds.push_back(type.getTypeID());
  return kinds;
}

/// MLIR's verifier crashes as it joins two layouts for one such kind.
WalkResult checkNestedLayout(Operation *op) {
  for (TypeID kind : laidOutKinds(op))
    for (Operation *outer = op->getParentOp(); outer; outer = outer->getParentOp())
      if (llvm::is_contained(laidOutKinds(outer), kind))
        return emitError(op->getLoc(), "MLIR cannot join this data layout with the one around it; keep only one");
  return WalkResult::advance();
}

// The bits above `arith`'s seven fast-math flags.
constexpr uint32_t overflowShift = 7;

} // namespace

extern "C" {

void koptRegisterPass(MlirStringRef name, MlirStringRef summary, const MlirStringRef *options, size_t optionCount,
                      const void *definition, RunPass run) {
  // The registry lasts as long as the process, and so does this.
  auto *description = new PassDescription{unwrap(name), unwrap(summary), {}, definition, run, {}};
  for (MlirStringRef option : ArrayRef(options, optionCount))
    description->options.push_back(unwrap(option));
  registerPass([description] { return std::make_unique<RustPass>(*description); });
}

bool koptIsPassRegistered(MlirStringRef name) {
  return PassInfo::lookup(unwrap(name)) || PassPipelineInfo::lookup(unwrap(name));
}

void koptOrderUses(MlirOperation root) {
  // Setting an operand again moves it to the front of its value's list.
  unwrap(root)->walk([](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      operand.set(operand.get());
    for (BlockOperand &successor : op->getBlockOperands())
      successor.set(successor.get());
  });
}

MlirModule koptParse(MlirContext context, MlirStringRef source, MlirStringRef name) {
  ParserConfig config(unwrap(context), /*verifyAfterParse=*/false);
  auto module = parseSourceString<ModuleOp>(unwrap(source), config, unwrap(name));
  bool isValid = module && !module->walk(checkNestedLayout).wasInterrupted() && succeeded(verify(*module));
  return wrap(isValid ? module.release() : ModuleOp());
}

MlirModule koptImportLlvm(MlirContext context, LLVMModuleRef module) {
  DialectRegistry registry;
  registerLLVMDialectImport(registry);
  unwrap(context)->appendDialectRegistry(registry);
  unwrap(context)->getOrLoadDialect("llvm");
  unwrap(context)->getOrLoadDialect("nvvm");
  unwrap(context)->getOrLoadDialect("dlti");
  std::unique_ptr<llvm::Module> owned(llvm::unwrap(module));
  return wrap(translateLLVMIRToModule(std::move(owned), unwrap(context), /*emitExpensiveWarnings=*/false,
                                      /*dropDICompositeTypeElements=*/true, /*loadAllDialects=*/false)
                  .release());
}

void koptCanonicalize(MlirOperation root) {
  MLIRContext *context = unwrap(root)->getContext();
  RewritePatternSet patterns(context);
  patterns.add<FoldExactly>(context);
  scf::IfOp::getCanonicalizationPatterns(patterns, context);
  scf::ForOp::getCanonicalizationPatterns(patterns, context);
  scf::WhileOp::getCanonicalizationPatterns(patterns, context);
  scf::IndexSwitchOp::getCanonicalizationPatterns(patterns, context);
  scf::ExecuteRegionOp::getCanonicalizationPatterns(patterns, context);
  arith::SelectOp::getCanonicalizationPatterns(patterns, context);
  const StringRef unwanted[] = {
      // It would branch on an inner condition that is poison where the outer one is false.
      "::CombineNestedIfs",
      // It deletes a loop if `upper - lower` overflows.
      "::SimplifyTrivialLoops",
      // spmd-raise-loops reads loops as structuring leaves them.
      "::WhileMoveIfDown",
  };
  std::vector<std::string> disabled;
  for (auto &pattern : patterns.getNativePatterns())
    if (llvm::any_of(unwanted, [&](StringRef name) { return pattern->getDebugName().ends_with(name); }))
      disabled.push_back(pattern->getDebugName().str());
  FrozenRewritePatternSet frozen(std::move(patterns), disabled);
  // Merging blocks could join two arms' cross-lane operations.
  auto config = GreedyRewriteConfig().enableFolding(false).setUseTopDownTraversal().setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Normal);
  // Running out of iterations leaves valid IR.
  (void)applyPatternsGreedily(unwrap(root), frozen, config);
}

bool koptIsPure(MlirOperation op) { return isPure(unwrap(op)); }

bool koptIsEffectFree(MlirOperation op) { return isMemoryEffectFree(unwrap(op)); }

bool koptIsDead(MlirOperation op) { return isOpTriviallyDead(unwrap(op)); }

void koptDropReferences(MlirOperation op) { unwrap(op)->dropAllReferences(); }

uint32_t koptFlags(MlirOperation raw) {
  Operation *op = unwrap(raw);
  if (auto real = dyn_cast<arith::ArithFastMathInterface>(op))
    return real.getFastMathFlagsAttr() ? uint32_t(real.getFastMathFlagsAttr().getValue()) : 0;
  if (auto integer = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    return uint32_t(integer.getOverflowAttr().getValue()) << overflowShift;
  if (auto integer = dyn_cast<LLVM::IntegerOverflowFlagsInterface>(op))
    return (integer.hasNoSignedWrap() | integer.hasNoUnsignedWrap() << 1) << overflowShift;
  if (auto real = dyn_cast<LLVM::FastmathFlagsInterface>(op)) {
    // LLVM's dialect keeps `reassoc` last, and `arith` first.
    uint32_t bits = uint32_t(real.getFastmathAttr().getValue());
    return (bits & 63) << 1 | bits >> 6;
  }
  return 0;
}

void koptSetFlags(MlirOperation raw, uint32_t flags) {
  Operation *op = unwrap(raw);
  if (auto real = dyn_cast<arith::ArithFastMathInterface>(op))
    op->setAttr(real.getFastMathAttrName(), arith::FastMathFlagsAttr::get(op->getContext(), arith::FastMathFlags(flags & 127)));
  else if (auto integer = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(integer.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(op->getContext(), arith::IntegerOverflowFlags(flags >> overflowShift)));
}

bool koptAttributeBits(MlirAttribute attribute, uint64_t *bits) {
  APInt value;
  if (auto integer = dyn_cast<IntegerAttr>(unwrap(attribute)))
    value = integer.getValue();
  else if (auto real = dyn_cast<FloatAttr>(unwrap(attribute)))
    value = real.getValue().bitcastToAPInt();
  else
    return false;
  *bits = value.getLimitedValue();
  return value.getBitWidth() <= 64;
}

MlirAttribute koptAttributeFromBits(MlirType raw, uint64_t bits) {
  Type type = unwrap(raw);
  APInt value = APInt(64, bits).zextOrTrunc(type.isIndex() ? 64 : type.getIntOrFloatBitWidth());
  if (auto real = dyn_cast<FloatType>(type))
    return wrap(FloatAttr::get(real, APFloat(real.getFloatSemantics(), value)));
  return wrap(IntegerAttr::get(type, value));
}

MlirAttribute koptDenseElement(MlirAttribute attribute, uint64_t index) {
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(unwrap(attribute));
  return wrap(dense && index < uint64_t(dense.size()) ? dense.getValues<Attribute>()[index] : Attribute());
}

int64_t koptLlvmArrayLength(MlirType type) {
  auto array = dyn_cast<LLVM::LLVMArrayType>(unwrap(type));
  return array ? array.getNumElements() : -1;
}

bool koptStrides(MlirType type, int64_t *strides, int64_t *offset) {
  SmallVector<int64_t> found;
  if (failed(cast<MemRefType>(unwrap(type)).getStridesAndOffset(found, *offset)))
    return false;
  llvm::copy(found, strides);
  return true;
}
}
