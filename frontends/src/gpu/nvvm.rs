//! Kernels may hold `llvm` and `nvvm` operations, or be lowered to them whole. The LLVM importer translates those, once
//! they have the form that LLVM IR would have given them.

use kopt_dialects::{Attr, Builder, Flags, Kind, Op, Result, Translate, Value, Values};

use super::{memory, translation::Importer};
use crate::cuda;

/// Gives `op` that form.
pub(super) fn normalize(op: Op<'_>) -> Result<()> {
    let builder = Builder::before(op);
    let kind = || op.attr("kind").map(Attr::word).unwrap_or_default();
    let intrinsic = match op.name() {
        "nvvm.shfl.sync" => format!("shfl.sync.{}.b32", kind()),
        "nvvm.redux.sync" => format!("redux.sync.{}", kind()),
        "nvvm.vote.sync" => format!("vote.{}.sync", kind()),
        "nvvm.match.sync" => format!("match.{}.sync", kind()),
        "nvvm.barrier" if op.operands().is_empty() => "barrier0".to_owned(),
        // Upstream's lowering leaves the value an `index`.
        "llvm.mlir.constant" => {
            let value = op.attr("value").filter(|value| value.to_string().ends_with(": index"));
            if let Some(bits) = value.and_then(Attr::bits).filter(|_| op.result().scalar().is_int()) {
                op.set_attr("value", builder.bits_attr(op.result().scalar(), bits));
            }
            return Ok(());
        }
        "llvm.mlir.global" => return flatten_variable(op).ok_or_else(|| op.error("unsupported initial value")),
        _ => return Ok(()),
    };
    op.set_attr("intrin", builder.string_attr(&format!("llvm.nvvm.{intrinsic}")));
    Ok(())
}

/// Makes a variable of numbers an array of bytes, with a string for its initial value.
fn flatten_variable(variable: Op<'_>) -> Option<()> {
    let (builder, value) = (Builder::before(variable), variable.attr("value"));
    let (mut element, mut count) = (variable.attr("global_type")?.as_type()?, 1u64);
    while let Some((inner, length)) = element.llvm_array() {
        (element, count) = (inner, count.checked_mul(length)?);
    }
    let is_blank = |op: Op<'_>| matches!(op.name(), "llvm.mlir.zero" | "llvm.mlir.undef" | "llvm.return");
    match value {
        None if variable.entry(0).is_some() => return variable.walk().into_iter().all(is_blank).then_some(()),
        // With no value, the importer takes it for dynamic shared memory, or for a declaration.
        None if count > 0 && variable.attr("linkage")?.word() != "external" => {
            variable.set_attr("value", builder.parse_attr("#llvm.undef"));
        }
        Some(value) if value.bytes().is_none() => {
            let size = Some(element.ty()).filter(|ty| ty.length.is_none())?.bytes().next_power_of_two();
            let bytes = memory::bytes_of(value, count, size)?;
            variable.set_attr(
                "global_type",
                builder.type_attr(builder.parse_type(&format!("!llvm.array<{} x i8>", bytes.len()))),
            );
            variable.set_attr("value", builder.string_attr(&bytes));
            variable.set_attr("alignment", builder.number_attr(variable.number("alignment").unwrap_or(size)));
        }
        _ => {}
    }
    Some(())
}

/// Replaces a call of one of libdevice's functions by its `math` operation, if it has one.
pub(super) fn replace_library_call<'a>(call: Op<'a>, is_declaration: impl Fn(&str) -> bool) {
    let callee =
        call.attr("callee").and_then(Attr::text).filter(|&name| call.kind() == Kind::Call && is_declaration(name));
    let types = |values: &Values<'a>| values.iter().copied().map(Value::ty).collect::<Vec<_>>();
    let results =
        callee.and_then(|name| cuda::libdevice::call(Builder::before(call), name, &call.operands(), Flags::empty()));
    results.filter(|results| types(results) == types(&call.results())).inspect(|results| call.replace_with(results));
}

impl<'a> Importer<'a> {
    /// Translates an `llvm` or `nvvm` operation among others.
    pub(super) fn low_level(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<()> {
        std::mem::swap(&mut self.mapping, &mut self.llvm.mapping);
        let outcome = self.llvm.translate(builder, op);
        std::mem::swap(&mut self.mapping, &mut self.llvm.mapping);
        outcome
    }
}
