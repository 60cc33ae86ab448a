// The two dialects: generated classes, their verifiers, and the C entry points for their types.

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include "Enums.h.inc"

#include "SimtDialect.h.inc"
#include "SpmdDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "SpmdTypes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "SimtTypes.h.inc"
#define GET_OP_CLASSES
#include "SpmdOps.h.inc"
#define GET_OP_CLASSES
#include "SimtOps.h.inc"

using namespace mlir;

namespace kopt {
namespace {

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

void addAccessEffects(Effects &effects, bool writes, bool isVolatile) {
  if (!writes || isVolatile)
    effects.emplace_back(MemoryEffects::Read::get());
  if (writes || isVolatile)
    effects.emplace_back(MemoryEffects::Write::get());
}

LogicalResult verifyAccess(Operation *op, Space space, bool writes, std::optional<uint64_t> align) {
  if (writes && space == Space::k_constant)
    return op->emitOpError("cannot write constant memory");
  TypeRange types = writes ? TypeRange(op->getOperands().drop_front()) : TypeRange(op->getResults());
  if (types.empty())
    return op->emitOpError("needs a value");
  if (types.size() == 1)
    return success();
  if (!llvm::all_equal(types) || !types[0].isIntOrFloat() || types[0].getIntOrFloatBitWidth() % 8)
    return op->emitOpError("is wide, so its values need one numeric type of whole bytes");
  uint64_t bytes = types.size() * types[0].getIntOrFloatBitWidth() / 8;
  if (!llvm::isPowerOf2_64(bytes) || bytes > 16 || align.value_or(0) < bytes)
    return op->emitOpError("is wide, so it must cover 2, 4, 8 or 16 bytes and be aligned to that");
  return success();
}

LogicalResult verifyCast(Operation *op, Space from, Space to) {
  if ((from == Space::k_generic) == (to == Space::k_generic))
    return op->emitOpError("needs exactly one generic pointer");
  return success();
}

LogicalResult verifyAlloca(Operation *op, Space space) {
  return space == Space::k_private ? success() : op->emitOpError("must return a private pointer");
}

template <typename Global> LogicalResult verifyGlobal(Global op) {
  Space space = op.getSpace();
  std::optional<StringRef> contents = op.getContents();
  if (space == Space::k_generic || space == Space::k_private)
    return op.emitOpError("must be in global, shared or constant memory");
  if ((contents || op.getAddresses()) && space == Space::k_shared)
    return op.emitOpError("is in shared memory, which cannot have initial contents");
  if ((op.getExternal() || op.getBank()) && space != Space::k_constant)
    return op.emitOpError("can be 'external' or 'bank' only if it is constant");
  if (contents && contents->size() != op.getSize())
    return op.emitOpError("has size ") << op.getSize() << " but " << contents->size() << " bytes of contents";
  uint64_t end = 0;
  for (Attribute entry : op.getAddresses() ? op.getAddressesAttr().getValue() : ArrayRef<Attribute>()) {
    auto pair = dyn_cast<ArrayAttr>(entry);
    auto offset = pair && pair.size() == 2 ? dyn_cast<IntegerAttr>(pair[0]) : nullptr;
    auto name = offset ? dyn_cast<FlatSymbolRefAttr>(pair[1]) : nullptr;
    auto target = name ? SymbolTable::lookupNearestSymbolFrom<Global>(op, name) : nullptr;
    if (!target || target.getSpace() == Space::k_shared)
      return op.emitOpError("needs addresses that each are an offset and an object in global or constant memory");
    uint64_t start = offset.getValue().getLimitedValue(op.getSize());
    if (start < end || start % 8 || start + 8 > op.getSize())
      return op.emitOpError("needs addresses at rising multiples of 8 within its size");
    end = start + 8;
  }
  return success();
}

LogicalResult verifyRedux(Operation *op, Combiner combiner) {
  if (combiner >= Combiner::k_sub)
    return op->emitOpError("does not take '") << stringifyCombiner(combiner) << "'";
  return success();
}

bool needsIntegers(Combiner combiner) {
  return llvm::is_contained({Combiner::k_and, Combiner::k_or, Combiner::k_xor, Combiner::k_umin, Combiner::k_umax},
                            combiner);
}

LogicalResult verifyAtomic(Operation *op, Space space, Combiner combiner) {
  if (space == Space::k_constant || space == Space::k_private)
    return op->emitOpError("needs global or shared memory");
  Type type = op->getResult(0).getType();
  if (combiner > Combiner::k_swap)
    return op->emitOpError("does not take '") << stringifyCombiner(combiner) << "'";
  if (isa<FloatType>(type) && needsIntegers(combiner))
    return op->emitOpError("takes only 'add', 'sub', 'min', 'max' and 'swap' on floats");
  if (!type.isIntOrFloat() && combiner != Combiner::k_swap)
    return op->emitOpError("takes only 'swap' on pointers");
  return success();
}

LogicalResult verifyReduction(Operation *op, Combiner combiner) {
  if (combiner == Combiner::k_sub || combiner == Combiner::k_swap)
    return op->emitOpError("needs a commutative combiner");
  bool isFloat = isa<FloatType>(getElementTypeOrSelf(op->getResult(0)));
  if (isFloat && needsIntegers(combiner))
    return op->emitOpError("takes only 'add', 'mul', 'min', 'max', 'minimum' and 'maximum' on floats");
  if (!isFloat && combiner > Combiner::k_mul)
    return op->emitOpError("takes '") << stringifyCombiner(combiner) << "' only on floats";
  return success();
}

LogicalResult verifyWritable(Operation *op) {
  bool isConstant = cast<spmd::PtrType>(op->getOperand(0).getType()).getSpace() == Space::k_constant;
  return isConstant ? op->emitOpError("cannot write constant memory") : success();
}

LogicalResult verifyFields(Operation *op, TypeRange fields) {
  if (fields.size() < 2 || fields.size() > 4 || !llvm::all_equal(fields))
    return op->emitOpError("needs 2, 3 or 4 fields of one type");
  return success();
}

LogicalResult verifyOnPairs(Operation *op, PairFunction function) {
  bool isTernary = function == PairFunction::k_fma || function == PairFunction::k_select;
  unsigned count = function <= PairFunction::k_abs ? 1 : isTernary ? 3 : 2;
  bool rounds = function == PairFunction::k_round;
  auto fits = [&](Type type) { return type.isF32() == rounds; };
  if (op->getNumOperands() != count || !llvm::all_of(op->getOperandTypes(), fits))
    return op->emitOpError("needs ") << count << " operand(s) of type " << (rounds ? "f32" : "i32");
  return success();
}

LogicalResult verifySum(Operation *op, Factors factors, Type sum) {
  bool isFloat = factors <= Factors::k_tf32;
  if (isFloat ? !sum.isF32() : !sum.isInteger(32))
    return op->emitOpError("sums products of ") << stringifyFactors(factors) << " in " << (isFloat ? "f32" : "i32");
  return success();
}

LogicalResult verifyLdmatrix(Operation *op, Space space) {
  if (space != Space::k_shared)
    return op->emitOpError("reads only shared memory");
  return llvm::is_contained({1u, 2u, 4u}, op->getNumResults()) ? success() : op->emitOpError("reads 1, 2 or 4 tiles");
}

LogicalResult verifyCopy(Operation *op, Space target, Space source, uint64_t size) {
  if (target != Space::k_shared || source != Space::k_global)
    return op->emitOpError("copies only from global to shared memory");
  return size >= 4 && size <= 16 ? success() : op->emitOpError("copies 4, 8 or 16 bytes");
}

LogicalResult verifyFragment(Operation *op, Fragment fragment, VectorType type) {
  bool isSum = fragment == Fragment::k_sum;
  int64_t width = type.getElementTypeBitWidth(), bits = fragment == Fragment::k_right ? 64 : 128;
  if (isSum ? width != 32 : type.getElementType().isInteger(32))
    return op->emitOpError("cannot have ") << type.getElementType() << " in '" << stringifyFragment(fragment) << "'";
  if (type.getNumElements() * width != bits)
    return op->emitOpError("needs ") << bits / width << " elements in '" << stringifyFragment(fragment) << "'";
  return success();
}

/// Why `op` cannot be in a simt kernel, or null.
const char *simtViolation(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  if (!llvm::is_contained({"simt", "arith", "math", "scf", "ub"}, dialect) && !op->hasTrait<OpTrait::ReturnLike>() &&
      !isa<FunctionOpInterface>(op) && op->getName().getStringRef() != "func.call")
    return "is not allowed in a simt kernel";
  if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(op))
    if (auto flags = flagged.getFastMathFlagsAttr(); flags && flags.getValue() != arith::FastMathFlags::none)
      return "has fast-math flags, but floating point is settled in simt";
  SmallVector<Type> types(op->getResultTypes());
  for (Region &region : op->getRegions())
    llvm::append_range(types, region.getArgumentTypes());
  if (!llvm::all_of(types, llvm::IsaPred<IntegerType, FloatType, simt::PtrType>))
    return "defines a value that is not an integer, a float or a !simt.ptr";
  return nullptr;
}

const char *spmdViolation(Operation *op) {
  if (op->getNumSuccessors())
    return "is not allowed in spmd, where the active lanes are defined by scf alone";
  return op->getName().getDialectNamespace() == "simt" ? "is not allowed in an spmd kernel" : nullptr;
}

LogicalResult verifyFunction(Operation *op, const char *(*violation)(Operation *)) {
  if (op->getName().getStringRef() != "func.func")
    return op->emitError("only a func.func can be called");
  WalkResult walk = op->walk([&](Operation *inner) -> WalkResult {
    const char *reason = violation(inner);
    return reason ? WalkResult(inner->emitOpError(reason)) : WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}

LogicalResult verifyKernel(Operation *op, const char *(*violation)(Operation *)) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (op->getName().getStringRef() != "func.func" || function.isExternal() || function.getNumResults())
    return op->emitError("a kernel must be a func.func with a body and no results");
  return verifyFunction(op, violation);
}

LogicalResult verifyAttribute(Operation *op, NamedAttribute attribute, const char *(*violation)(Operation *)) {
  StringRef name = attribute.getName().strref().split('.').second;
  if (name == "kernel")
    return verifyKernel(op, violation);
  if (name == "device" || name == "external")
    return verifyFunction(op, violation);
  if (name == "task") {
    auto function = dyn_cast<FunctionOpInterface>(op);
    if (op->getName().getStringRef() != "func.func" || function.isExternal() || function.getNumResults())
      return op->emitError("a task must be a func.func with a body and no results");
    return success();
  }
  if (name == "block_size") {
    auto sides = dyn_cast<DenseI32ArrayAttr>(attribute.getValue());
    auto fits = [](int32_t side) { return side >= 1 && side <= 1024; };
    if (!sides || sides.size() != 3 || !llvm::all_of(sides.asArrayRef(), fits) || sides[0] * sides[1] * sides[2] > 1024)
      return op->emitError("a block needs three positive sides, and at most 1024 instances");
    return success();
  }
  auto number = dyn_cast<IntegerAttr>(attribute.getValue());
  int64_t count = number ? number.getValue().trySExtValue().value_or(-1) : -1;
  if ((name == "unroll" && count >= 0) || (name == "max_block_size" && count >= 1 && count <= 1024))
    return success();
  if (llvm::is_contained({"max_registers", "min_blocks", "max_cluster_size", "ptx_version"}, name))
    return count >= 1 && count <= INT32_MAX ? success() : op->emitError() << attribute.getName() << " must be positive";
  if (llvm::is_contained({"flush_subnormals", "tf32", "whole_gang", "all_join"}, name) ||
      (name == "chip" && isa<StringAttr>(attribute.getValue())))
    return success();
  return op->emitError("unknown attribute ") << attribute.getName();
}

template <typename Ptr>
LogicalResult verifyParameterAttribute(Operation *op, unsigned index, NamedAttribute attribute) {
  StringRef name = attribute.getName().strref().split('.').second;
  Type type = cast<FunctionOpInterface>(op).getArgumentTypes()[index];
  auto pointer = dyn_cast<Ptr>(type);
  auto number = dyn_cast<IntegerAttr>(attribute.getValue());
  int64_t value = number ? number.getValue().trySExtValue().value_or(-1) : -1;
  auto typed = dyn_cast<TypeAttr>(attribute.getValue());
  if ((name == "name" && isa<StringAttr>(attribute.getValue())) || (name == "pointee" && pointer && typed) ||
      (name == "memref" && pointer && typed && isa<MemRefType>(typed.getValue())) ||
      (llvm::is_contained({"bare", "grid_constant"}, name) && pointer))
    return success();
  if ((name == "noalias" && pointer) || (name == "multiple_of" && type.isIntOrIndex() && value > 0) ||
      (name == "align" && pointer && value <= 1 << 30 && value > 0 && llvm::isPowerOf2_64(value)) ||
      (name == "by_value" && pointer && pointer.getSpace() == Space::k_private && value >= 0))
    return success();
  return op->emitError("parameter ") << index << " has an unknown or unfitting attribute " << attribute.getName();
}

struct AlwaysInline : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final { return true; }
  bool isLegalToInline(Region *, Region *source, bool, IRMapping &) const final { return source->hasOneBlock(); }
};

} // namespace

