//! The `simt` operations that are one PTX instruction each.

use kopt_dialects::{
    Approximation, Axis, Builder, Chip, Combiner, Keyword, Kind, NewOp, Op, Result, Scalar, Scope, ShuffleMode, Space,
    Type, Value, Values, names, ops, target::Feature,
};

use super::opaque;

/// Starts `llvm.call` or `llvm.call_intrinsic`, with no operand bundles.
pub(crate) fn call<'a>(builder: Builder<'a>, name: &str, operands: &[Value<'a>]) -> NewOp<'a> {
    (builder.named(name, operands))
        .attr("operandSegmentSizes", builder.i32s_attr(&[operands.len() as i32, 0]))
        .attr("op_bundle_sizes", builder.i32s_attr(&[]))
}

/// Refuses `op` on a chip that lacks its instruction.
pub(crate) fn require(op: Op<'_>, chip: Chip, feature: Feature) -> Result<()> {
    match chip.has(feature) {
        true => Ok(()),
        false => Err(op.error(format!("this '{}' needs {}, but the chip is {chip}", op.name(), feature.first_chip()))),
    }
}

pub(super) fn intrinsic<'a>(builder: Builder<'a>, name: &str, operands: &[Value<'a>]) -> NewOp<'a> {
    call(builder, "llvm.call_intrinsic", operands).attr("intrin", builder.string_attr(&format!("llvm.nvvm.{name}")))
}

/// `simt.to_int`, for any target.
pub(crate) fn to_int<'a>(builder: Builder<'a>, op: Op<'a>, real: Value<'a>) -> Value<'a> {
    let name = if op.is_signed() { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
    call(builder, "llvm.call_intrinsic", &[real]).attr("intrin", builder.string_attr(name)).value(op.result().ty())
}

/// `simt.dynamic_alloca`, for any target.
pub(crate) fn dynamic_alloca<'a>(builder: Builder<'a>, op: Op<'a>, size: Value<'a>) -> NewOp<'a> {
    (builder.named("llvm.alloca", &[size]).number("alignment", ops::DynamicAlloca(op).align()))
        .attr("elem_type", builder.type_attr(builder.type_(Scalar::I8)))
}

/// Builds an instruction that gives a word and a predicate.
fn with_flag<'a>(builder: Builder<'a>, instruction: NewOp<'a>) -> Values<'a> {
    let both = instruction.typed_value(builder.parse_type("!llvm.struct<(i32, i1)>"));
    let field = |(position, ty)| {
        builder.named("llvm.extractvalue", &[both]).attr("position", builder.i64s_attr(&[position])).value(ty)
    };
    [(0, Scalar::I32), (1, Scalar::BOOL)].into_iter().map(field).collect()
}

