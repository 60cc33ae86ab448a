//! The intrinsics that NVIDIA's libNVVM has and LLVM lacks. Each takes its mode as a constant.

use kopt_dialects::{Builder, Scalar, Value, Values};

use super::warp;

pub(crate) fn intrinsic<'a>(builder: Builder<'a>, name: &str, operands: &[Value<'a>]) -> Option<Values<'a>> {
    let mode = usize::try_from(operands.get(1)?.constant()?).ok()?;
    let (operands, both) = ([&operands[..1], &operands[2..]].concat(), [Scalar::I32.into(), Scalar::BOOL.into()]);
    match name.strip_prefix("llvm.nvvm.")? {
        "shfl.sync.i32" => warp::translate(
            builder,
            &["shfl", "sync", ["idx", "up", "down", "bfly"].get(mode)?, "i32"],
            &operands,
            &both,
        ),
        "vote.sync" => {
            let word = *["all", "any", "uni", "ballot"].get(mode)?;
            let outcome = warp::translate(builder, &["vote", word, "sync"], &operands, &[])?[0];
            let results = if word == "ballot" {
                [outcome, builder.zero(Scalar::BOOL)]
            } else {
                [builder.zero(Scalar::I32), outcome]
            };
            Some(results.into_iter().collect())
        }
        _ => None,
    }
}