void spmd::SpmdDialect::initialize() {
  addTypes<PtrType>();
  addOperations<
#define GET_OP_LIST
#include "SpmdOps.cpp.inc"
      >();
  addInterfaces<AlwaysInline>();
}

void simt::SimtDialect::initialize() {
  addTypes<PtrType>();
  addOperations<
#define GET_OP_LIST
#include "SimtOps.cpp.inc"
      >();
}

LogicalResult spmd::SpmdDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  return verifyAttribute(op, attribute, spmdViolation);
}

LogicalResult simt::SimtDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  return verifyAttribute(op, attribute, simtViolation);
}

LogicalResult spmd::SpmdDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                                          NamedAttribute attribute) {
  return verifyParameterAttribute<PtrType>(op, index, attribute);
}

LogicalResult simt::SimtDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                                          NamedAttribute attribute) {
  return verifyParameterAttribute<PtrType>(op, index, attribute);
}

LogicalResult spmd::BarrierOp::verify() {
  if (getUnaligned() && getScope() != Scope::k_block)
    return emitOpError("can be unaligned only for a block");
  return getScope() >= Scope::k_grid ? emitOpError("cannot wait for the whole grid") : success();
}

LogicalResult spmd::ReduceOp::verify() {
  if (getStride() && !getCluster())
    return emitOpError("has a stride but no cluster");
  if (getCluster().value_or(1) * getStride().value_or(1) > 32)
    return emitOpError("has a cluster that spans more than 32 lanes");
  return verifyReduction(*this, getCombiner());
}