pub(super) fn lower<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    operands: &[Value<'a>],
    types: &[Type<'a>],
    chip: Chip,
) -> Result<Values<'a>> {
    use Kind::*;
    let with_kind = |name, operands: &[Value<'a>], kind: String| {
        builder.named(name, operands).attr("kind", builder.parse_attr(&format!("#nvvm<{kind}>")))
    };
    let assembly = |text: &str, constraints| opaque::assembly(builder, text.as_bytes(), constraints, operands);
    let vote = |kind| with_kind("nvvm.vote.sync", operands, format!("vote_sync_kind {kind}"));
    let register = |name: &str| {
        let value = builder
            .named(&format!("nvvm.read.ptx.sreg.{name}.{}", op.keyword::<Axis>().word()), &[])
            .value(Scalar::I32);
        Ok([builder.resize(value, types[0].ty().scalar, false)].into_iter().collect())
    };
    let new = match op.kind() {
        SimtThreadId => return register("tid"),
        SimtBlockId => return register("ctaid"),
        SimtBlockDim => return register("ntid"),
        SimtGridDim => return register("nctaid"),
        SimtLaneId => builder.named("nvvm.read.ptx.sreg.laneid", &[]),
        SimtStackSave => builder.named("llvm.intr.stacksave", &[]),
        SimtStackRestore => builder.named("llvm.intr.stackrestore", operands),
        SimtDynamicAlloca => dynamic_alloca(builder, op, operands[0]),
        SimtFreeze => builder.named("llvm.freeze", operands),
        SimtLowerLanes => builder.named("nvvm.read.ptx.sreg.lanemask.lt", &[]),
        SimtClock => builder.named("nvvm.read.ptx.sreg.clock64", &[]),
        SimtPrefetch => {
            let text = match op.operand(0).scalar().space() {
                Some(Space::Shared | Space::Private) => return Ok(Values::new()),
                _ if operands[0].type_().llvm_pointer() == Some(0) => "prefetch.L1 [$0];",
                _ => "prefetch.global.L1 [$0];",
            };
            // LLVM's intrinsic asks for a later PTX version than the instruction does.
            assembly(text, "l").marked("has_side_effects", true)
        }
        SimtWarpMatch => with_kind("nvvm.match.sync", operands, "match_sync_kind any".to_owned()),
        SimtWarpMatchAll => {
            let both = with_kind("nvvm.match.sync", operands, "match_sync_kind all".to_owned());
            return Ok(with_flag(builder, both).into_iter().rev().take(types.len()).collect());
        }
        SimtFence => match op.keyword() {
            Scope::Gang | Scope::Block => intrinsic(builder, "membar.cta", &[]),
            Scope::Grid => intrinsic(builder, "membar.gl", &[]),
            Scope::System => intrinsic(builder, "membar.sys", &[]),
        },
        SimtBarrier if ops::SimtBarrier(op).aligned() => builder.named("nvvm.barrier0", &[]),
        SimtBarrier => intrinsic(builder, "barrier.cta.sync.all", &[builder.int(Scalar::I32, 0)]),
        SimtExit => intrinsic(builder, "exit", &[]),
        SimtWarpConvergedMask => intrinsic(builder, "activemask", &[]),
        SimtWarpSame => vote("uni"),
        SimtWarpSync => builder.named("nvvm.bar.warp.sync", operands),
        SimtWarpBallot => vote("ballot"),
        SimtWarpAny => vote("any"),
        SimtWarpAll => vote("all"),
        SimtWarpShuffle => {
            // The last operand is the lane at which the source is out of range.
            let (word, limit) = match op.keyword::<ShuffleMode>() {
                ShuffleMode::Xor => ("bfly", 31),
                ShuffleMode::Up => ("up", 0),
                mode => (mode.word(), 31),
            };
            let clamp = operands.get(3).copied().unwrap_or_else(|| builder.int(Scalar::I32, limit));
            let operands = [&operands[..3], &[clamp]].concat();
            let shuffle = with_kind("nvvm.shfl.sync", &operands, format!("shfl_kind {word}"));
            if types.len() == 2 {
                return Ok(with_flag(builder, shuffle.marked("return_value_and_is_valid", true)));
            }
            shuffle
        }
        SimtWarpRedux => {
            require(op, chip, Feature::REDUX)?;
            with_kind(
                "nvvm.redux.sync",
                &[operands[1], operands[0]],
                format!("redux_kind {}", op.keyword::<Combiner>().word()),
            )
        }
        SimtApprox if op.keyword::<Approximation>() == Approximation::Tanh => {
            require(op, chip, Feature::TANH)?;
            // LLVM has no intrinsic for it that needs no fast-math flag.
            assembly("tanh.approx.f32 $0, $1;", "=f,f")
        }
        SimtApprox => {
            let flush = names::in_simt(names::FLUSH_SUBNORMALS);
            let ftz = if op.ancestors().any(|ancestor| ancestor.attr(&flush).is_some()) { ".ftz" } else { "" };
            let name = match op.keyword::<Approximation>() {
                Approximation::Exp2 => format!("ex2.approx{ftz}.f32"),
                Approximation::Log2 => format!("lg2.approx{ftz}.f"),
                function => format!("{}.approx{ftz}.f", function.word()),
            };
            intrinsic(builder, &name, operands)
        }
        _ => return Err(op.unsupported()),
    };
    Ok(new.result_types(types).build().results())
}
