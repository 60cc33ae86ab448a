include "Common.td"

def Simt_Dialect : KoptDialect<"simt"> {
  let summary = "One GPU thread: scalar, with explicit warp operations";
  let description = [{
    A kernel is a `func.func` with the attribute `simt.kernel`. Arithmetic is upstream `arith` and `math` on
    scalars, and control flow is `scf`. Floating point is settled: fusions and approximations are operations,
    and the verifier rejects fast-math flags, along with vectors, `index`, calls and anything of `spmd`.

    Each warp operation is one PTX instruction on 32 bits. Its first operand is the member mask: the lanes
    that execute it together.

    Functions and parameters take the attributes of `spmd`, with the prefix `simt`.
  }];
}

def Simt_PtrType : Pointer<Simt_Dialect>;

defvar Scalar = AnyTypeOf<[AnySignlessInteger, F16, BF16, F32, F64, Simt_PtrType], "number or pointer">;

defm Simt_ : CommonOps<Simt_Dialect, Simt_PtrType>;

def Simt_LoadOp : Access<Simt_Dialect, "load", 0> {
  let summary = "Reads one scalar, or several consecutive ones in one access";
  let description = [{
    A wide access has one type, covers a power of two of at most 16 bytes, and is aligned to its size.

    ```mlir
    %x, %y = simt.load %p align 8 : !simt.ptr<global> -> f32, f32
    ```
  }];
  let arguments = !con((ins Simt_PtrType:$address), details);
  let results = (outs Variadic<Scalar>:$values);
  let assemblyFormat = "$address" # detailsFormat # "`->` type($values)";
}

def Simt_StoreOp : Access<Simt_Dialect, "store", 1> {
  let summary = "Writes one scalar, or several consecutive ones in one access";
  let arguments = !con((ins Simt_PtrType:$address, Variadic<Scalar>:$values), details);
  let assemblyFormat = "$address `,` $values" # detailsFormat # "`,` type($values)";
}

def Simt_ApproxOp : Op<Simt_Dialect, "approx", [Pure]> {
  let summary = "One of the hardware's approximate `f32` instructions";
  let description = [{ Its error is that of the PTX instruction with `.approx`. `div` has two operands. }];
  let arguments = (ins Approximation:$function, Variadic<F32>:$inputs);
  let results = (outs F32:$result);
  let assemblyFormat = "$function $inputs attr-dict";
  let hasVerifier = 1;
}

def Simt_BarrierOp : Op<Simt_Dialect, "barrier", Convergent> {
  let summary = "Waits for the block's running threads";
  let description = [{ `aligned` promises that a warp's threads arrive together. }];
  let arguments = (ins UnitAttr:$aligned);
  let assemblyFormat = "(`aligned` $aligned^)? attr-dict";
}

def Simt_WarpSyncOp : Op<Simt_Dialect, "warp_sync", Convergent> {
  let summary = "Waits for the members, and makes their stores visible to each other";
  let arguments = (ins I32:$mask);
  let assemblyFormat = "`[` $mask `]` attr-dict";
}

def Simt_ShuffleOp : Op<Simt_Dialect, "shuffle", Convergent> {
  let summary = "Another member's value, chosen as in `spmd.shuffle`";
  let description = [{ With `-> i1`, a second result says whether the source lay within 0 to 31. }];
  let arguments = (ins ShuffleMode:$mode, I32:$mask, I32:$value, I32:$selector);
  let results = (outs I32:$result, Optional<I1>:$in_range);
  let assemblyFormat = "$mode `[` $mask `]` $value `,` $selector attr-dict (`->` type($in_range)^)?";
}

class Simt_Vote<string mnemonic, Type outcome, string meaning> : Op<Simt_Dialect, mnemonic, Convergent> {
  let summary = meaning;
  let arguments = (ins I32:$mask, I1:$condition);
  let results = (outs outcome:$result);
  let assemblyFormat = "`[` $mask `]` $condition attr-dict";
}

def Simt_BallotOp : Simt_Vote<"ballot", I32, "A bit for each member whose condition is true">;
def Simt_AnyOp : Simt_Vote<"any", I1, "Whether the condition is true in some member">;
def Simt_AllOp : Simt_Vote<"all", I1, "Whether the condition is true in every member">;

def Simt_ReduxOp : Op<Simt_Dialect, "redux", Convergent> {
  let summary = "Combines the members' integers; needs sm_80";
  let arguments = (ins Combiner:$combiner, I32:$mask, I32:$value);
  let results = (outs I32:$result);
  let assemblyFormat = "$combiner `[` $mask `]` $value attr-dict";
  let hasVerifier = 1;
}

class Simt_Match<string mnemonic, Type outcome, string meaning> : Op<Simt_Dialect, mnemonic, Convergent> {
  let summary = meaning;
  let arguments = (ins I32:$mask, AnyTypeOf<[I32, I64]>:$value);
  let results = (outs outcome:$result);
  let assemblyFormat = "`[` $mask `]` $value attr-dict `:` type($value)";
}

def Simt_MatchOp : Simt_Match<"match", I32, "A bit for each member whose value is this one's">;
def Simt_MatchAllOp : Simt_Match<"match_all", I1, "Whether all the members have one value">;

def Simt_LowerLanesOp : Op<Simt_Dialect, "lower_lanes", [Pure]> {
  let summary = "A bit for each lane number below this one's";
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}