LogicalResult spmd::MatmulOp::verify() {
  Builder builder(getContext());
  Type floats[] = {builder.getF16Type(), builder.getBF16Type(), builder.getF32Type()};
  Type element = getFactors() <= Factors::k_tf32 ? floats[unsigned(getFactors())] : builder.getI8Type();
  if (getLeft().getType().getElementType() != element || getRight().getType().getElementType() != element)
    return emitOpError("needs factors of ") << element;
  return failure(failed(verifyFragment(*this, Fragment::k_left, getLeft().getType())) ||
                 failed(verifyFragment(*this, Fragment::k_right, getRight().getType())) ||
                 failed(verifySum(*this, getFactors(), getType().getElementType())) ||
                 failed(verifyFragment(*this, Fragment::k_sum, getType())));
}

LogicalResult spmd::MatrixLoadOp::verify() { return verifyFragment(*this, getFragment(), getType()); }

LogicalResult spmd::MatrixStoreOp::verify() {
  return failure(failed(verifyWritable(*this)) || failed(verifyFragment(*this, getFragment(), getValue().getType())));
}

ParseResult spmd::ForeachOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments(1);
  SmallVector<OpAsmParser::UnresolvedOperand> operands(2);
  if (parser.parseArgument(arguments[0]) || parser.parseEqual() || parser.parseOperand(operands[0]) ||
      parser.parseKeyword("to") || parser.parseOperand(operands[1]))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("iter_args")) &&
      (parser.parseAssignmentList(arguments, operands) || parser.parseArrowTypeList(state.types)))
    return failure();
  if (arguments.size() != state.types.size() + 1)
    return parser.emitError(parser.getNameLoc(), "needs one result type for each of its iter_args");
  Type index = parser.getBuilder().getIndexType();
  if (succeeded(parser.parseOptionalColon()) && parser.parseType(index))
    return failure();
  SmallVector<Type> types(2, index);
  llvm::append_range(types, state.types);
  for (auto [argument, type] : llvm::zip(arguments, llvm::drop_begin(types)))
    argument.type = type;
  if (parser.resolveOperands(operands, types, parser.getNameLoc(), state.operands) ||
      parser.parseRegion(*state.addRegion(), arguments))
    return failure();
  ensureTerminator(*state.regions[0], parser.getBuilder(), state.location);
  return parser.parseOptionalAttrDict(state.attributes);
}

