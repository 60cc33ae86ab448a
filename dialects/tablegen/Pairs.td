// Two 16-bit floats in one 32-bit word, and the instructions that work on both.

#ifndef KOPT_PAIRS
#define KOPT_PAIRS

include "Common.td"

defvar Half = AnyTypeOf<[F16, BF16], "16-bit float">;

class HalfOfPair<Dialect dialect, string mnemonic, string meaning> : KoptOp<dialect, mnemonic, [Pure]> {
  let summary = meaning;
  let example = [{%x = $op %pair : f16}];
  let arguments = (ins I32:$pair);
  let results = (outs Half:$result);
  let assemblyFormat = "$pair attr-dict `:` type($result)";
}

class OnPairs<Dialect dialect, string mnemonic, string meaning> : KoptOp<dialect, mnemonic, [Pure, ViewedAs<"OnPairs">]> {
  let summary = meaning;
  let example = [{%y = $op fma %a, %x, %b : i32, i32, i32}];
  let arguments = (ins PairFunction:$function, Variadic<AnyTypeOf<[I32, F32]>>:$inputs);
  let results = (outs I32:$result);
  let assemblyFormat = "$function $inputs attr-dict `:` type($inputs)";
  let hasVerifier = 1;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyOnPairs(*this, getFunction()); }
  }];
}

multiclass PairOps<Dialect dialect> {
  def PackOp : KoptOp<dialect, "pack", [Pure, AllTypesMatch<["low", "high"]>]> {
    let summary = "The word that holds two 16-bit floats";
    let prose = [{ As in a vector, a half that is poison does not spoil the other. }];
    let example = [{%pair = $op %low, %high : f16}];
    let arguments = (ins Half:$low, Half:$high);
    let results = (outs I32:$result);
    let assemblyFormat = "$low `,` $high attr-dict `:` type($low)";
  }

  def LowHalfOp : HalfOfPair<dialect, "low_half", "The float in bits 0 to 15 of a word">;
  def HighHalfOp : HalfOfPair<dialect, "high_half", "The float in bits 16 to 31 of a word">;

  def F16x2Op : OnPairs<dialect, "f16x2", "An operation on both halves of pairs of `f16`"> {
    let prose = [{
      Each half of the result comes from the same half of the operands, with the bits of the scalar operation.

      | Function | Operands | Each half |
      | --- | --- | --- |
      | `neg`, `abs` | 1 | `arith.negf`, `math.absf` |
      | `add`, `sub`, `mul` | 2 | `arith.addf`, `subf`, `mulf` |
      | `min`, `max`, `minimum`, `maximum` | 2 | `arith.minnumf`, `maxnumf`, `minimumf`, `maximumf` |
      | `fma` | 3 | `math.fma` |
      | `round` | Two `f32`, the low half's first | `arith.truncf` |
      | `oeq`, `une`, `ogt`, `oge` | 2 | All ones where that `arith.cmpf` is true, and zero elsewhere |
      | `select` | 3 | The second's bits where the first has ones, and the third's elsewhere |
    }];
  }

  def Bf16x2Op : OnPairs<dialect, "bf16x2", "The same as `f16x2`, on pairs of `bf16`">;
}

#endif
