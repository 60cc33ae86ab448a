//! Inline PTX and intrinsics that pass through.

use kopt_dialects::{Attr, Builder, Kind, NewOp, Op, Result, Type, Value, Values, llvm, ops};

use super::{calls, instructions::call};

/// Starts `llvm.inline_asm`.
pub(crate) fn assembly<'a>(builder: Builder<'a>, code: &[u8], constraints: &str, inputs: &[Value<'a>]) -> NewOp<'a> {
    (builder.named("llvm.inline_asm", inputs))
        .attr("asm_string", builder.string_attr(code))
        .attr("constraints", builder.string_attr(constraints))
}

/// The same bits or address, in another of LLVM's types.
pub(super) fn reinterpret<'a>(builder: Builder<'a>, value: Value<'a>, to: Type<'a>) -> Value<'a> {
    let name = if to.llvm_pointer().is_some() { "llvm.addrspacecast" } else { "llvm.bitcast" };
    if value.type_() == to { value } else { builder.named(name, &[value]).typed_value(to) }
}

pub(super) fn lower<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    operands: &[Value<'a>],
    types: &[Type<'a>],
) -> Result<Values<'a>> {
    let view = ops::AnyOpaque(op);
    let signature = view.signature().and_then(Attr::as_type);
    let result = signature.map_or_else(|| calls::packed_type(builder, types), |ty| ty.results().first().copied());
    let new = match view.constraints().map(String::from_utf8_lossy) {
        Some(constraints) => {
            check_constraints(op, &constraints)?;
            let clobber = op.may_write_anything().then_some("~{memory}");
            let all: Vec<_> = constraints.split_terminator(',').chain(clobber).collect();
            let new = assembly(builder, view.code(), &all.join(","), operands);
            new.marked("has_side_effects", op.kind() == Kind::SimtOpaque)
        }
        None => {
            let name = String::from_utf8_lossy(view.code());
            if !name.starts_with("llvm.nvvm.") || llvm::Intrinsic::named(&name).is_none() {
                return Err(op.error(format!("'{name}' is no NVVM intrinsic of LLVM 22")));
            }
            let wanted = signature.map_or_else(|| operands.iter().map(|it| it.type_()).collect(), Type::inputs);
            let inputs: Values<'a> =
                operands.iter().zip(wanted).map(|(&it, ty)| reinterpret(builder, it, ty)).collect();
            call(builder, "llvm.call_intrinsic", &inputs).attr("intrin", builder.string_attr(view.code()))
        }
    };
    let results = calls::unpack(builder, new.result_types(result.as_slice()).build().results());
    if results.len() != types.len() {
        return Err(op.error("this intrinsic's signature has another number of results"));
    }
    Ok(results.into_iter().zip(types).map(|(value, &ty)| reinterpret(builder, value, ty)).collect())
}

/// LLVM takes it on trust that they fit the operands.
fn check_constraints(op: Op<'_>, constraints: &str) -> Result<()> {
    let all: Vec<_> = constraints.split_terminator(',').collect();
    let (outputs, inputs) = all.split_at(all.partition_point(|it| it.starts_with('=')));
    let is_register = |text: &str| text.len() == 1 && "bchrlNfdq".contains(text);
    let is_input = |text: &&str| {
        is_register(text) || matches!(*text, "n" | "i") || text.parse().is_ok_and(|tied: usize| tied < outputs.len())
    };
    let are_known =
        outputs.iter().all(|it| is_register(it.trim_start_matches(['=', '&']))) && inputs.iter().all(is_input);
    if !are_known || (outputs.len(), inputs.len()) != (op.results().len(), op.operands().len()) {
        return Err(
            op.error(format!("the constraints '{constraints}' are not one register or number for each operand"))
        );
    }
    let is_variable = |(text, value): (&&str, Value<'_>)| matches!(*text, "n" | "i") && !is_foldable(value);
    match inputs.iter().zip(op.operands()).any(is_variable) {
        true => Err(op.error("an operand with the constraint 'n' must be a constant")),
        false => Ok(()),
    }
}

/// Whether it is a constant, or may become one when LLVM unrolls a loop.
fn is_foldable(value: Value<'_>) -> bool {
    let is_loop = |op: Op<'_>| matches!(op.kind(), Kind::For | Kind::While);
    value.constant().is_some()
        || value.block().and_then(|block| block.parent()).is_some_and(|it| it.ancestors().any(is_loop))
}