void spmd::ForeachOp::print(OpAsmPrinter &printer) {
  auto arguments = getRegion().getArguments();
  printer << ' ' << arguments[0] << " = " << getLower() << " to " << getUpper();
  if (getNumResults()) {
    printer << " iter_args(";
    llvm::interleaveComma(llvm::zip(arguments.drop_front(), getInitial()), printer,
                          [&](auto pair) { printer << std::get<0>(pair) << " = " << std::get<1>(pair); });
    printer << ") -> (" << getResultTypes() << ')';
  }
  printer << " : " << getLower().getType() << ' ';
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false, /*printBlockTerminators=*/getNumResults());
  printer.printOptionalAttrDict((*this)->getAttrs());
}

LogicalResult spmd::ForeachOp::verifyRegions() {
  if (!llvm::equal(getRegion().getArgumentTypes(), TypeRange(getOperands().drop_front())) ||
      !llvm::equal(getInitial().getTypes(), getResultTypes()) ||
      !llvm::equal(getBody()->getTerminator()->getOperandTypes(), getResultTypes()))
    return emitOpError("must take, yield and return values of the types of its iter_args");
  return success();
}

LogicalResult spmd::LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto task = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(*this, getCalleeAttr());
  if (!task || !task->hasAttr("spmd.task"))
    return emitOpError("must name a function with the attribute spmd.task");
  if (!llvm::equal(task.getArgumentTypes(), getArguments().getTypes()))
    return emitOpError("needs arguments of the types of the task's parameters");
  if (getCounts().empty() || getCounts().size() > 3)
    return emitOpError("needs 1, 2 or 3 counts");
  return success();
}

