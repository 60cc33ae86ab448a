// `spmd`'s matrices, which a whole gang holds together.

defvar FragmentVector = FixedVectorOfRankAndType<[1], [I8, I32, F16, BF16, F32]>;

def Spmd_MatmulOp : KoptOp<Spmd_Dialect, "matmul", Convergent # [AllTypesMatch<["sum", "result"]>]> {
  let summary = "`left * right + sum`, on matrices that are spread over the gang";
  let prose = [{
    All 32 lanes must be active. `left` is 16 by K, `right` is K by 8, and `sum` is 16 by 8. A lane's part of a matrix is
    its *fragment*.

    | Factors | K | `left` | `right` | `sum` | Tensor cores from |
    | --- | --- | --- | --- | --- | --- |
    | `f16` | 16 | `vector<8xf16>` | `vector<4xf16>` | `vector<4xf32>` | sm_75 |
    | `bf16` | 16 | `vector<8xbf16>` | `vector<4xbf16>` | `vector<4xf32>` | sm_80 |
    | `tf32` | 8 | `vector<4xf32>` | `vector<2xf32>` | `vector<4xf32>` | sm_80 |
    | `s8`, `u8`, `s8u8`, `u8s8` | 32 | `vector<16xi8>` | `vector<8xi8>` | `vector<4xi32>` | sm_75 |

    On older chips it becomes shuffles and `fma`s. With `g = lane / 4`, `t = lane % 4` and `n = K / 8`, element
    `n * w + e` of a factor, where `e < n`, and element `i` of `sum` are:

    | Matrix | Row | Column |
    | --- | --- | --- |
    | `left` | `g + 8 * (w % 2)` | `n * (t + 4 * (w / 2)) + e` |
    | `right` | `n * (t + 4 * w) + e` | `g` |
    | `sum` | `g + 8 * (i / 2)` | `2 * t + i % 2` |

    Integer sums wrap. Products of floats are exact, and are added in any order, with an error of up to one unit in the
    last place of `f32` for each. `tf32` ignores the low 13 bits of each factor.
  }];
  let example = [{%d = $op f16 %a, %b, %c : vector<8xf16>, vector<4xf16>, vector<4xf32>}];
  let arguments = (ins Factors:$factors, FragmentVector:$left, FragmentVector:$right, FragmentVector:$sum);
  let results = (outs FragmentVector:$result);
  let assemblyFormat = "$factors $left `,` $right `,` $sum attr-dict `:` type($left) `,` type($right) `,` type($sum)";
  let hasVerifier = 1;
}

class Spmd_MatrixAccess<string mnemonic> : KoptOp<Spmd_Dialect, mnemonic, Convergent # [ViewedAs<"MatrixAccess">]> {
  dag place = (ins Fragment:$fragment, Spmd_PtrType:$address, I32:$stride);
  dag details = (ins UnitAttr:$transposed, OptionalAttr<PowerOfTwo>:$align);
  string detailsFormat = " (`transposed` $transposed^)? (`align` $align^)? attr-dict `:` qualified(type($address)) ";
  let hasVerifier = 1;
}

def Spmd_MatrixLoadOp : Spmd_MatrixAccess<"matrix_load"> {
  let summary = "Reads this lane's fragment of a matrix of `spmd.matmul`";
  let prose = [{
    All 32 lanes must be active, with the same operands. The matrix's rows start `stride` elements apart, or with
    `transposed` its columns do. `align` promises that each starts at a multiple of that. A factor in shared memory
    with `align 16` takes one `ldmatrix` from sm_75 on, if it has 16-bit elements or K runs along its memory.
  }];
  let example = [{%a = $op left %tile, %stride align 16 : !spmd.ptr<shared> -> vector<8xf16>}];
  let arguments = !con(place, details);
  let results = (outs FragmentVector:$result);
  let assemblyFormat = "$fragment $address `,` $stride" # detailsFormat # "`->` type($result)";
}

def Spmd_MatrixStoreOp : Spmd_MatrixAccess<"matrix_store"> {
  let summary = "Writes what `spmd.matrix_load` would read";
  let example = [{$op sum %p, %stride, %d : !spmd.ptr<global>, vector<4xf32>}];
  let arguments = !con(place, (ins FragmentVector:$value), details);
  let assemblyFormat = "$fragment $address `,` $stride `,` $value" # detailsFormat # "`,` type($value)";
}
