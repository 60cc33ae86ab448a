//! Kernels may hold `llvm` and `nvvm` operations, or be lowered to them whole. The LLVM importer translates those, once
//! they have the form that LLVM IR would have given them.

use kopt_dialects::{Attr, Builder, Flags, Kind, Op, Result, Translate, Value, Values};

use super::translation::Importer;
use crate::cuda;

/// Gives `op` that form.
pub(super) fn normalize(op: Op<'_>) {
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
            return;
        }
        _ => return,
    };
    op.set_attr("intrin", builder.string_attr(&format!("llvm.nvvm.{intrinsic}")));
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
