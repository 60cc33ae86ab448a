// The last changes to LLVM IR before the NVPTX back end. Each keeps from it a form that LLVM 22 compiles wrongly,
// crashes on, or has no instruction for. filecheck-tests/values/ has a case of each.

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;
using namespace llvm::PatternMatch;

// In idioms.cpp.
void selectIdioms(Function &function);
// In strides.cpp.
void widenStrides(Function &function);

namespace {

struct SoundPasses : OptPassGate {
  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef pass, StringRef) const override {
    // The first takes `p[sext(x + 1)]` for the neighbour of `p[sext(x)]`, even where the sum wraps, and the second
    // takes `p[5 * i]` for `p[i]`. kopt's own passes do the work of both.
    return pass != "slsr" && pass != "load-store-vectorizer";
  }
};

/// The constraint for a PTX register of this type.
std::string registerOf(Type *type) {
  uint64_t bits = type->isPointerTy() ? 64 : type->getPrimitiveSizeInBits();
  return bits == 16 ? "h" : bits == 32 ? "r" : "l";
}

Value *assembly(IRBuilder<> &builder, const Twine &text, Type *result, ArrayRef<Value *> operands,
                bool touchesMemory = false) {
  std::string constraints = "=" + registerOf(result);
  SmallVector<Type *> types;
  for (Value *operand : operands) {
    constraints += "," + registerOf(operand->getType());
    types.push_back(operand->getType());
  }
  constraints += touchesMemory ? ",~{memory}" : "";
  auto *code = InlineAsm::get(FunctionType::get(result, types, false), text.str(), constraints, touchesMemory);
  CallInst *call = builder.CreateCall(code, operands);
  if (!touchesMemory)
    call->setDoesNotAccessMemory();
  return call;
}

void replace(Instruction &old, Value *value) {
  old.replaceAllUsesWith(value);
  old.eraseFromParent();
}

void freezeResult(Instruction &instruction) {
  auto *frozen = new FreezeInst(&instruction, "", std::next(instruction.getIterator()));
  instruction.replaceUsesWithIf(frozen, [&](Use &use) { return use.getUser() != frozen; });
}

bool isAtomicUpdate(const Value *value) { return isa<AtomicRMWInst, AtomicCmpXchgInst>(value); }

void mendShift(BinaryOperator &shift) {
  unsigned width = shift.getType()->getScalarSizeInBits();
  // `sext(shl nsw x, 31)` would become a wide product with a negative constant.
  if (shift.getOpcode() == Instruction::Shl && match(shift.getOperand(1), m_SpecificInt(width - 1)))
    shift.setHasNoSignedWrap(false);
  // A guard on the count would be dropped, since PTX clamps counts. But it reads only their low 32 bits.
  Value *count;
  if (match(shift.getOperand(1), m_TruncOrSelf(m_Value(count))) && !isa<Constant>(count) &&
      count->getType()->getScalarSizeInBits() > 32 && any_of(count->users(), IsaPred<ICmpInst>))
    shift.setOperand(1, IRBuilder<>(&shift).CreateAnd(shift.getOperand(1), PowerOf2Ceil(width) - 1));
}

/// An integer operation on a float's sign would become `neg` or `abs`, which need not keep a NaN's bits.
void hideSignMask(BinaryOperator &logic) {
  const APInt *mask;
  auto isFromFloat = [](Value *value) { return isa<BitCastInst>(value); };
  if (!match(logic.getOperand(1), m_APInt(mask)) || !(mask->isSignMask() || mask->isMaxSignedValue()) ||
      !logic.getType()->isIntegerTy() || !is_contained({16u, 32u, 64u}, mask->getBitWidth()) ||
      !(isFromFloat(logic.getOperand(0)) || any_of(logic.users(), isFromFloat)))
    return;
  IRBuilder<> builder(&logic);
  logic.setOperand(1, assembly(builder, "mov.b" + Twine(mask->getBitWidth()) + " $0, $1;", logic.getType(),
                               logic.getOperand(1)));
}

