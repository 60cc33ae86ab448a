include "Common.td"
include "Members.td"
include "Opaque.td"
include "Pairs.td"
include "TensorCores.td"
include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/Dialect/Arith/IR/ArithOpsInterfaces.td"

def Spmd_Dialect : KoptDialect<"spmd"> {
  let summary = "One instance of an SPMD program, with vectors and an implicit mask";
  let description = [{
    A kernel is a `func.func` with the attribute `spmd.kernel`. It describes one instance. Instances form
    gangs of 32 (of 1 on the host), gangs form blocks, and blocks form a grid. Arithmetic is upstream `arith`,
    `math` and one-dimensional `vector`, with their flags. Control flow is `scf`; `cf` is rejected.

    The active lanes at a point are those that structured control flow brought there. Lanes that part at
    an `scf.if` or a loop meet again after it. An inactive lane has no effect and cannot fault. Lanes see
    each other's stores after a barrier, or through atomics and volatile accesses.

    The `warp_` operations are CUDA's, and ignore which lanes are active. Each takes a member mask, and waits until
    each member that has not finished is at an operation of the same kind with the same mask, in whichever branch or
    iteration.

    | Attribute | On | Meaning |
    | --- | --- | --- |
    | `spmd.kernel` | function | It can be launched. It returns nothing. |
    | `spmd.task` | function | `spmd.launch` can run it. It returns nothing. It may be a kernel too. |
    | `no_inline` | function | Its calls stay calls, unless it needs to know the active lanes. Recursion implies it. |
    | `spmd.external` | function | Other modules may call it by its symbol. With no body, another defines it. With the value `"weak"`, another may too. |
    | `spmd.block_size = array<i32: X, Y, Z>` | kernel | Every launch has this block. |
    | `spmd.max_block_size = N` | kernel | No launch has more than N instances in a block. |
    | `spmd.max_registers = N` | kernel | An instance gets at most N registers. |
    | `spmd.min_blocks = N` | kernel | N blocks must fit one multiprocessor together. |
    | `spmd.max_cluster_size = N` | kernel | No launch has more than N blocks in a cluster. It needs sm_90. |
    | `spmd.unroll = N` | loop | A hint to unroll it N times: 0 for fully, 1 for never. |
    | `spmd.flush_subnormals` | kernel | Subnormal `f32` inputs and results may become zero. |
    | `spmd.tf32` | kernel | The factors of an `f32` product that may be regrouped may lose their low 13 bits. |
    | `spmd.whole_gang` | cross-lane operation | All 32 lanes exist and are active here. |
    | `spmd.all_join` | cross-lane operation | Each lane that has not finished joins it, from whichever iteration. In a loop that holds one, other cross-lane operations see the lanes of `spmd.converged_mask`. |
    | `spmd.chip = "sm_90"` | module | The chip to compile for. |
    | `spmd.ptx_version = 87` | module | It needs PTX 8.7 or later. |
    | `spmd.grid_constant` | `spmd.by_value` parameter | Nothing writes it, so it may point at the launch's own bytes. |
    | `spmd.align = N` | pointer parameter | Its address is a multiple of N, a power of two. |
    | `spmd.noalias` | pointer parameter | What is written through it is accessed through no other parameter, and the reverse. |
    | `spmd.by_value = N` | `private` pointer parameter | The launch passes N bytes, and each instance has its own copy. |
    | `spmd.multiple_of = N` | integer parameter | It is a multiple of N. |
    | `spmd.name = "x"` | parameter | Its name in the source. |
    | `spmd.pointee = f32` | pointer parameter | The type that the source says it points to. No pass relies on it. |
    | `spmd.memref = memref<?xf32>` | pointer parameter | It starts this type's descriptor: two pointers, the offset, the sizes and the strides. |
    | `spmd.bare` | `spmd.memref` parameter | The pointer stands alone for the descriptor. |

    A `shared` pointer parameter of a kernel is passed as a 32-bit offset into dynamic shared memory.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def Spmd_PtrType : Pointer<Spmd_Dialect>;

defvar Number = AnyTypeOf<[AnySignlessInteger, Index, F16, BF16, F32, F64], "number">;
defvar Scalar = AnyTypeOf<[Number, Spmd_PtrType], "number or pointer">;
defvar Lanes = FixedVectorOfRankAndType<[1], [I8, I16, I32, I64, Index, F16, BF16, F32, F64]>;
defvar NumberOrVector = AnyTypeOf<[Number, FixedVectorOfRankAndType<[1], [Number]>], "number or vector">;

defvar AnyValue = AnyTypeOf<[NumberOrVector, Spmd_PtrType], "number, vector or pointer">;

defm Spmd_ : CommonOps<Spmd_Dialect, Spmd_PtrType>;

def Spmd_GlobalIdOp : Id<Spmd_Dialect, "global_id", "This instance's position in the grid"> {
  let prose = [{ `block_id * block_dim + thread_id`. An `i32` result holds the low 32 bits. }];
}

def Spmd_GlobalSizeOp : Id<Spmd_Dialect, "global_size", "The number of instances in the grid"> {
  let prose = [{ `grid_dim * block_dim`. An `i32` result holds the low 32 bits. }];
}

class Spmd_Query<string mnemonic, list<Trait> traits, string meaning> : KoptOp<Spmd_Dialect, mnemonic, traits> {
  let summary = meaning;
  let example = [{%n = $op}];
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def Spmd_GangSizeOp : Spmd_Query<"gang_size", [Pure], "The number of lanes in a whole gang"> {
  let prose = [{ 32 on a GPU, and 1 on the host. The last gang of a block may have fewer. }];
}

def Spmd_GangIdOp : Spmd_Query<"gang_id", [Pure, ReadsGangLayout], "This gang's position in its block">;
def Spmd_GangCountOp : Spmd_Query<"gang_count", [Pure, ReadsGangLayout],
                                  "The number of gangs in a block, a short one included">;

class Spmd_Load<string mnemonic, Type loaded> : Access<Spmd_Dialect, mnemonic, 0> {
  let arguments = !con((ins Spmd_PtrType:$address), details);
  let results = (outs loaded:$result);
  let assemblyFormat = "$address" # detailsFormat # "`->` qualified(type($result))";
}

class Spmd_Store<string mnemonic, Type stored> : Access<Spmd_Dialect, mnemonic, 1> {
  let arguments = !con((ins Spmd_PtrType:$address, stored:$value), details);
  let assemblyFormat = "$address `,` $value" # detailsFormat # "`,` qualified(type($value))";
}

def Spmd_LoadOp : Spmd_Load<"load", Scalar> {
  let summary = "Reads a scalar";
  let prose = [{
    Without `align`, the address is a multiple of the scalar's size. An `i1` takes a byte. `read_only`
    promises that nothing writes these bytes while the kernel runs. `cache` is a hint, and changes no value.
  }];
  let example = [{%x = spmd.load %p : !spmd.ptr<global> -> f32}];
}

def Spmd_StoreOp : Spmd_Store<"store", Scalar> {
  let summary = "Writes a scalar";
  let example = [{spmd.store %p, %x align 4 volatile : !spmd.ptr<shared>, f32}];
}

def Spmd_VLoadOp : Spmd_Load<"vload", Lanes> {
  let summary = "Reads consecutive elements";
  let prose = [{
    It touches exactly the vector's elements. Without `align`, only an element's alignment is promised.
  }];
  let example = [{%v = spmd.vload %p align 16 : !spmd.ptr<global> -> vector<4xf32>}];
}

def Spmd_VStoreOp : Spmd_Store<"vstore", Lanes> {
  let summary = "Writes consecutive elements";
  let example = [{$op %p, %v align 16 : !spmd.ptr<global>, vector<4xf32>}];
}

def Spmd_AssumeOp : KoptOp<Spmd_Dialect, "assume", [NoMemoryEffect, AllTypesMatch<["value", "result"]>]> {
  let summary = "Its operand, with the promise that it is a multiple of a power of two";
  let prose = [{
    The fact holds for the result alone, and the operation is never hoisted, so the fact stays inside
    the branch that tested it.
  }];
  let example = [{%aligned = spmd.assume %p multiple_of 16 : !spmd.ptr<global>}];
  let arguments = (ins AnyTypeOf<[AnySignlessInteger, Index, Spmd_PtrType]>:$value, PowerOfTwo:$multiple_of);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$value `multiple_of` $multiple_of attr-dict `:` type($value)";
}

def Spmd_MadOp : KoptOp<Spmd_Dialect, "mad",
                    [Pure, SameOperandsAndResultType, CommutesFirstTwo,
                     DeclareOpInterfaceMethods<ArithFastMathInterface>]> {
  let summary = "`a * b + c`, with the product rounded or not";
  let prose = [{ `math.fma` never rounds the product. Under `--fp=strict`, `mad` always does. }];
  let example = [{%y = $op %a, %x, %b : f32}];
  let arguments = (ins FloatLike:$a, FloatLike:$b, FloatLike:$c,
                       DefaultValuedAttr<Arith_FastMathAttr, "::mlir::arith::FastMathFlags::none">:$fastmath);
  let results = (outs FloatLike:$result);
  let assemblyFormat = "$a `,` $b `,` $c (`fastmath` `` $fastmath^)? attr-dict `:` type($result)";
}

def Spmd_BarrierOp : KoptOp<Spmd_Dialect, "barrier", CrossLane> {
  let summary = "Waits for the block, or the gang's active lanes, and makes their stores visible";
  let prose = [{
    Instances that have finished count as arrived. A block's other instances must all wait at this same barrier,
    unless it is `unaligned`: then they may wait at any that is.
  }];
  let example = [{$op block}];
  let arguments = (ins Scope:$scope, UnitAttr:$unaligned);
  let assemblyFormat = "$scope (`unaligned` $unaligned^)? attr-dict";
  let hasVerifier = 1;
}

defm Spmd_ : OpaqueOps<Spmd_Dialect, Spmd_PtrType>;
defm Spmd_ : PairOps<Spmd_Dialect>;
defm Spmd_ : TensorCoreOps<Spmd_Dialect, Spmd_PtrType>;
defm Spmd_Warp : MemberOps<Spmd_Dialect, "warp_">;

include "Lanes.td"
include "Library.td"
include "Matrices.td"
include "Tasks.td"
