// The hardware's warp instructions, which take a member mask. In `spmd` their names start with `warp_`.

defvar Member = Convergent # [TakesMemberMask];

class MemberVote<Dialect dialect, string mnemonic, Type outcome, string meaning> : KoptOp<dialect, mnemonic, Member> {
  let summary = meaning;
  let example = [{%outcome = $op [%mask] %is_inside}];
  let arguments = (ins I32:$mask, I1:$condition);
  let results = (outs outcome:$result);
  let assemblyFormat = "`[` $mask `]` $condition attr-dict";
}

multiclass MemberOps<Dialect dialect, string prefix> {
  def SyncOp : KoptOp<dialect, "warp_sync", Member> {
    let summary = "Waits for the members, and makes their stores visible to each other";
    let example = [{$op [%mask]}];
    let arguments = (ins I32:$mask);
    let assemblyFormat = "`[` $mask `]` attr-dict";
  }

  def ShuffleOp : KoptOp<dialect, prefix # "shuffle", Member> {
    let summary = "Another member's value, chosen as in `spmd.shuffle`";
    let prose = [{
      `clamp` is the operand `c` of PTX's `shfl.sync`. It holds the last source lane in bits 0 to 4, or for `up` the
      first, and in bits 8 to 12 those bits of a lane's number that name its segment. Without it the range is 0 to 31.
      A lane whose source is out of range keeps its own value. With `-> i1`, a second result says that it was in range.
    }];
    let example = [{%other = $op down [%mask] %x, %one}];
    let arguments = (ins ShuffleMode:$mode, I32:$mask, I32:$value, I32:$selector, Optional<I32>:$clamp);
    let results = (outs I32:$result, Optional<I1>:$in_range);
    let assemblyFormat = "$mode `[` $mask `]` $value `,` $selector (`clamp` $clamp^)? attr-dict"
                         # " (`->` type($in_range)^)?";
  }

  def BallotOp : MemberVote<dialect, prefix # "ballot", I32, "A bit for each member whose condition is true">;
  def AnyOp : MemberVote<dialect, prefix # "any", I1, "Whether the condition is true in some member">;
  def AllOp : MemberVote<dialect, prefix # "all", I1, "Whether the condition is true in every member">;
  def SameOp : MemberVote<dialect, prefix # "same", I1, "Whether the condition is the same in every member">;

  def ReduxOp : KoptOp<dialect, prefix # "redux", Member> {
    let summary = "Combines the members' integers; needs sm_80";
    let example = [{%sum = $op add [%mask] %x}];
    let arguments = (ins Combiner:$combiner, I32:$mask, I32:$value);
    let results = (outs I32:$result);
    let assemblyFormat = "$combiner `[` $mask `]` $value attr-dict";
    let hasVerifier = 1;
    let extraClassDefinition = [{
      ::llvm::LogicalResult $cppClass::verify() { return verifyRedux(*this, getCombiner()); }
    }];
  }

  def MatchOp : KoptOp<dialect, prefix # "match", Member> {
    let summary = "A bit for each member whose value is this one's";
    let example = [{%peers = $op [%mask] %key : i32}];
    let arguments = (ins I32:$mask, AnyTypeOf<[I32, I64]>:$value);
    let results = (outs I32:$result);
    let assemblyFormat = "`[` $mask `]` $value attr-dict `:` type($value)";
  }

  def MatchAllOp : KoptOp<dialect, prefix # "match_all", Member> {
    let summary = "Whether all the members have one value";
    let prose = [{ With `-> i32`, a second result has a bit for each member if they do, and is 0 if not. }];
    let example = [{%agree = $op [%mask] %key : i32}];
    let arguments = (ins I32:$mask, AnyTypeOf<[I32, I64]>:$value);
    let results = (outs I1:$result, Optional<I32>:$members);
    let assemblyFormat = "`[` $mask `]` $value attr-dict `:` type($value) (`->` type($members)^)?";
  }

  def ConvergedMaskOp : KoptOp<dialect, "converged_mask", Convergent> {
    let summary = "A bit for each lane that happens to run together with this one";
    let prose = [{ It is PTX's `activemask`, and waits for no lane. }];
    let example = [{%mask = $op}];
    let results = (outs I32:$result);
    let assemblyFormat = "attr-dict";
  }
}