/// `neg` and `abs` need not keep a NaN's bits, which shows where they only move a value from memory to memory.
void keepPayload(Instruction &sign) {
  Value *real = sign.getOperand(0);
  auto isMove = [](Value *value) {
    return isa<LoadInst, StoreInst, Argument, BitCastInst, PHINode, SelectInst, FreezeInst, ExtractElementInst,
               InsertElementInst, UnaryOperator>(value) || match(value, m_CombineOr(m_FAbs(m_Value()), m_CopySign(m_Value(), m_Value())));
  };
  auto showsBits = [&](User *user) { return isMove(user) && !isa<PHINode, SelectInst>(user); };
  if (!sign.getType()->isFloatingPointTy() || !isMove(real) || none_of(sign.users(), showsBits))
    return;
  IRBuilder<> builder(&sign);
  unsigned bits = sign.getType()->getScalarSizeInBits();
  Value *word = builder.CreateBitCast(real, builder.getIntNTy(bits));
  auto *logic = isa<UnaryOperator>(sign) ? BinaryOperator::CreateXor(word, builder.getInt(APInt::getSignMask(bits)))
                                         : BinaryOperator::CreateAnd(word, builder.getInt(~APInt::getSignMask(bits)));
  sign.replaceUsesWithIf(builder.CreateBitCast(builder.Insert(logic), sign.getType()),
                         [&](Use &use) { return showsBits(use.getUser()); });
  hideSignMask(*logic);
}

/// `x < 0 ? x : 0` would become `min`, which takes -0 for less than 0. The opposite comparison is left alone.
void keepSignOfZero(SelectInst &select) {
  Value *left, *right;
  SelectPatternFlavor flavor = matchSelectPattern(&select, left, right).Flavor;
  auto *test = dyn_cast<FCmpInst>(select.getCondition());
  if (!test || (flavor != SPF_FMINNUM && flavor != SPF_FMAXNUM) || select.hasNoSignedZeros() ||
      match(left, m_NonZeroFP()) || match(right, m_NonZeroFP()))
    return;
  // Of two zeros, the select gives this one.
  Value *tie = select.getFalseValue();
  if (flavor == SPF_FMAXNUM ? match(tie, m_PosZeroFP()) : match(tie, m_NegZeroFP()))
    return;
  select.setCondition(IRBuilder<>(&select).CreateFCmp(test->getInversePredicate(), test->getOperand(0), test->getOperand(1)));
  select.swapValues();
}

/// The legaliser cannot always split the store of a wide integer that is no whole number of words.
void splitStore(StoreInst &store) {
  IRBuilder<> builder(&store);
  uint64_t size = store.getDataLayout().getTypeStoreSize(store.getValueOperand()->getType());
  Value *whole = builder.CreateZExt(store.getValueOperand(), builder.getIntNTy(PowerOf2Ceil(8 * size)));
  for (uint64_t offset = 0, piece; offset < size; offset += piece) {
    piece = bit_floor(std::min<uint64_t>(size - offset, 8));
    builder.CreateAlignedStore(builder.CreateTrunc(builder.CreateLShr(whole, 8 * offset), builder.getIntNTy(8 * piece)),
                               builder.CreatePtrAdd(store.getPointerOperand(), builder.getInt64(offset)),
                               commonAlignment(store.getAlign(), offset), store.isVolatile());
  }
  store.eraseFromParent();
}

bool isWide(Type *type) { return type->isIntegerTy() && type->getIntegerBitWidth() > 64; }

bool isOddAndWide(Type *type) { return isWide(type) && !isPowerOf2_32(type->getIntegerBitWidth()); }

/// A conversion to `i1` would be a comparison of the float's bits with zero.
void widenConversion(CastInst &conversion) {
  IRBuilder<> builder(&conversion);
  Value *word = builder.CreateFPToSI(conversion.getOperand(0), builder.getInt32Ty());
  replace(conversion, builder.CreateTrunc(builder.CreateFreeze(word), conversion.getType()));
}

