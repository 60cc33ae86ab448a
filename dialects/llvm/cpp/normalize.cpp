// Brings other compilers' IR to the forms that MLIR's importer and kopt's translation take.

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace {

/// The address spaces that kopt has a meaning for.
constexpr unsigned SPACES = 6;

bool isShortPointer(Type *type, const DataLayout &layout) {
  return type->isPointerTy() && type->getPointerAddressSpace() < SPACES && layout.getTypeSizeInBits(type) == 32;
}

bool holdsShortPointer(Type *type, const DataLayout &layout) {
  return isShortPointer(type, layout) || any_of(type->subtypes(), [&](Type *it) { return holdsShortPointer(it, layout); });
}

/// Makes `instruction` mean with 64-bit pointers what it means with 32-bit ones, unless that needs another layout.
bool widen(Instruction &instruction, const DataLayout &layout) {
  IRBuilder<> builder(&instruction);
  Type *word = builder.getInt32Ty();
  if (auto *address = dyn_cast<GetElementPtrInst>(&instruction)) {
    if (isShortPointer(address->getType(), layout))
      for (Use &index : address->indices())
        if (index->getType()->getScalarSizeInBits() > 32)
          index = builder.CreateTrunc(index, word);
    return !holdsShortPointer(address->getSourceElementType(), layout);
  }
  if (isa<IntToPtrInst>(instruction) && isShortPointer(instruction.getType(), layout))
    instruction.setOperand(0, builder.CreateZExtOrTrunc(instruction.getOperand(0), word));
  if (auto *slot = dyn_cast<AllocaInst>(&instruction))
    return isShortPointer(slot->getAllocatedType(), layout) || !holdsShortPointer(slot->getAllocatedType(), layout);
  Type *type = instruction.getAccessType();
  if (!type || !holdsShortPointer(type, layout))
    return true;
  if (!isShortPointer(type, layout) || !isa<LoadInst, StoreInst>(instruction))
    return false;
  if (isa<StoreInst>(instruction)) {
    instruction.setOperand(0, builder.CreatePtrToInt(instruction.getOperand(0), word));
    return true;
  }
  Instruction *number = builder.Insert(instruction.clone());
  number->mutateType(word);
  number->dropUnknownNonDebugMetadata();
  instruction.replaceAllUsesWith(builder.CreateIntToPtr(number, type));
  instruction.eraseFromParent();
  return true;
}

/// MLIR cannot import its operand of metadata.
void nameRoundingMode(IntrinsicInst &call, StringRef prefix) {
  auto *mode = cast<MDString>(cast<MetadataAsValue>(call.getArgOperand(1))->getMetadata());
  std::string name = (prefix + mode->getString() + "." + call.getCalledFunction()->getName()).str();
  Value *real = call.getArgOperand(0);
  FunctionCallee plain = call.getModule()->getOrInsertFunction(name, call.getType(), real->getType());
  call.replaceAllUsesWith(IRBuilder<>(&call).CreateCall(plain, real));
  call.eraseFromParent();
}

/// Later LLVMs give `fma` its rounding mode as an operand, where LLVM 22 has it in the name.
void respellFma(CallInst &call, StringRef suffix) {
  auto *mode = call.arg_size() == 4 ? dyn_cast<ConstantInt>(call.getArgOperand(3)) : nullptr;
  if (!mode || mode->getValue().ugt(3) || !(suffix.ends_with(".f32") || suffix.ends_with(".f64")))
    return;
  const char *modes[] = {"rz", "rn", "rp", "rm"}, *letter = suffix.ends_with(".f32") ? "f" : "d";
  Intrinsic::ID id = Intrinsic::lookupIntrinsicID((Twine("llvm.nvvm.fma.") + modes[mode->getZExtValue()] + suffix.drop_back(3) + letter).str());
  SmallVector<Value *> operands(drop_end(call.args()));
  auto fits = [&](Value *it) { return it->getType() == Intrinsic::getType(call.getContext(), id)->getReturnType(); };
  if (id == Intrinsic::not_intrinsic || Intrinsic::isOverloaded(id) || !fits(&call) || !all_of(operands, fits))
    return;
  call.replaceAllUsesWith(IRBuilder<>(&call).CreateIntrinsic(id, {}, operands));
  call.eraseFromParent();
}

} // namespace

