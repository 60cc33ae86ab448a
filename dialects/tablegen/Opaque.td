// What kopt passes through to the GPU without modelling it, and the stack.

#ifndef KOPT_OPAQUE
#define KOPT_OPAQUE

include "Common.td"

class Instruction<Dialect dialect, string mnemonic, Type word, list<Trait> traits>
    : KoptOp<dialect, mnemonic, traits # [ViewedAs<"AnyOpaque">]> {
  let arguments = (ins StrAttr:$code, OptionalAttr<StrAttr>:$constraints, OptionalAttr<TypeAttr>:$signature,
                       UnitAttr:$writes_nothing, Variadic<word>:$inputs);
  let results = (outs Variadic<word>:$outputs);
  let assemblyFormat = "$code (`constraints` $constraints^)? (`writes_nothing` $writes_nothing^)? `(` $inputs `)`"
                       # " attr-dict `:` functional-type($inputs, $outputs)";
}

multiclass OpaqueOps<Dialect dialect, Type ptr> {
  defvar word = AnyTypeOf<[AnySignlessInteger, F16, BF16, F32, F64, ptr], "number or pointer">;

  def OpaqueOp : Instruction<dialect, "opaque", word, Convergent> {
    let summary = "Inline PTX or an NVVM intrinsic, with any effect";
    let prose = [{
      With `constraints`, `code` is inline PTX as LLVM writes it. Without, it names an intrinsic, and the attribute
      `signature` gives its LLVM type if that has vectors or pointers. A vector is passed as the integer of its bits.

      It stays in order with every access, and may wait for other instances. Unless it `writes_nothing`, it may write any
      memory, and may be a fence.
    }];
    let example = [{$op "bar.sync 1, $0;" constraints "r" (%n) : (i32) -> ()}];
  }

  def OpaqueValueOp : Instruction<dialect, "opaque_value", word, [Pure]> {
    let summary = "Inline PTX or an NVVM intrinsic whose results depend on its operands alone";
    let example = [{%y = $op "llvm.nvvm.mul.rz.f" (%a, %b) : (f32, f32) -> f32}];
  }

  def DynamicAllocaOp : KoptOp<dialect, "dynamic_alloca", [MemoryEffects<[MemRead, MemWrite]>]> {
    let summary = "Reserves new private memory, of a size that is known at run time";
    let prose = [{ It lasts until the function returns, or a `stack_restore` frees it. }];
    let example = [{%array = $op %bytes align 16 : !$d.ptr<private>}];
    let arguments = (ins I64:$size, PowerOfTwo:$align);
    let results = (outs ptr:$result);
    let assemblyFormat = "$size `align` $align attr-dict `:` qualified(type($result))";
    let hasVerifier = 1;
    let extraClassDefinition = [{
      ::llvm::LogicalResult $cppClass::verify() { return verifyAlloca(*this, getType().getSpace()); }
    }];
  }

  def StackSaveOp : KoptOp<dialect, "stack_save", [MemoryEffects<[MemRead, MemWrite]>]> {
    let summary = "The top of this instance's stack, for `stack_restore`";
    let example = [{%top = $op : !$d.ptr<generic>}];
    let results = (outs ptr:$result);
    let assemblyFormat = "attr-dict `:` qualified(type($result))";
  }

  def StackRestoreOp : KoptOp<dialect, "stack_restore", [MemoryEffects<[MemRead, MemWrite]>]> {
    let summary = "Frees what `dynamic_alloca` has reserved since a `stack_save`";
    let example = [{$op %top : !$d.ptr<generic>}];
    let arguments = (ins ptr:$top);
    let assemblyFormat = "$top attr-dict `:` qualified(type($top))";
  }
}

#endif