/// The back end would call a library for a conversion to over 64 bits. This shifts the significand into place.
void expandToInteger(CastInst &conversion) {
  IRBuilder<> builder(&conversion);
  Type *type = conversion.getType();
  Value *bits = builder.CreateBitCast(builder.CreateFPCast(conversion.getOperand(0), builder.getDoubleTy()), builder.getInt64Ty());
  Value *significand = builder.CreateOr(builder.CreateShl(bits, 11), 1ull << 63);
  Value *exponent = builder.CreateSub(builder.CreateAnd(builder.CreateLShr(bits, 52), 0x7ff), builder.getInt64(1023));
  Value *places = builder.CreateSub(exponent, builder.getInt64(63));
  Value *small = builder.CreateZExt(builder.CreateLShr(significand, builder.CreateNeg(places)), type);
  Value *large = builder.CreateShl(builder.CreateZExt(significand, type), builder.CreateZExt(places, type));
  Value *size = builder.CreateSelect(builder.CreateIsNeg(exponent), Constant::getNullValue(type),
                                     builder.CreateSelect(builder.CreateIsNeg(places), small, large));
  replace(conversion, builder.CreateSelect(builder.CreateIsNeg(bits), builder.CreateNeg(size), size));
}

/// The same from over 64 bits. The top 64 are rounded, with the rest folded into the last of them.
void expandToFloat(CastInst &conversion) {
  IRBuilder<> builder(&conversion);
  Value *whole = conversion.getOperand(0);
  Type *wide = whole->getType(), *real = builder.getDoubleTy(), *word = builder.getInt64Ty();
  Value *isNegative = isa<SIToFPInst>(conversion) ? builder.CreateIsNeg(whole) : builder.getFalse();
  Value *size = builder.CreateSelect(isNegative, builder.CreateNeg(whole), whole);
  Value *zeros = builder.CreateBinaryIntrinsic(Intrinsic::ctlz, size, builder.getFalse());
  Value *places = builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, ConstantInt::get(wide, wide->getIntegerBitWidth() - 64), zeros);
  Value *top = builder.CreateLShr(size, places);
  Value *sticky = builder.CreateZExt(builder.CreateICmpNE(builder.CreateShl(top, places), size), word);
  Value *rounded = builder.CreateUIToFP(builder.CreateOr(builder.CreateTrunc(top, word), sticky), conversion.getType());
  Value *exponent = builder.CreateBinaryIntrinsic(Intrinsic::umin, builder.CreateTrunc(places, word), builder.getInt64(1023));
  Value *scale = builder.CreateBitCast(builder.CreateShl(builder.CreateAdd(exponent, builder.getInt64(1023)), 52), real);
  Value *scaled = builder.CreateFMul(builder.CreateFPCast(rounded, real), scale);
  replace(conversion, builder.CreateFPCast(builder.CreateSelect(isNegative, builder.CreateFNeg(scaled), scaled), conversion.getType()));
}

/// `cvt` saturates by itself, where LLVM would add three comparisons.
void convertInOneInstruction(IntrinsicInst &call) {
  Value *real = call.getArgOperand(0);
  unsigned bits = call.getType()->getScalarSizeInBits(), realBits = real->getType()->getScalarSizeInBits();
  if (!call.getType()->isIntegerTy() || !is_contained({8u, 16u, 32u, 64u}, bits) || realBits < 32)
    return;
  IRBuilder<> builder(&call);
  const char *sign = call.getIntrinsicID() == Intrinsic::fptosi_sat ? "s" : "u";
  Value *whole = assembly(builder, Twine("cvt.rzi.") + sign + Twine(bits) + ".f" + Twine(realBits) + " $0, $1;",
                          builder.getIntNTy(std::max(bits, 32u)), real);
  whole = builder.CreateTrunc(whole, call.getType());
  // With 64 bits on either side, NaN gives the sign bit.
  if (bits == 64 || realBits == 64)
    whole = builder.CreateSelect(builder.CreateFCmpUNO(real, real), Constant::getNullValue(call.getType()), whole);
  replace(call, whole);
}

/// `separate-const-offset-from-gep` would take a constant out of `sext(trunc(x + c))`, though the `trunc` wraps.
void guardTruncations(Value *index, SmallPtrSetImpl<Value *> &seen) {
  SmallVector<Value *> pending{index};
  while (!pending.empty()) {
    auto *step = dyn_cast<Instruction>(pending.pop_back_val());
    if (!step || !seen.insert(step).second)
      continue;
    if (isa<TruncInst>(step) && isa<BinaryOperator, CastInst>(step->getOperand(0)))
      freezeResult(*step);
    else if (isa<SExtInst, ZExtInst>(step) ||
             is_contained({Instruction::Add, Instruction::Sub, Instruction::Or, Instruction::Xor}, step->getOpcode()))
      append_range(pending, step->operand_values());
  }
}

