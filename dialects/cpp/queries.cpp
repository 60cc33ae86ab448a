// What the passes ask of every operation, in one call each, where MLIR's C API would take several.
// src/ffi.rs declares these functions.

#include "mlir/CAPI/IR.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;

extern "C" int32_t koptPointerSpace(MlirType type, bool isSimt);

namespace {

/// As `ffi::TypeParts`.
struct TypeParts {
  enum : uint32_t { Int, Index, F16, BF16, F32, F64, Ptr, SimtPtr, Other } scalar;
  uint32_t detail = 0;
  int64_t length = -1;
};

TypeParts scalarParts(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return {integer.isSignless() && integer.getWidth() ? TypeParts::Int : TypeParts::Other, integer.getWidth()};
  if (isa<Float32Type>(type))
    return {TypeParts::F32};
  for (bool isSimt : {false, true})
    if (int32_t space = koptPointerSpace(wrap(type), isSimt); space >= 0)
      return {isSimt ? TypeParts::SimtPtr : TypeParts::Ptr, uint32_t(space)};
  return {isa<Float16Type>(type)    ? TypeParts::F16
          : isa<BFloat16Type>(type) ? TypeParts::BF16
          : isa<Float64Type>(type)  ? TypeParts::F64
          : isa<IndexType>(type)    ? TypeParts::Index
                                    : TypeParts::Other};
}

/// Writes as many of the values as there is room for, and returns how many there are.
template <typename Range> size_t fill(Range values, MlirValue *out, size_t room) {
  for (size_t index = 0; index < std::min<size_t>(room, values.size()); ++index)
    out[index] = wrap(Value(values[index]));
  return values.size();
}

using Visit = void (*)(MlirOperation, void *);

void walk(Block &block, bool isDeep, Visit visit, void *state) {
  for (Operation &op : block) {
    visit(wrap(&op), state);
    if (isDeep)
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          walk(inner, isDeep, visit, state);
  }
}

} // namespace

extern "C" {

TypeParts koptTypeParts(MlirType raw) {
  auto vector = dyn_cast<VectorType>(unwrap(raw));
  if (!vector || vector.getRank() != 1 || vector.isScalable())
    return scalarParts(unwrap(raw));
  TypeParts parts = scalarParts(vector.getElementType());
  parts.length = vector.getDimSize(0);
  return parts;
}

TypeParts koptValueTypeParts(MlirValue value) { return koptTypeParts(wrap(unwrap(value).getType())); }

const void *koptClass(MlirOperation op) {
  OperationName name = unwrap(op)->getName();
  return name.isRegistered() ? name.getTypeID().getAsOpaquePointer() : nullptr;
}

MlirOperation koptDefinition(MlirValue value) {
  auto result = dyn_cast<OpResult>(unwrap(value));
  return wrap(result ? result.getOwner() : nullptr);
}

size_t koptOperands(MlirOperation op, MlirValue *out, size_t room) { return fill(unwrap(op)->getOperands(), out, room); }

size_t koptResults(MlirOperation op, MlirValue *out, size_t room) { return fill(unwrap(op)->getResults(), out, room); }

void koptWalk(MlirBlock block, bool isDeep, Visit visit, void *state) { walk(*unwrap(block), isDeep, visit, state); }

MlirOperation koptCopy(MlirOperation raw, MlirLocation location, const MlirValue *operands, size_t operandCount,
                       const MlirType *results, size_t resultCount) {
  SmallVector<Value> values;
  SmallVector<Type> types;
  Operation *op = unwrap(raw);
  return wrap(Operation::create(unwrap(location), op->getName(), TypeRange(unwrapList(resultCount, results, types)),
                                ValueRange(unwrapList(operandCount, operands, values)), op->getRawDictionaryAttrs(),
                                op->getPropertiesStorage(), {}, op->getNumRegions()));
}
}
