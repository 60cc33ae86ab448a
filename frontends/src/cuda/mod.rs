//! What clang makes of CUDA device code: NVVM intrinsics, calls to libdevice, and the inline PTX in CUDA's headers.

mod assembly;
mod integers;
pub(crate) mod libdevice;
mod reals;
mod threads;
mod warp;

pub(crate) use assembly::translate as assembly;
use kopt_dialects::{Attr, Builder, Op, Ty, Value, Values};

/// The name after `llvm.nvvm.`, if `op` is such an intrinsic.
pub(crate) fn intrinsic_name<'a>(op: Op<'a>) -> Option<&'a str> {
    op.attr("intrin")
        .and_then(Attr::text)
        .map_or(op.name().strip_prefix("nvvm."), |name| name.strip_prefix("llvm.nvvm."))
}

/// Translates an NVVM intrinsic, if it is supported.
pub(crate) fn intrinsic<'a>(
    builder: Builder<'a>,
    name: &str,
    operands: &[Value<'a>],
    results: &[Ty],
) -> Option<Values<'a>> {
    let words: Vec<_> = name.split('.').collect();
    let of_warps = warp::translate(builder, &words, operands, results);
    of_warps.or_else(|| threads::translate(builder, &words, operands)).or_else(|| {
        let &[ty] = results else { return None };
        let value =
            integers::intrinsic(builder, &words, operands).or_else(|| reals::intrinsic(builder, &words, operands, ty));
        Some([value?].into_iter().collect())
    })
}