/// `nvptx-lower-args` crashes on a comparison of pointers into a parameter, and leaves an atomic in parameter space.
void copyIfNeeded(Argument &parameter) {
  SmallSetVector<Value *, 8> derived;
  derived.insert(&parameter);
  bool isNeeded = false;
  for (size_t next = 0; next < derived.size(); ++next)
    for (User *user : derived[next]->users()) {
      isNeeded |= isa<ICmpInst>(user) || isAtomicUpdate(user);
      if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst, FreezeInst>(user))
        derived.insert(user);
    }
  if (!isNeeded)
    return;
  Function &kernel = *parameter.getParent();
  IRBuilder<> builder(&*kernel.getEntryBlock().begin());
  AllocaInst *copy = builder.CreateAlloca(parameter.getParamByValType());
  copy->setAlignment(parameter.getParamAlign().valueOrOne());
  parameter.replaceAllUsesWith(copy);
  builder.CreateMemCpy(copy, copy->getAlign(), &parameter, copy->getAlign(),
                       *copy->getAllocationSize(kernel.getDataLayout()));
}

void makePlain(Instruction &atomic) {
  if (auto *update = dyn_cast<AtomicRMWInst>(&atomic))
    lowerAtomicRMWInst(update);
  else
    lowerAtomicCmpXchgInst(cast<AtomicCmpXchgInst>(&atomic));
}

/// PTX has no atomics on a thread's own memory, and needs none.
void allowPrivateMemory(Instruction &atomic) {
  Value *address = atomic.getOperand(0);
  SmallVector<const Value *> objects;
  getUnderlyingObjects(address, objects, nullptr, 0);
  unsigned space = address->getType()->getPointerAddressSpace();
  if (space == NVPTXAS::ADDRESS_SPACE_LOCAL || all_of(objects, IsaPred<AllocaInst>))
    return makePlain(atomic);
  if (space != NVPTXAS::ADDRESS_SPACE_GENERIC || all_of(objects, IsaPred<Argument, GlobalValue>))
    return;
  Value *isPrivate = IRBuilder<>(&atomic).CreateIntrinsic(Intrinsic::nvvm_isspacep_local, address);
  Instruction *privateEnd, *otherEnd, *plain = atomic.clone();
  SplitBlockAndInsertIfThenElse(isPrivate, atomic.getIterator(), &privateEnd, &otherEnd);
  PHINode *old = IRBuilder<>(&atomic).CreatePHI(atomic.getType(), 2);
  atomic.replaceAllUsesWith(old);
  atomic.moveBefore(otherEnd->getIterator());
  plain->insertBefore(privateEnd->getIterator());
  old->addIncoming(plain, plain->getParent());
  old->addIncoming(&atomic, atomic.getParent());
  makePlain(*plain);
}

/// An atomic on part of a word becomes a loop that shifts its part out of the word. Where the address shows that shift
/// to be zero, the loop would use the word's first value in every round.
void hideAlignment(AtomicRMWInst &update) {
  bool isNative = update.getOperation() == AtomicRMWInst::FAdd && update.getType()->isHalfTy();
  if (isNative || update.getDataLayout().getTypeStoreSize(update.getType()) >= 4 || update.getAlign() >= 4)
    return;
  IRBuilder<> builder(&update);
  Value *address = update.getPointerOperand();
  update.setOperand(0, assembly(builder, "mov.b64 $0, $1;", address->getType(), address));
}

