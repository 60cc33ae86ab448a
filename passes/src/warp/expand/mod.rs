//! `spmd-expand`: builds the library's operations from the core, so that the optimiser sees their parts.
//!
//! The cross-lane operations that are left are the votes `ballot`, `any`, `all` and `count_below`, the masks,
//! `shuffle`, `reduce`, the scans, and `all_equal` and `match` of scalars. With `gang-size=1`, none is left.

mod lanes;
mod layout;
mod matrices;
mod memory;
mod numbers;
mod single;
mod tasks;

use kopt_dialects::{
    Builder, Chip, Diagnostic, Function, Kind, Op, PassContext, Result, Scalar, Type, Value, Values, WARP_SIZE,
};

pub(crate) use self::{lanes::from_first_lane, matrices::Matrices};

pub(crate) fn run(module: Op<'_>, cx: &PassContext<'_>) -> Result<()> {
    let gang_size = cx.option("gang-size")?.unwrap_or(WARP_SIZE);
    if gang_size != 1 && gang_size != WARP_SIZE {
        return Err(Diagnostic::error("a gang has 1 lane or 32"));
    }
    tasks::inline_launches(module)?;
    for function in Function::all_spmd(module) {
        for op in function.0.walk() {
            if let Some(results) = expand(Builder::before(op), op, gang_size.into(), cx.chip()) {
                op.replace_with(&results);
            }
        }
        if gang_size == 1 {
            single::trivialize(function);
        }
    }
    Ok(())
}

fn expand<'a>(builder: Builder<'a>, op: Op<'a>, gang_size: i64, chip: Chip) -> Option<Values<'a>> {
    use Kind::*;
    Some(match op.kind() {
        MaskedLoad | MaskedStore | Gather | Scatter | PackedLoad | PackedStore => memory::expand(builder, op),
        AosToSoa | SoaToAos => layout::expand(builder, op, gang_size),
        AvgUp | AvgDown | AddSat | SubSat | Rcp => one(numbers::expand(builder, op)),
        Matmul | MatrixLoad | MatrixStore | Mma | Ldmatrix | CopyAsync | CommitCopies | WaitCopies => {
            Matrices { builder, chip: (gang_size > 1).then_some(chip) }.expand(op)?
        }
        Foreach => tasks::foreach(builder, op),
        ForeachYield => builder.op(Yield, &op.operands()).build().results(),
        TaskIndex | TaskCount => one(tasks::Task::of_grid(builder, gang_size).read(builder, op)),
        Sync => {
            gang_barrier(builder);
            Values::new()
        }
        Assert => when(builder, Some(not(builder, op.operand(0))), &[], |inside| {
            inside.op(Abort, &[]).attrs(op.attrs()).build().results()
        }),
        _ => one(lanes::expand(builder, op, gang_size)?),
    })
}

fn one(value: Value<'_>) -> Values<'_> {
    [value].into_iter().collect()
}

/// An operation with no operands and an `i32` result.
pub(crate) fn query(builder: Builder<'_>, kind: Kind) -> Value<'_> {
    builder.op(kind, &[]).value(Scalar::I32)
}

/// The number of active lanes.
pub(crate) fn active_count(builder: Builder<'_>) -> Value<'_> {
    builder.apply(Kind::CountOnes, &[query(builder, Kind::ActiveMask)])
}

/// The number of active lanes below this one.
pub(crate) fn rank(builder: Builder<'_>) -> Value<'_> {
    builder.op(Kind::CountBelow, &[builder.int(Scalar::BOOL, 1)]).value(Scalar::I32)
}

fn not<'a>(builder: Builder<'a>, condition: Value<'a>) -> Value<'a> {
    builder.with_constant(Kind::XOrI, condition, 1)
}

pub(crate) fn gang_barrier(builder: Builder<'_>) -> Op<'_> {
    builder.op(Kind::Barrier, &[]).keyword(kopt_dialects::Scope::Gang).build()
}

/// What `then` builds where the condition, if there is one, is true, and `otherwise` elsewhere.
pub(crate) fn when<'a>(
    builder: Builder<'a>,
    condition: Option<Value<'a>>,
    otherwise: &[Value<'a>],
    mut then: impl FnMut(Builder<'a>) -> Values<'a>,
) -> Values<'a> {
    let Some(condition) = condition else { return then(builder) };
    let types: Vec<Type<'a>> = otherwise.iter().map(|value| value.type_()).collect();
    let arm = |inside, taken| Ok(if taken { then(inside) } else { otherwise.into() });
    builder.branch(condition, &types, arm).expect("neither arm fails").results()
}
