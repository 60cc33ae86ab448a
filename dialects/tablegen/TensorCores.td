// The instructions of the tensor cores, and the copies that feed them.

#ifndef KOPT_TENSOR_CORES
#define KOPT_TENSOR_CORES

include "Common.td"

multiclass TensorCoreOps<Dialect dialect, Type ptr> {
  defvar Sum = AnyTypeOf<[F32, I32]>;

  def MmaOp : KoptOp<dialect, "mma", Convergent # [AllTypesMatch<["c0", "c1", "c2", "c3", "d0", "d1", "d2", "d3"]>]> {
    let summary = "`spmd.matmul`, on the registers of its fragments";
    let prose = [{
      Each word of a factor holds its next elements, the first in the lowest bits. From sm_80 on it is one `mma.sync`.
      sm_75 takes two for `f16` and four for integers, and has no others.
    }];
    let example = [{%d:4 = $op f16 [%a0, %a1, %a2, %a3] [%b0, %b1] [%c0, %c1, %c2, %c3] : f32}];
    let arguments = (ins Factors:$factors, I32:$a0, I32:$a1, I32:$a2, I32:$a3, I32:$b0, I32:$b1,
                         Sum:$c0, Sum:$c1, Sum:$c2, Sum:$c3);
    let results = (outs Sum:$d0, Sum:$d1, Sum:$d2, Sum:$d3);
    let assemblyFormat = "$factors ` ` `[` $a0 `,` $a1 `,` $a2 `,` $a3 `]` ` ` `[` $b0 `,` $b1 `]`"
                         # " ` ` `[` $c0 `,` $c1 `,` $c2 `,` $c3 `]` attr-dict `:` type($c0)";
    let hasVerifier = 1;
    let extraClassDefinition = [{
      ::llvm::LogicalResult $cppClass::verify() { return verifySum(*this, getFactors(), getC0().getType()); }
    }];
  }

  def LdmatrixOp : KoptOp<dialect, "ldmatrix", Convergent> {
    let summary = "Reads 1, 2 or 4 tiles of 8 rows of 16 bytes from shared memory; needs sm_75";
    let prose = [{
      All 32 lanes must be active. Lane `8t + r` gives the address of row `r` of tile `t`, a multiple of 16. Result `t`
      of lane `l` is word `l % 4` of that tile's row `l / 4`. With `transposed`, each tile is first transposed as 8 by 8
      elements of 16 bits.
    }];
    let example = [{%b:2 = $op %row transposed : !$d.ptr<shared> -> i32, i32}];
    let arguments = (ins ptr:$address, UnitAttr:$transposed);
    let results = (outs Variadic<I32>:$tiles);
    let assemblyFormat = "$address (`transposed` $transposed^)? attr-dict `:` qualified(type($address)) `->` type($tiles)";
    let hasVerifier = 1;
    let extraClassDefinition = [{
      ::llvm::LogicalResult $cppClass::verify() { return verifyLdmatrix(*this, getAddress().getType().getSpace()); }
    }];
  }

  def CopyAsyncOp : KoptOp<dialect, "copy_async", [MemoryEffects<[MemRead, MemWrite]>]> {
    let summary = "Starts a copy of 4, 8 or 16 bytes from global to shared memory";
    let prose = [{
      Both addresses are multiples of `size`. It reads only the first `available` bytes, which may be none, and the rest
      become zeros. The target is undefined until this instance has waited for the copy's group, and others see it after
      a barrier that follows. Before sm_80, `spmd-expand` makes it a load and a store.
    }];
    let example = [{$op %tile, %p, %available size 16 : !$d.ptr<shared>, !$d.ptr<global>}];
    let arguments = (ins ptr:$target, ptr:$source, I32:$available, PowerOfTwo:$size);
    let assemblyFormat = "$target `,` $source `,` $available `size` $size attr-dict"
                         # " `:` qualified(type($target)) `,` qualified(type($source))";
    let hasVerifier = 1;
    let extraClassDefinition = [{
      ::llvm::LogicalResult $cppClass::verify() {
        return verifyCopy(*this, getTarget().getType().getSpace(), getSource().getType().getSpace(), getSize());
      }
    }];
  }

  def CommitCopiesOp : KoptOp<dialect, "commit_copies", [MemoryEffects<[MemRead, MemWrite]>]> {
    let summary = "Makes a group of the copies that this instance has started since its last group";
    let example = [{$op}];
    let assemblyFormat = "attr-dict";
  }

  def WaitCopiesOp : KoptOp<dialect, "wait_copies", [MemoryEffects<[MemRead, MemWrite]>]> {
    let summary = "Waits for all of this instance's groups of copies but the latest `pending`";
    let example = [{$op pending 1}];
    let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<63>]>:$pending);
    let assemblyFormat = "`pending` $pending attr-dict";
  }
}

#endif
