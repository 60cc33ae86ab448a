//! Calls to libdevice. Those that `spmd` has an operation for become that, and the others are linked.

use kopt_dialects::{Builder, Flags, Kind, Scalar, Value, Values};

use crate::numbers::reals;

/// The operation, its number of operands, and their type.
fn operation(symbol: &str) -> Option<(Kind, usize, Scalar)> {
    let name = symbol.strip_prefix("__nv_")?;
    let as_double = reals::function(name).map(|(kind, count)| (kind, count, Scalar::F64));
    as_double.or_else(|| reals::function(name.strip_suffix('f')?).map(|(kind, count)| (kind, count, Scalar::F32)))
}

pub(crate) fn must_link(symbol: &str) -> bool {
    symbol.starts_with("__nv_") && operation(symbol).is_none()
}

pub(crate) fn call<'a>(builder: Builder<'a>, symbol: &str, operands: &[Value<'a>], flags: Flags) -> Option<Values<'a>> {
    let (kind, count, scalar) = operation(symbol)?;
    let fits = operands.len() == count && operands.iter().all(|operand| operand.ty() == scalar.into());
    fits.then(|| [reals::apply(builder, kind, operands, flags)].into_iter().collect())
}