extern "C" {

// False, if a short pointer lies inside a struct or array in memory, or is a kernel's parameter.
bool koptWidenPointers(LLVMModuleRef raw) {
  Module &module = *unwrap(raw);
  const DataLayout layout = module.getDataLayout();
  std::string wide = layout.getStringRepresentation();
  for (unsigned space = 3; space < SPACES; ++space)
    if (layout.getPointerSizeInBits(space) == 32)
      wide += "-p" + std::to_string(space) + ":64:64";
  if (wide == layout.getStringRepresentation())
    return true;
  bool fits = none_of(module.globals(), [&](GlobalVariable &it) { return holdsShortPointer(it.getValueType(), layout); });
  for (Function &function : module) {
    if (function.getCallingConv() == CallingConv::PTX_Kernel)
      fits &= !holdsShortPointer(function.getFunctionType(), layout);
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
      fits &= widen(instruction, layout);
  }
  module.setDataLayout(wide);
  return fits;
}

void koptNameRoundingModes(LLVMModuleRef module, const char *prefix) {
  for (Function &function : *unwrap(module))
    for (User *user : make_early_inc_range(function.users())) {
      StringRef name = function.getName();
      if (function.getIntrinsicID() == Intrinsic::fptrunc_round)
        nameRoundingMode(*cast<IntrinsicInst>(user), prefix);
      else if (!function.getIntrinsicID() && isa<CallInst>(user) && name.consume_front("llvm.nvvm.fma"))
        respellFma(*cast<CallInst>(user), name);
    }
}

// Takes the address of a private variable out of the struct value that it travels in, where `sroa` cannot follow it.
bool koptForwardAddresses(LLVMModuleRef module) {
  bool hasChanges = false;
  SmallVector<WeakTrackingVH> parts;
  for (Function &function : make_filter_range(*unwrap(module), [](Function &it) { return !it.empty(); }))
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
      for (Instruction &instruction : *block) {
        auto *field = dyn_cast<ExtractValueInst>(&instruction);
        if (Value *value = field ? FindInsertedValue(field->getAggregateOperand(), field->getIndices()) : nullptr) {
          field->replaceAllUsesWith(value);
          hasChanges |= isa<AllocaInst>(getUnderlyingObject(value));
          parts.push_back(field);
        } else if (isa<InsertValueInst, ExtractValueInst>(instruction)) {
          parts.push_back(&instruction);
        }
      }
  return hasChanges && RecursivelyDeleteTriviallyDeadInstructionsPermissive(parts);
}

// Gives what was inlined from a library's header the place of its call. A header's path holds one of `marks`.
void koptLeaveHeaders(LLVMModuleRef module, const char *const *marks, size_t count) {
  DenseMap<DIFile *, bool> isHeader;
  auto isInHeader = [&](DILocation *place) {
    auto [known, isNew] = isHeader.try_emplace(place->getFile());
    if (isNew) {
      std::string path = (place->getDirectory() + "/" + place->getFilename()).str();
      known->second = any_of(ArrayRef(marks, count), [&](StringRef mark) { return StringRef(path).contains(mark); });
    }
    return known->second;
  };
  for (Function &function : *unwrap(module))
    for (Instruction &instruction : instructions(function)) {
      DILocation *place = instruction.getDebugLoc();
      while (place && place->getInlinedAt() && isInHeader(place))
        place = place->getInlinedAt();
      instruction.setDebugLoc(place);
    }
}

// The CUDA prelude writes as annotations the attributes that clang drops. This makes them attributes again.
void koptApplyAnnotations(LLVMModuleRef module) {
  GlobalVariable *list = unwrap(module)->getNamedGlobal("llvm.global.annotations");
  if (!list || !list->hasInitializer())
    return;
  for (Value *value : list->getInitializer()->operand_values()) {
    auto *entry = dyn_cast<ConstantStruct>(value);
    StringRef key;
    if (!entry || entry->getNumOperands() < 5 || !getConstantStringInfo(entry->getOperand(1), key) || !key.starts_with("nvvm."))
      continue;
    SmallVector<std::string> numbers;
    auto *arguments = dyn_cast<GlobalVariable>(entry->getOperand(4)->stripPointerCasts());
    for (unsigned index = 0; arguments && arguments->hasInitializer(); ++index) {
      auto *number = dyn_cast_or_null<ConstantInt>(arguments->getInitializer()->getAggregateElement(index));
      if (!number)
        break;
      numbers.push_back(std::to_string(number->getLimitedValue()));
    }
    Value *subject = entry->getOperand(0)->stripPointerCasts();
    if (auto *function = dyn_cast<Function>(subject))
      function->addFnAttr(key, numbers.empty() ? "0" : join(numbers, ","));
    else if (auto *variable = dyn_cast<GlobalVariable>(subject); variable && key == "nvvm.managed")
      variable->setSection(key);
  }
}

// Writes a number, or a vector of them packed bit to bit, in as many bytes as a store of it takes.
bool koptConstantBytes(LLVMValueRef raw, uint8_t *bytes) {
  auto *constant = unwrap<Constant>(raw);
  auto *vector = dyn_cast<FixedVectorType>(constant->getType());
  unsigned count = vector ? vector->getNumElements() : 1, width = constant->getType()->getScalarSizeInBits();
  APInt bits(alignTo(count * width, 8), 0);
  for (unsigned index = 0; index < count; ++index) {
    Constant *element = vector ? constant->getAggregateElement(index) : constant;
    if (auto *integer = dyn_cast_or_null<ConstantInt>(element))
      bits.insertBits(integer->getValue(), index * width);
    else if (auto *real = dyn_cast_or_null<ConstantFP>(element))
      bits.insertBits(real->getValue().bitcastToAPInt(), index * width);
    else if (!isa_and_nonnull<UndefValue>(element))
      return false;
  }
  StoreIntToMemory(bits, bytes, bits.getBitWidth() / 8);
  return true;
}
}