/// The instruction of an atomic that the hardware has. LLVM makes loops of the others, and keeps their scope.
std::string nativeAtomic(const AtomicRMWInst &update) {
  Type *type = update.getType();
  std::string bits = std::to_string(update.getDataLayout().getTypeSizeInBits(type));
  if (update.getOperation() == AtomicRMWInst::FAdd && !type->isBFloatTy())
    return (type->isHalfTy() ? "add.noftz.f" : "add.f") + bits;
  if (bits != "32" && bits != "64")
    return "";
  switch (update.getOperation()) {
  case AtomicRMWInst::Xchg: return "exch.b" + bits;
  case AtomicRMWInst::Add: return "add.u" + bits;
  case AtomicRMWInst::And: return "and.b" + bits;
  case AtomicRMWInst::Or: return "or.b" + bits;
  case AtomicRMWInst::Xor: return "xor.b" + bits;
  case AtomicRMWInst::Min: return "min.s" + bits;
  case AtomicRMWInst::Max: return "max.s" + bits;
  case AtomicRMWInst::UMin: return "min.u" + bits;
  case AtomicRMWInst::UMax: return "max.u" + bits;
  default: return "";
  }
}

/// An `atomicrmw` would get the device's scope, whatever its own.
void keepSystemScope(AtomicRMWInst &update) {
  IRBuilder<> builder(&update);
  if (update.getOperation() == AtomicRMWInst::Sub) {
    update.setOperand(1, builder.CreateNeg(update.getValOperand()));
    update.setOperation(AtomicRMWInst::Add);
  }
  unsigned space = update.getPointerAddressSpace();
  if (space > NVPTXAS::ADDRESS_SPACE_GLOBAL)
    return;
  if (std::string name = nativeAtomic(update); !name.empty()) {
    std::string text = (space ? "atom.sys.global." : "atom.sys.") + name + " $0, [$1], $2;";
    replace(update, assembly(builder, text, update.getType(), {update.getOperand(0), update.getOperand(1)}, true));
  } else if (update.getOperation() == AtomicRMWInst::FAdd) {
    // No chip has `sub`, so this makes the loop on those that have `add`.
    update.setOperand(1, builder.CreateFNeg(update.getValOperand()));
    update.setOperation(AtomicRMWInst::FSub);
  }
}

void mend(Function &function) {
  for (Argument &parameter : function.args())
    if (parameter.hasByValAttr())
      copyIfNeeded(parameter);
  bool hasPrivateMemory = any_of(instructions(function), IsaPred<AllocaInst>);
  for (Instruction *instruction : to_vector(make_pointer_range(instructions(function))))
    if (hasPrivateMemory && isAtomicUpdate(instruction))
      allowPrivateMemory(*instruction);

  SmallPtrSet<Value *, 16> indices;
  for (Instruction *instruction : to_vector(make_pointer_range(instructions(function)))) {
    Type *type = instruction->getType();
    auto *update = dyn_cast<AtomicRMWInst>(instruction);
    auto *call = dyn_cast<IntrinsicInst>(instruction);
    if (update)
      hideAlignment(*update);
    if (instruction->isLogicalShift())
      mendShift(*cast<BinaryOperator>(instruction));
    else if (instruction->isBitwiseLogicOp())
      hideSignMask(*cast<BinaryOperator>(instruction));
    else if (isa<FPToSIInst, FPToUIInst>(instruction) && type->isIntegerTy(1))
      widenConversion(*cast<CastInst>(instruction));
    else if (isa<FPToSIInst, FPToUIInst>(instruction) && isWide(type))
      expandToInteger(*cast<CastInst>(instruction));
    else if (isa<SIToFPInst, UIToFPInst>(instruction) && isWide(instruction->getOperand(0)->getType()))
      expandToFloat(*cast<CastInst>(instruction));
    else if (call && is_contained({Intrinsic::fptosi_sat, Intrinsic::fptoui_sat}, call->getIntrinsicID()))
      convertInOneInstruction(*call);
    else if (match(instruction, m_CombineOr(m_FAbs(m_Value()), m_UnOp())))
      keepPayload(*instruction);
    else if (isa<SelectInst>(instruction) && type->isFPOrFPVectorTy())
      keepSignOfZero(*cast<SelectInst>(instruction));
    else if (isa<StoreInst>(instruction) && isOddAndWide(instruction->getOperand(0)->getType()))
      splitStore(*cast<StoreInst>(instruction));
    else if (update && update->getSyncScopeID() == SyncScope::System)
      keepSystemScope(*update);
    // With its store, it would become a loop over bytes that ignores overlap and the stores between.
    else if (isa<LoadInst>(instruction) && function.getDataLayout().getTypeStoreSize(type) >= 128)
      freezeResult(*instruction);
  }
  for (Instruction *instruction : to_vector(make_pointer_range(instructions(function))))
    if (auto *address = dyn_cast<GetElementPtrInst>(instruction))
      for (Value *index : address->indices())
        guardTruncations(index, indices);
}

