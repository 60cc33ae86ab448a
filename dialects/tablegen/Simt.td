include "Common.td"
include "Members.td"
include "Opaque.td"
include "Pairs.td"
include "TensorCores.td"

def Simt_Dialect : KoptDialect<"simt"> {
  let summary = "One GPU thread: scalar, with explicit warp operations";
  let description = [{
    A kernel is a `func.func` with the attribute `simt.kernel`. Arithmetic is upstream `arith` and `math` on
    scalars, and control flow is `scf`. Floating point is settled: fusions and approximations are operations,
    and the verifier rejects fast-math flags, along with vectors, `index` and anything of `spmd`.
    A function that is called has the attribute `simt.device`.

    Each warp operation is one PTX instruction on 32 bits. Its first operand is the member mask: the lanes
    that execute it together. It waits until each member that has not finished is at an operation of the same kind
    with the same mask, in whichever branch or iteration.

    Functions and parameters take the attributes of `spmd`, with the prefix `simt`.
  }];
}

def Simt_PtrType : Pointer<Simt_Dialect>;

defvar Scalar = AnyTypeOf<[AnySignlessInteger, F16, BF16, F32, F64, Simt_PtrType], "number or pointer">;

defm Simt_ : CommonOps<Simt_Dialect, Simt_PtrType>;

def Simt_LoadOp : Access<Simt_Dialect, "load", 0> {
  let summary = "Reads one scalar, or several consecutive ones in one access";
  let prose = [{
    A wide access has one type, covers a power of two of at most 16 bytes, and is aligned to its size.
  }];
  let example = [{%x, %y = simt.load %p align 8 : !simt.ptr<global> -> f32, f32}];
  let arguments = !con((ins Simt_PtrType:$address), details);
  let results = (outs Variadic<Scalar>:$values);
  let assemblyFormat = "$address" # detailsFormat # "`->` type($values)";
}

def Simt_StoreOp : Access<Simt_Dialect, "store", 1> {
  let summary = "Writes one scalar, or several consecutive ones in one access";
  let example = [{$op %p, %x, %y align 8 : !simt.ptr<global>, f32, f32}];
  let arguments = !con((ins Simt_PtrType:$address, Variadic<Scalar>:$values), details);
  let assemblyFormat = "$address `,` $values" # detailsFormat # "`,` type($values)";
}

def Simt_ApproxOp : KoptOp<Simt_Dialect, "approx", [Pure]> {
  let summary = "One of the hardware's approximate `f32` instructions";
  let prose = [{ Its error is that of the PTX instruction with `.approx`. `div` has two operands. }];
  let example = [{%y = $op exp2 %x}];
  let arguments = (ins Approximation:$function, Variadic<F32>:$inputs);
  let results = (outs F32:$result);
  let assemblyFormat = "$function $inputs attr-dict";
  let hasVerifier = 1;
}

def Simt_BarrierOp : KoptOp<Simt_Dialect, "barrier", Convergent> {
  let summary = "Waits for the block's running threads";
  let prose = [{ `aligned` promises that all threads wait at this one, and that a warp's arrive together. }];
  let example = [{$op aligned}];
  let arguments = (ins UnitAttr:$aligned);
  let assemblyFormat = "(`aligned` $aligned^)? attr-dict";
}

def Simt_ExitOp : KoptOp<Simt_Dialect, "exit", Convergent> {
  let summary = "Ends this thread, so that no barrier or warp operation waits for it";
  let example = [{$op}];
  let assemblyFormat = "attr-dict";
}

defm Simt_ : OpaqueOps<Simt_Dialect, Simt_PtrType>;
defm Simt_ : PairOps<Simt_Dialect>;
defm Simt_ : TensorCoreOps<Simt_Dialect, Simt_PtrType>;
defm Simt_Warp : MemberOps<Simt_Dialect, "">;

def Simt_LowerLanesOp : KoptOp<Simt_Dialect, "lower_lanes", [Pure]> {
  let summary = "A bit for each lane number below this one's";
  let example = [{%below = $op}];
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}
