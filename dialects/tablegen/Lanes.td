// `spmd`'s votes, moves, reductions and scans.

class Spmd_Vote<string mnemonic, Type outcome, string meaning, list<Trait> traits = []>
    : KoptOp<Spmd_Dialect, mnemonic, CrossLane # traits> {
  let summary = meaning;
  let example = [{%outcome = $op %is_inside}];
  let arguments = (ins I1:$condition);
  let results = (outs outcome:$result);
  let assemblyFormat = "$condition attr-dict";
}

def Spmd_BallotOp : Spmd_Vote<"ballot", I32, "A bit for each active lane whose condition is true">;
def Spmd_AnyOp : Spmd_Vote<"any", I1, "Whether the condition is true in some active lane">;
def Spmd_AllOp : Spmd_Vote<"all", I1, "Whether the condition is true in every active lane">;
def Spmd_NoneOp : Spmd_Vote<"none", I1, "Whether the condition is true in no active lane", [Named<"NoLane">]>;
def Spmd_CountBelowOp : Spmd_Vote<"count_below", I32, "The number of active lanes below this one whose condition is true">;

def Spmd_ActiveMaskOp : Spmd_Query<"active_mask", CrossLane, "A bit for each active lane">;
def Spmd_LanesBelowOp : Spmd_Query<"lanes_below", CrossLane, "A bit for each active lane below this one">;

class Spmd_Move<string mnemonic, string meaning, list<string> alike = [], list<Trait> traits = CrossLane>
    : KoptOp<Spmd_Dialect, mnemonic, traits # [AllTypesMatch<["value"] # alike # ["result"]>]> {
  let summary = meaning;
  let example = [{%other = $op %x, %selector : f32}];
  let arguments = (ins AnyValue:$value, I32:$selector);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$value `,` $selector attr-dict `:` type($value)";
}

def Spmd_ShuffleOp : Spmd_Move<"shuffle", "Another lane's value"> {
  let prose = [{
    With `n` the selector modulo the gang size, the source lane is `n` (`idx`), `lane ^ n` (`xor`),
    `lane - n` (`up`) or `lane + n` (`down`). A lane whose source lies outside the gang size keeps its own value.

    In every move, a source that is inactive or absent gives an unspecified value, and never a hang.
  }];
  let example = [{%neighbour = spmd.shuffle xor %x, %one : f64}];
  let arguments = (ins ShuffleMode:$mode, AnyValue:$value, I32:$selector);
  let assemblyFormat = "$mode $value `,` $selector attr-dict `:` type($value)";
}

def Spmd_Shuffle2Op : Spmd_Move<"shuffle2", "A lane's value from one of two sources", ["second"]> {
  let prose = [{
    With `n` the selector modulo twice the gang size, it is lane `n` of `value` followed by `second`.
  }];
  let example = [{%other = $op %low, %high, %selector : f32}];
  let arguments = (ins AnyValue:$value, AnyValue:$second, I32:$selector);
  let assemblyFormat = "$value `,` $second `,` $selector attr-dict `:` type($value)";
}

def Spmd_RotateOp : Spmd_Move<"rotate", "The value of lane `lane + selector`, modulo the gang size">;
def Spmd_ShiftOp : Spmd_Move<"shift", "The value of lane `lane + selector`, or zero if that is outside the gang size">;
def Spmd_ExtractOp : Spmd_Move<"extract", "The value of lane `selector`, modulo the gang size", [],
                               CrossLane # [Named<"LaneExtract">]>;

def Spmd_BroadcastOp : Spmd_Move<"broadcast", "One lane's value, in every lane", [],
                                 CrossLane # [Named<"LaneBroadcast">]> {
  let prose = [{ With a selector it is `spmd.extract`. Without, the source is the first active lane. }];
  let example = [{%first = $op %x : f32}];
  let arguments = (ins AnyValue:$value, Optional<I32>:$selector);
  let assemblyFormat = "$value (`,` $selector^)? attr-dict `:` type($value)";
}

def Spmd_InsertOp : Spmd_Move<"insert", "`element` in lane `selector`, modulo the gang size, and `value` elsewhere",
                              ["element"], [Pure, ReadsGangLayout, Named<"LaneInsert">]> {
  let example = [{%changed = $op %x, %lane, %element : f32}];
  let arguments = (ins AnyValue:$value, I32:$selector, AnyValue:$element);
  let assemblyFormat = "$value `,` $selector `,` $element attr-dict `:` type($value)";
}

class Spmd_Combining<string mnemonic, string meaning>
    : KoptOp<Spmd_Dialect, mnemonic, CrossLane # [AllTypesMatch<["value", "result"]>]> {
  let summary = meaning;
  let results = (outs NumberOrVector:$result);
  let hasVerifier = 1;
}

def Spmd_ReduceOp : Spmd_Combining<"reduce", "Combines the active lanes' values, and gives each lane the result"> {
  let prose = [{
    The order is a balanced tree over lane numbers: lanes 2k and 2k + 1 first, then neighbouring pairs,
    and so on. An inactive lane drops out of the tree. Floats take `add`, `mul`, `min` and `max`, which skip
    NaN, and `minimum` and `maximum`, which return it. Vectors are reduced element by element.

    With `cluster N`, each run of N lanes is reduced apart. With `stride S` too, a cluster's lanes lie S apart.
  }];
  let example = [{%sum = spmd.reduce add %x : f32
    %most = spmd.reduce umax %y cluster 4 : i16}];
  let arguments = (ins Combiner:$combiner, NumberOrVector:$value, OptionalAttr<PowerOfTwo>:$cluster,
                       OptionalAttr<PowerOfTwo>:$stride);
  let assemblyFormat = "$combiner $value (`cluster` $cluster^)? (`stride` $stride^)? attr-dict `:` type($value)";
}

class Spmd_Scan<string mnemonic, string meaning> : Spmd_Combining<mnemonic, meaning> {
  let arguments = (ins Combiner:$combiner, NumberOrVector:$value);
  let assemblyFormat = "$combiner $value attr-dict `:` type($value)";
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyReduction(*this, getCombiner()); }
  }];
}

def Spmd_InclusiveScanOp : Spmd_Scan<"inclusive_scan", "Combines the values of the active lanes up to this one"> {
  let prose = [{
    It takes the combiners of `spmd.reduce`. The order is five rounds, for d = 1, 2, 4, 8 and 16. In each, a lane
    combines its total with that of the d-th active lane below it, if there is one.
  }];
  let example = [{%end = $op add %length : i32}];
}

def Spmd_ExclusiveScanOp : Spmd_Scan<"exclusive_scan", "Combines the values of the active lanes below this one"> {
  let prose = [{
    It is the inclusive scan of the nearest active lane below. The first active lane gets the identity: 0, 1, all
    ones, or the type's greatest or least value, which for floats is an infinity.
  }];
  let example = [{%start = spmd.exclusive_scan add %length : i32}];
}

class Spmd_Comparing<string mnemonic, Type outcome, string meaning> : KoptOp<Spmd_Dialect, mnemonic, CrossLane> {
  let summary = meaning;
  let example = [{%outcome = $op %key : i32}];
  let arguments = (ins AnyValue:$value);
  let results = (outs outcome:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Spmd_AllEqualOp : Spmd_Comparing<"all_equal", I1, "Whether the active lanes' values are all equal"> {
  let prose = [{ Floats compare as numbers: -0 equals 0, and any NaN makes it false. }];
}

def Spmd_MatchOp : Spmd_Comparing<"match", I32, "A bit for each active lane whose value has the bits of this one's">;
