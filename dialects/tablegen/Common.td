// Operations that mean the same in `spmd` and `simt`.

#ifndef KOPT_COMMON
#define KOPT_COMMON

include "Enums.td"
include "Traits.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class KoptDialect<string dialectName> : Dialect {
  let name = dialectName;
  let cppNamespace = "::kopt::" # dialectName;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
}

// In `example`, which every operation must have, `$op` stands for its full name and `$d` for its dialect's.
class KoptOp<Dialect dialect, string mnemonic, list<Trait> traits = []> : Op<dialect, mnemonic, traits> {
  string prose = "";
  string example = ?;
  let description = !subst("\n ", "\n", !subst("\n    ", "\n", !subst("\n      ", "\n", "\n" # prose)))
                    # "\n\n```mlir\n"
                    # !subst("$d", dialect.name, !subst("$op", "$d." # mnemonic, !subst("\n    ", "\n", example)))
                    # "\n```";
}

class Pointer<Dialect dialect> : TypeDef<dialect, "Ptr"> {
  let mnemonic = "ptr";
  let summary = "pointer";
  let description = [{
    An opaque 64-bit address in `global`, `shared`, `constant` or `private` memory. A `generic` pointer
    may point into any of them. Nothing writes `constant` memory while a kernel runs.
  }];
  let parameters = (ins EnumParameter<Space>:$space);
  let assemblyFormat = "`<` $space `>`";
}

def Bytes : ConfinedAttr<I64Attr, [IntNonNegative]>;
def PowerOfTwo : ConfinedAttr<I64Attr, [IntPositivePowerOf2, IntMaxValue<1073741824>]>;

// Pure operations could be hoisted or merged across a change of the active lanes, so these are not.
defvar Convergent = [MemoryEffects<[MemRead, MemWrite]>, IsConvergent];
defvar CrossLane = Convergent # [JoinsActiveLanes];

class Id<Dialect dialect, string mnemonic, string meaning> : KoptOp<dialect, mnemonic, [Pure, IsLaunchId, ViewedAs<"LaunchId">]> {
  let summary = meaning;
  let example = [{%x = $op x : i32}];
  let arguments = (ins Axis:$axis);
  let results = (outs AnyTypeOf<[I32, I64, Index]>:$result);
  let assemblyFormat = "$axis attr-dict `:` type($result)";
}

multiclass CommonOps<Dialect dialect, Type ptr> {
  defvar word = AnyTypeOf<[I8, I16, I32, I64, F16, BF16, F32, F64, ptr], "number or pointer">;

  def ThreadIdOp : Id<dialect, "thread_id", "This instance's position in its block">;
  def BlockIdOp : Id<dialect, "block_id", "This block's position in the grid">;
  def BlockDimOp : Id<dialect, "block_dim", "The number of instances in a block">;
  def GridDimOp : Id<dialect, "grid_dim", "The number of blocks in the grid">;

  def LaneIdOp : KoptOp<dialect, "lane_id", [Pure, ReadsGangLayout]> {
    let summary = "This instance's position in its gang";
    let prose = [{ Gangs are runs of a block's instances, counted along x, then y, then z. }];
    let example = [{%lane = $op}];
    let results = (outs I32:$result);
    let assemblyFormat = "attr-dict";
  }

  def PtrAddOp : KoptOp<dialect, "ptradd", [Pure, AllTypesMatch<["base", "result"]>]> {
    let summary = "Moves a pointer by a number of bytes";
    let prose = [{ The sum wraps. The result may only be used to access the object that `base` points into. }];
    let example = [{%next = $op %p, %bytes : !$d.ptr<global>}];
    let arguments = (ins ptr:$base, I64:$offset);
    let results = (outs ptr:$result);
    let assemblyFormat = "$base `,` $offset attr-dict `:` qualified(type($base))";
  }

  def CastOp : KoptOp<dialect, "cast", [Pure]> {
    let summary = "Converts a pointer to or from the generic address space";
    let example = [{%generic = $op %p : !$d.ptr<global> to !$d.ptr<generic>}];
    let arguments = (ins ptr:$source);
    let results = (outs ptr:$result);
    let assemblyFormat = "$source attr-dict `:` qualified(type($source)) `to` qualified(type($result))";
    let hasVerifier = 1;
    let extraClassDefinition = [{
      ::llvm::LogicalResult $cppClass::verify() {
        return verifyCast(*this, getSource().getType().getSpace(), getType().getSpace());
      }
    }];
  }

  def PtrToIntOp : KoptOp<dialect, "ptr_to_int", [Pure]> {
    let summary = "A pointer's address within its space";
    let example = [{%address = $op %p : !$d.ptr<global>}];
    let arguments = (ins ptr:$source);
    let results = (outs I64:$result);
    let assemblyFormat = "$source attr-dict `:` qualified(type($source))";
  }

  def IntToPtrOp : KoptOp<dialect, "int_to_ptr", [Pure]> {
    let summary = "The pointer with a given address";
    let example = [{%p = $op %address : !$d.ptr<global>}];
    let arguments = (ins I64:$source);
    let results = (outs ptr:$result);
    let assemblyFormat = "$source attr-dict `:` qualified(type($result))";
  }

  def AllocaOp : KoptOp<dialect, "alloca", [ViewedAs<"Storage">]> {
    let summary = "Reserves private memory until the function returns";
    let prose = [{ Its contents start undefined. In a loop, each iteration may get the same bytes. }];
    let example = [{%array = $op 64 align 16 : !$d.ptr<private>}];
    let arguments = (ins Bytes:$size, PowerOfTwo:$align);
    let results = (outs Res<ptr, "", [MemAlloc<AutomaticAllocationScopeResource>]>:$result);
    let assemblyFormat = "$size `align` $align attr-dict `:` qualified(type($result))";
    let hasVerifier = 1;
    let extraClassDefinition = [{
      ::llvm::LogicalResult $cppClass::verify() { return verifyAlloca(*this, getType().getSpace()); }
    }];
  }

  def GlobalOp : KoptOp<dialect, "global", [Symbol, HasParent<"::mlir::ModuleOp">, ViewedAs<"Storage">]> {
    let summary = "A named object in global, shared or constant memory";
    let prose = [{
      Each block has its own copy of a `shared` object, which starts undefined. The others start with
      the bytes of `contents`, or with zeros. Each entry of `addresses` is an offset and another object, whose generic
      address is added to the eight bytes there.

      The host can find a `global` object by its name, and may write it between launches; a `constant` one only if it is
      `external`. A `constant` object with `bank` lies in the GPU's 64 KB of constant memory, and others in global memory.

      When modules are linked, an `internal` object stays its module's own, and a `declared` one is defined by another.
      The host shares a `managed` object in global memory.
    }];
    let example = "$op constant @taps size 16 align 4 external bank\n"
                  # "$op global @current size 8 align 8 {addresses = [[0, @taps]]}";
    let arguments = (ins SymbolNameAttr:$sym_name, Space:$space, Bytes:$size, PowerOfTwo:$align,
                         OptionalAttr<StrAttr>:$contents, UnitAttr:$external, UnitAttr:$bank,
                         OptionalAttr<ArrayAttr>:$addresses, UnitAttr:$internal, UnitAttr:$declared,
                         UnitAttr:$managed);
    let assemblyFormat = "$space $sym_name `size` $size `align` $align (`external` $external^)? (`bank` $bank^)?"
                         # " (`internal` $internal^)? (`declared` $declared^)? (`managed` $managed^)?"
                         # " (`=` $contents^)? attr-dict";
    let hasVerifier = 1;
    let extraClassDefinition = [{
      ::llvm::LogicalResult $cppClass::verify() { return verifyGlobal(*this); }
    }];
  }

  def AddressOfOp : KoptOp<dialect, "address_of", [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
    let summary = "A pointer to a named object";
    let example = [{%p = $op @tile : !$d.ptr<shared>}];
    let arguments = (ins FlatSymbolRefAttr:$object);
    let results = (outs ptr:$result);
    let assemblyFormat = "$object attr-dict `:` qualified(type($result))";
    let extraClassDefinition = [{
      ::llvm::LogicalResult $cppClass::verifySymbolUses(::mlir::SymbolTableCollection &symbols) {
        auto object = symbols.lookupNearestSymbolFrom<GlobalOp>(*this, getObjectAttr());
        if (!object || object.getSpace() != getType().getSpace())
          return emitOpError("does not name an object in its result's address space");
        return ::mlir::success();
      }
    }];
  }

  def AtomicOp : KoptOp<dialect, "atomic",
                        [AllTypesMatch<["value", "result"]>, MemoryEffects<[MemRead, MemWrite]>, ViewedAs<"AnyAtomic">]> {
    let summary = "Combines a value into memory, indivisibly, and returns what was there";
    let prose = [{
      It orders no other access; use a fence for that. Floats take `add`, `sub`, `swap`, and `min` and `max`,
      which skip NaN. Pointers take `swap`. On a GPU, one of 8 or 16 bits may rewrite the rest of its
      aligned 32-bit word with what that holds.

      It is indivisible for the grid, and with `system` for the host and other devices too. With `flushes`, an `f32`
      sum may take subnormals for zero, as CUDA's does.
    }];
    let example = [{%old = $op add %p, %x : !$d.ptr<global>, i32}];
    let arguments = (ins Combiner:$combiner, ptr:$address, word:$value, UnitAttr:$system, UnitAttr:$flushes);
    let results = (outs word:$result);
    let assemblyFormat = "$combiner $address `,` $value (`system` $system^)? (`flushes` $flushes^)? attr-dict"
                         # " `:` qualified(type($address)) `,` type($value)";
    let hasVerifier = 1;
    let extraClassDefinition = [{
      ::llvm::LogicalResult $cppClass::verify() {
        return verifyAtomic(*this, getAddress().getType().getSpace(), getCombiner());
      }
    }];
  }

  def AtomicCasOp : KoptOp<dialect, "atomic_cas",
                       [AllTypesMatch<["expected", "value", "result"]>, MemoryEffects<[MemRead, MemWrite]>,
                        ViewedAs<"AnyAtomic">]> {
    let summary = "Stores `value` if memory holds `expected`, indivisibly, and returns what was there";
    let prose = [{ It compares bits, of floats too. `system` is as in `atomic`. }];
    let example = [{%old = $op %p, %expected, %x : !$d.ptr<global>, i32}];
    let arguments = (ins ptr:$address, word:$expected, word:$value, UnitAttr:$system);
    let results = (outs word:$result);
    let assemblyFormat = "$address `,` $expected `,` $value (`system` $system^)? attr-dict"
                         # " `:` qualified(type($address)) `,` type($value)";
    let hasVerifier = 1;
    let extraClassDefinition = [{
      ::llvm::LogicalResult $cppClass::verify() {
        return verifyAtomic(*this, getAddress().getType().getSpace(), Combiner::k_swap);
      }
    }];
  }

  def FenceOp : KoptOp<dialect, "fence", [MemoryEffects<[MemRead, MemWrite]>]> {
    let summary = "Orders this instance's earlier accesses before its later ones, as seen within a scope";
    let prose = [{ The scope `system` takes in the host and other devices. }];
    let example = [{$op grid}];
    let arguments = (ins Scope:$scope);
    let assemblyFormat = "$scope attr-dict";
  }

  def ToIntOp : KoptOp<dialect, "to_int", [Pure]> {
    let summary = "A float without its fraction, or the nearest integer that the type has";
    let prose = [{
      NaN gives 0. Unlike `arith.fptosi` and `arith.fptoui`, it never makes poison.
    }];
    let example = [{%byte = $d.to_int unsigned %x : f32 to i8}];
    let arguments = (ins Sign:$sign, AnyTypeOf<[F32, F64]>:$value);
    let results = (outs AnyTypeOf<[I8, I16, I32, I64]>:$result);
    let assemblyFormat = "$sign $value attr-dict `:` type($value) `to` type($result)";
  }

  def FreezeOp : KoptOp<dialect, "freeze", [Pure, AllTypesMatch<["value", "result"]>]> {
    let summary = "Its operand, or some fixed value if the operand is poison";
    let example = [{%fixed = $op %x : i32}];
    let arguments = (ins AnyType:$value);
    let results = (outs AnyType:$result);
    let assemblyFormat = "$value attr-dict `:` type($value)";
  }

  def AbortOp : KoptOp<dialect, "abort", [MemoryEffects<[MemRead, MemWrite]>]> {
    let summary = "Ends the launch with an error";
    let example = [{$op "index out of range"}];
    let arguments = (ins OptionalAttr<StrAttr>:$message);
    let assemblyFormat = "($message^)? attr-dict";
  }

  def PrintOp : KoptOp<dialect, "print", [MemoryEffects<[MemRead, MemWrite]>]> {
    let summary = "Prints, in each active lane, as C's `printf` does";
    let prose = [{
      It takes at most 32 values. `d`, `i`, `u`, `o`, `x`, `X` and `c` take an integer, whose type gives the
      size, though `h` and `hh` narrow it. `f`, `e`, `g`, `a` and their capitals take a float. `p` takes a
      pointer, and `s` one to text in global or constant memory. A width or precision cannot be `*`.
    }];
    let example = [{$d.print "lane %d has %.2f\n", %lane, %x : i32, f32}];
    let arguments = (ins StrAttr:$format,
                         Variadic<AnyTypeOf<[AnySignlessInteger, Index, F16, BF16, F32, F64, ptr],
                                            "number or pointer">>:$values);
    let assemblyFormat = "$format (`,` $values^ `:` type($values))? attr-dict";
  }

  def ClockOp : KoptOp<dialect, "clock", [MemoryEffects<[MemRead, MemWrite]>]> {
    let summary = "A count of cycles that never falls";
    let example = [{%cycles = $op}];
    let results = (outs I64:$result);
    let assemblyFormat = "attr-dict";
  }

  def PrefetchOp : KoptOp<dialect, "prefetch", [MemoryEffects<[MemRead, MemWrite]>]> {
    let summary = "Hints that an address will be read soon; it never faults";
    let example = [{$op %p : !$d.ptr<global>}];
    let arguments = (ins ptr:$address);
    let assemblyFormat = "$address attr-dict `:` qualified(type($address))";
  }

  def DynamicSharedOp : KoptOp<dialect, "dynamic_shared", [Pure]> {
    let summary = "The start of the shared memory that the launch gives each block";
    let prose = [{ It is a multiple of 16, and of `align`. A kernel's `shared` pointer parameters are offsets from it. }];
    let example = [{%start = $op : !$d.ptr<shared>}];
    let arguments = (ins OptionalAttr<PowerOfTwo>:$align);
    let results = (outs ptr:$result);
    let assemblyFormat = "(`align` $align^)? attr-dict `:` qualified(type($result))";
    let hasVerifier = 1;
    let extraClassDefinition = [{
      ::llvm::LogicalResult $cppClass::verify() {
        return getType().getSpace() == Space::k_shared ? ::mlir::success() : emitOpError("must return a shared pointer");
      }
    }];
  }
}

// A volatile load counts as a write too, which keeps it from being merged or dropped.
class Access<Dialect dialect, string mnemonic, bit writes, list<Trait> traits = []>
    : KoptOp<dialect, mnemonic, traits # [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>, ViewedAs<"LoadOrStore">]> {
  dag details = (ins OptionalAttr<PowerOfTwo>:$align, UnitAttr:$is_volatile, UnitAttr:$is_read_only,
                     OptionalAttr<CachePolicy>:$cache);
  string detailsFormat = " (`align` $align^)? (`volatile` $is_volatile^)? (`read_only` $is_read_only^)?"
                         # " (`cache` $cache^)? attr-dict `:` qualified(type($address)) ";
  let hasVerifier = 1;
  let extraClassDefinition = [{
    void $cppClass::getEffects(Effects &effects) { addAccessEffects(effects, }] # writes # [{, getIsVolatile()); }
    ::llvm::LogicalResult $cppClass::verify() {
      if (getIsReadOnly() && (}] # writes # [{ || getIsVolatile()))
        return emitOpError("cannot be read_only");
      return verifyAccess(*this, getAddress().getType().getSpace(), }] # writes # [{, getAlign());
    }
  }];
}

#endif
