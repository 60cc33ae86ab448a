// The operations of upstream's dialects that are part of `spmd` and `simt`. Each gets a `Kind` and a view.

include "Traits.td"
include "mlir/Dialect/Arith/IR/ArithOps.td"
include "mlir/Dialect/Func/IR/FuncOps.td"
include "mlir/Dialect/Math/IR/MathOps.td"
include "mlir/Dialect/SCF/IR/SCFOps.td"
include "mlir/Dialect/UB/IR/UBOps.td"
include "mlir/Dialect/Vector/IR/VectorOps.td"

def Adopted {
  list<Op> ops = [
    FuncOp, CallOp, ReturnOp,
    IfOp, ForOp, WhileOp, IndexSwitchOp, YieldOp, ConditionOp,
    PoisonOp,
    Arith_ConstantOp, SelectOp, Arith_CmpIOp, Arith_CmpFOp, Arith_AddIOp, Arith_SubIOp, Arith_MulIOp, Arith_DivSIOp,
    Arith_DivUIOp, Arith_RemSIOp, Arith_RemUIOp, Arith_CeilDivSIOp, Arith_CeilDivUIOp, Arith_FloorDivSIOp,
    Arith_AddUIExtendedOp, Arith_MulSIExtendedOp, Arith_MulUIExtendedOp, Arith_AndIOp, Arith_OrIOp, Arith_XOrIOp,
    Arith_ShLIOp, Arith_ShRSIOp, Arith_ShRUIOp, Arith_MinSIOp, Arith_MaxSIOp, Arith_MinUIOp, Arith_MaxUIOp,
    Arith_AddFOp, Arith_SubFOp, Arith_MulFOp, Arith_DivFOp, Arith_RemFOp, Arith_NegFOp, Arith_MinNumFOp,
    Arith_MaxNumFOp, Arith_MinimumFOp, Arith_MaximumFOp, Arith_ExtSIOp, Arith_ExtUIOp, Arith_TruncIOp, Arith_ExtFOp,
    Arith_TruncFOp, Arith_BitcastOp, Arith_SIToFPOp, Arith_UIToFPOp, Arith_FPToSIOp, Arith_FPToUIOp,
    Arith_IndexCastOp, Arith_IndexCastUIOp,
    Math_FmaOp, Math_AbsFOp, Math_AbsIOp, Math_CopySignOp, Math_SqrtOp, Math_RsqrtOp, Math_ClampFOp, Math_FloorOp,
    Math_CeilOp, Math_RoundOp, Math_RoundEvenOp, Math_TruncOp, Math_CountLeadingZerosOp, Math_CountTrailingZerosOp,
    Math_CtPopOp, Math_IsFiniteOp, Math_IsInfOp, Math_IsNaNOp, Math_IsNormalOp, Math_SinOp, Math_CosOp, Math_SincosOp,
    Math_TanOp, Math_AsinOp, Math_AcosOp, Math_AtanOp, Math_Atan2Op, Math_SinhOp, Math_CoshOp, Math_TanhOp,
    Math_AsinhOp, Math_AcoshOp, Math_AtanhOp, Math_ExpOp, Math_Exp2Op, Math_ExpM1Op, Math_LogOp, Math_Log2Op,
    Math_Log10Op, Math_Log1pOp, Math_PowFOp, Math_FPowIOp, Math_CbrtOp, Math_ErfOp, Math_ErfcOp,
    Vector_ExtractOp, Vector_InsertOp, Vector_FromElementsOp, Vector_ToElementsOp, Vector_BroadcastOp,
    Vector_ShuffleOp, Vector_BitCastOp, Vector_ShapeCastOp, Vector_FMAOp, Vector_ReductionOp, Vector_StepOp,
    Vector_ExtractStridedSliceOp, Vector_InsertStridedSliceOp, Vector_InterleaveOp, Vector_DeinterleaveOp,
  ];
}

// Gives operations one of kopt's traits.
class Extend<Trait added, list<Op> subjects> {
  Trait trait = added;
  list<Op> ops = subjects;
}

def : Extend<CommutesFirstTwo, [Arith_AddIOp, Arith_MulIOp, Arith_AndIOp, Arith_OrIOp, Arith_XOrIOp, Arith_MinSIOp,
                                Arith_MaxSIOp, Arith_MinUIOp, Arith_MaxUIOp, Arith_AddFOp, Arith_MulFOp, Math_FmaOp]>;
// A callee may hold a barrier.
def : Extend<IsConvergent, [CallOp]>;
def : Extend<ViewedAs<"ExtractOrInsert">, [Vector_ExtractOp, Vector_InsertOp]>;

def : Extend<Named<"CountOnes">, [Math_CtPopOp]>;
def : Extend<Named<"IsNan">, [Math_IsNaNOp]>;
def : Extend<Named<"SinCos">, [Math_SincosOp]>;
def : Extend<Named<"PowI">, [Math_FPowIOp]>;
def : Extend<Named<"VectorShuffle">, [Vector_ShuffleOp]>;
def : Extend<Named<"VectorBitcast">, [Vector_BitCastOp]>;
def : Extend<Named<"VectorFma">, [Vector_FMAOp]>;
def : Extend<Named<"VectorReduction">, [Vector_ReductionOp]>;
def : Extend<Named<"ExtractSlice">, [Vector_ExtractStridedSliceOp]>;
def : Extend<Named<"InsertSlice">, [Vector_InsertStridedSliceOp]>;
