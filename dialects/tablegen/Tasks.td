// `spmd`'s parallel loop, and its tasks.

defvar Counter = AnyTypeOf<[I32, I64, Index]>;

def Spmd_YieldOp : KoptOp<Spmd_Dialect, "yield", [Pure, Terminator, HasParent<"ForeachOp">, Named<"ForeachYield">]> {
  let summary = "Ends an iteration of `spmd.foreach`";
  let example = [{$op %next : f32}];
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ /* No values. */ }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Spmd_ForeachOp : KoptOp<Spmd_Dialect, "foreach", CrossLane # [AllTypesMatch<["lower", "upper"]>,
                                                             SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Shares a range out among the active lanes";
  let prose = [{
    Of n active lanes, the r-th takes `lower + r`, then every n-th index after that, below `upper`. So the range is
    covered under any mask, and lanes are inactive in a last iteration that has nothing for them. The bounds are
    signed and the same in all active lanes, and `upper - lower` must not overflow. Each lane carries its own
    `iter_args`, as in `scf.for`.
  }];
  let example = [{%part = spmd.foreach %i = %c0 to %n iter_args(%sum = %zero) -> (f32) : i32 {
      %x = spmd.gather %array[%i] : !spmd.ptr<global>, i32 -> f32
      %next = arith.addf %sum, %x : f32
      spmd.yield %next : f32
    } }];
  let arguments = (ins Counter:$lower, Counter:$upper, Variadic<AnyType>:$initial);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def Spmd_LaunchOp : KoptOp<Spmd_Dialect, "launch",
                       CrossLane # [AttrSizedOperandSegments, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a task once for each point in 1 to 3 dimensions";
  let prose = [{
    The active lanes run the tasks themselves, one after another with x counting fastest, since a GPU kernel cannot
    wait for a child grid. The tasks see those lanes' earlier stores.
  }];
  let example = [{spmd.launch @tile[%columns, %rows](%out, %width) : !spmd.ptr<global>, i32
    spmd.sync}];
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<I32>:$counts, Variadic<AnyType>:$arguments);
  let assemblyFormat = "$callee `[` $counts `]` `(` $arguments `)` attr-dict (`:` type($arguments)^)?";
}

def Spmd_SyncOp : KoptOp<Spmd_Dialect, "sync", CrossLane> {
  let summary = "Waits for the tasks that were launched, and makes their stores visible to the active lanes";
  let example = [{$op}];
  let assemblyFormat = "attr-dict";
}

class Spmd_TaskId<string mnemonic, string meaning> : KoptOp<Spmd_Dialect, mnemonic, [Pure, ReadsGangLayout]> {
  let summary = meaning;
  let example = [{%n = $op x : i32}];
  let arguments = (ins OptionalAttr<Axis>:$axis);
  let results = (outs Counter:$result);
  let assemblyFormat = "($axis^)? attr-dict `:` type($result)";
}

def Spmd_TaskIndexOp : Spmd_TaskId<"task_index", "This task's position in its launch"> {
  let prose = [{
    Without an axis it counts through all three, x fastest. Outside `spmd.launch`, each gang of the grid is a
    task: x is `block_id x * gang_count + gang_id`, and y and z are the block's. So a block of 128 holds four.
  }];
}

def Spmd_TaskCountOp : Spmd_TaskId<"task_count", "The number of tasks in this one's launch, along an axis or in all">;
