// `spmd`'s operations on memory and numbers that `spmd-expand` builds from simpler ones.

defvar Element = AnyTypeOf<[Scalar, Lanes], "number, vector or pointer">;
defvar Subscript = AnyTypeOf<[AnySignlessInteger, Index], "integer">;

class Spmd_Writing<string mnemonic, list<Trait> traits, string meaning> : KoptOp<Spmd_Dialect, mnemonic, traits> {
  let summary = meaning;
  let hasVerifier = 1;
  let extraClassDefinition = [{ ::llvm::LogicalResult $cppClass::verify() { return verifyWritable(*this); } }];
}

def Spmd_MaskedLoadOp : KoptOp<Spmd_Dialect, "masked_load",
                           [MemoryEffects<[MemRead]>, AllTypesMatch<["otherwise", "result"]>]> {
  let summary = "Reads where the condition is true; other lanes touch nothing";
  let example = [{%x = spmd.masked_load %p if %inside else %zero : !spmd.ptr<global> -> f32}];
  let arguments = (ins Spmd_PtrType:$address, I1:$condition, Element:$otherwise);
  let results = (outs Element:$result);
  let assemblyFormat = [{
    $address `if` $condition `else` $otherwise attr-dict `:` qualified(type($address)) `->` type($result)
  }];
}

def Spmd_MaskedStoreOp : Spmd_Writing<"masked_store", [MemoryEffects<[MemWrite]>],
                                      "Writes where the condition is true; other lanes touch nothing"> {
  let example = [{$op %p, %x if %inside : !spmd.ptr<global>, f32}];
  let arguments = (ins Spmd_PtrType:$address, Element:$value, I1:$condition);
  let assemblyFormat = "$address `,` $value `if` $condition attr-dict `:` qualified(type($address)) `,` type($value)";
}

def Spmd_GatherOp : KoptOp<Spmd_Dialect, "gather", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads the element of an array that each lane picks";
  let prose = [{
    The index is signed. A lane whose condition is false touches nothing, and gets zero.
  }];
  let example = [{%x = spmd.gather %array[%i] : !spmd.ptr<global>, i32 -> f32}];
  let arguments = (ins Spmd_PtrType:$address, Subscript:$index, Optional<I1>:$condition);
  let results = (outs Element:$result);
  let assemblyFormat = [{
    $address `[` $index `]` (`if` $condition^)? attr-dict `:` qualified(type($address)) `,` type($index)
    `->` type($result)
  }];
}

def Spmd_ScatterOp : Spmd_Writing<"scatter", [MemoryEffects<[MemWrite]>],
                                  "Writes the element of an array that each lane picks"> {
  let prose = [{
    Where lanes pick the same element, one of them wins.
  }];
  let example = [{spmd.scatter %array[%i], %x if %keep : !spmd.ptr<global>, i32, f32}];
  let arguments = (ins Spmd_PtrType:$address, Subscript:$index, Element:$value, Optional<I1>:$condition);
  let assemblyFormat = [{
    $address `[` $index `]` `,` $value (`if` $condition^)? attr-dict `:` qualified(type($address)) `,` type($index)
    `,` type($value)
  }];
}

def Spmd_PackedLoadOp : KoptOp<Spmd_Dialect, "packed_load", CrossLane> {
  let summary = "Reads consecutive elements into the active lanes, in lane order, and counts them";
  let prose = [{ A lane whose condition is false takes no element, and gets zero. }];
  let example = [{%x, %count = $op %queue if %is_idle : !spmd.ptr<global> -> f32}];
  let arguments = (ins Spmd_PtrType:$address, Optional<I1>:$condition);
  let results = (outs Element:$result, I32:$count);
  let assemblyFormat = "$address (`if` $condition^)? attr-dict `:` qualified(type($address)) `->` type($result)";
}