/// LLVM refuses initial values that point at each other in a cycle. The pointer that closes one goes to a declaration
/// instead, which `ptx_text.rs` turns into a forward declaration of its target.
struct CycleBreaker {
  StringRef prefix;
  SmallPtrSet<GlobalVariable *, 8> seen, open;

  void visit(GlobalVariable &variable) {
    if (!variable.hasInitializer() || !seen.insert(&variable).second)
      return;
    open.insert(&variable);
    ValueToValueMapTy declarations;
    SmallVector<Value *> pending{variable.getInitializer()};
    while (!pending.empty()) {
      auto *part = cast<Constant>(pending.pop_back_val());
      auto *target = dyn_cast<GlobalVariable>(part);
      if (!isa<GlobalValue>(part))
        append_range(pending, part->operand_values());
      else if (target && open.contains(target))
        declarations[target] = declare(*target);
      else if (target)
        visit(*target);
    }
    if (!declarations.empty())
      variable.setInitializer(MapValue(variable.getInitializer(), declarations));
    open.erase(&variable);
  }

  GlobalVariable *declare(GlobalVariable &target) {
    // Only a visible variable can be declared forward, and LLVM does not respell the name of one.
    if (target.hasLocalLinkage()) {
      target.setName("__kopt_cycle");
      target.setLinkage(GlobalValue::ExternalLinkage);
    }
    std::string name = (prefix + target.getName()).str();
    return target.getParent()->getOrInsertGlobal(name, target.getValueType(), [&] {
      return new GlobalVariable(*target.getParent(), target.getValueType(), false, GlobalValue::ExternalLinkage, nullptr,
                                name, nullptr, GlobalValue::NotThreadLocal, target.getAddressSpace());
    });
  }
};

/// MLIR has no form for this annotation, so a section stands for it until here.
void annotateManaged(Module &module) {
  LLVMContext &context = module.getContext();
  for (GlobalVariable &variable : module.globals())
    if (variable.getSection() == "nvvm.managed") {
      variable.setSection("");
      Metadata *entry[] = {ValueAsMetadata::get(&variable), MDString::get(context, "managed"),
                           ValueAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), 1))};
      module.getOrInsertNamedMetadata("nvvm.annotations")->addOperand(MDNode::get(context, entry));
    }
}

/// Puts the kernels first, and all else in an order that does not depend on which kernels the module has. `-j` joins
/// its parts in the same order. Variables go from the most aligned down, which needs the least padding.
void sortSymbols(Module &module) {
  auto rank = [](const Function &function) {
    return function.getCallingConv() == CallingConv::PTX_Kernel ? StringRef() : function.getName();
  };
  module.getFunctionList().sort([&](const Function &one, const Function &other) { return rank(one) < rank(other); });
  auto variables = to_vector(make_pointer_range(module.globals()));
  sort(variables, [&](GlobalVariable *one, GlobalVariable *other) {
    auto align = [&](GlobalVariable *it) { return it->getPointerAlignment(module.getDataLayout()); };
    return std::pair(align(other), one->getName()) < std::pair(align(one), other->getName());
  });
  for (GlobalVariable *variable : variables) {
    module.removeGlobalVariable(variable);
    module.insertGlobalVariable(variable);
  }
}

} // namespace

extern "C" void koptPrepareForNvptx(LLVMModuleRef raw, const char *forwardPrefix) {
  static SoundPasses gate;
  Module &module = *unwrap(raw);
  module.getContext().setOptPassGate(gate);
  for (Function &function : module) {
    selectIdioms(function);
    mend(function);
    widenStrides(function);
  }
  CycleBreaker breaker{forwardPrefix, {}, {}};
  for (GlobalVariable &variable : module.globals())
    breaker.visit(variable);
  annotateManaged(module);
  sortSymbols(module);
}