LogicalResult simt::ApproxOp::verify() {
  unsigned expected = getFunction() == Approximation::k_div ? 2 : 1;
  return getInputs().size() == expected ? success() : emitOpError("needs ") << expected << " operand(s)";
}

} // namespace kopt

#include "Enums.cpp.inc"

#include "SimtDialect.cpp.inc"
#include "SpmdDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "SpmdTypes.cpp.inc"
// Both generated files give their helpers these names.
#define generatedTypeParser generatedSimtTypeParser
#define generatedTypePrinter generatedSimtTypePrinter
#define GET_TYPEDEF_CLASSES
#include "SimtTypes.cpp.inc"
#define GET_OP_CLASSES
#include "SpmdOps.cpp.inc"
#define GET_OP_CLASSES
#include "SimtOps.cpp.inc"

using namespace kopt;

extern "C" {

void koptInsertDialects(MlirDialectRegistry registry) {
  unwrap(registry)->insert<spmd::SpmdDialect, simt::SimtDialect>();
}

MlirType koptPointerType(MlirContext context, bool isSimt, uint32_t space) {
  if (isSimt)
    return wrap(simt::PtrType::get(unwrap(context), Space(space)));
  return wrap(spmd::PtrType::get(unwrap(context), Space(space)));
}

int32_t koptPointerSpace(MlirType type, bool isSimt) {
  if (auto pointer = dyn_cast<simt::PtrType>(unwrap(type)); pointer && isSimt)
    return int32_t(pointer.getSpace());
  if (auto pointer = dyn_cast<spmd::PtrType>(unwrap(type)); pointer && !isSimt)
    return int32_t(pointer.getSpace());
  return -1;
}
}