def Spmd_PackedStoreOp : Spmd_Writing<"packed_store", CrossLane,
                                      "Writes the active lanes' values to consecutive elements, and counts them"> {
  let example = [{%count = spmd.packed_store %out, %x if %keep : !spmd.ptr<global>, f32}];
  let arguments = (ins Spmd_PtrType:$address, Element:$value, Optional<I1>:$condition);
  let results = (outs I32:$count);
  let assemblyFormat = [{
    $address `,` $value (`if` $condition^)? attr-dict `:` qualified(type($address)) `,` type($value)
  }];
}

def Spmd_AosToSoaOp : KoptOp<Spmd_Dialect, "aos_to_soa", CrossLane # [ViewedAs<"Transpose">]> {
  let summary = "Reads an array of structs, giving lane n the fields of struct n";
  let prose = [{
    The address must be the same in all active lanes. A struct has 2, 3 or 4 fields of one type. Only the active
    lanes' structs are touched. A whole gang reads them in coalesced accesses.
  }];
  let example = [{%x, %y, %z = spmd.aos_to_soa %points : !spmd.ptr<global> -> f32, f32, f32}];
  let arguments = (ins Spmd_PtrType:$address, OptionalAttr<PowerOfTwo>:$align);
  let results = (outs Variadic<Scalar>:$fields);
  let assemblyFormat = "$address (`align` $align^)? attr-dict `:` qualified(type($address)) `->` type($fields)";
  let hasVerifier = 1;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyFields(*this, getResultTypes()); }
  }];
}

def Spmd_SoaToAosOp : Spmd_Writing<"soa_to_aos", CrossLane # [ViewedAs<"Transpose">],
                                   "Writes what `spmd.aos_to_soa` would read"> {
  let example = [{$op %points, %x, %y, %z : !spmd.ptr<global>, f32, f32, f32}];
  let arguments = (ins Spmd_PtrType:$address, Variadic<Scalar>:$fields, OptionalAttr<PowerOfTwo>:$align);
  let assemblyFormat = [{
    $address `,` $fields (`align` $align^)? attr-dict `:` qualified(type($address)) `,` type($fields)
  }];
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() {
      return ::mlir::failure(failed(verifyWritable(*this)) || failed(verifyFields(*this, getFields().getTypes())));
    }
  }];
}

defvar Integers = AnyTypeOf<[AnySignlessInteger, FixedVectorOfRankAndType<[1], [AnySignlessInteger]>],
                            "integer or vector">;

class Spmd_Integer<string mnemonic, string meaning> : KoptOp<Spmd_Dialect, mnemonic, [Pure, SameOperandsAndResultType]> {
  let summary = meaning;
  let example = [{%c = $op unsigned %a, %b : i8}];
  let arguments = (ins Sign:$sign, Integers:$a, Integers:$b);
  let results = (outs Integers:$result);
  let assemblyFormat = "$sign $a `,` $b attr-dict `:` type($result)";
}

def Spmd_AvgUpOp : Spmd_Integer<"avg_up", "`(a + b) / 2`, rounded up, without overflow">;
def Spmd_AvgDownOp : Spmd_Integer<"avg_down", "`(a + b) / 2`, rounded down, without overflow">;
def Spmd_AddSatOp : Spmd_Integer<"add_sat", "`a + b`, or the nearest value that the type has">;
def Spmd_SubSatOp : Spmd_Integer<"sub_sat", "`a - b`, or the nearest value that the type has">;

def Spmd_RcpOp : KoptOp<Spmd_Dialect, "rcp",
                    [Pure, SameOperandsAndResultType, DeclareOpInterfaceMethods<ArithFastMathInterface>]> {
  let summary = "`1 / x`, correctly rounded unless `afn` allows less";
  let example = [{%inverse = $op %x fastmath<afn> : f32}];
  let arguments = (ins FloatLike:$x,
                       DefaultValuedAttr<Arith_FastMathAttr, "::mlir::arith::FastMathFlags::none">:$fastmath);
  let results = (outs FloatLike:$result);
  let assemblyFormat = "$x (`fastmath` `` $fastmath^)? attr-dict `:` type($result)";
}

def Spmd_AssertOp : KoptOp<Spmd_Dialect, "assert", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Ends the launch with a message if the condition is false in an active lane";
  let example = [{$op %inside, "index out of range"}];
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
}
