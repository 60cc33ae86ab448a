//! `convert_TYPE[_sat][_ROUNDING]`.

use kopt_dialects::{Kind, Ty, Value};

use super::Call;
use crate::numbers::{integers::limits, reals, rounding::Rounding};

/// A built-in's name without a suffix such as `_rtz`, and the rounding that this asks for.
pub(super) fn split_rounding(name: &str) -> (&str, Option<Rounding>) {
    let modes =
        [("_rte", Rounding::Nearest), ("_rtz", Rounding::Zero), ("_rtp", Rounding::Up), ("_rtn", Rounding::Down)];
    modes.into_iter().find_map(|(suffix, mode)| Some((name.strip_suffix(suffix)?, Some(mode)))).unwrap_or((name, None))
}

pub(super) fn function<'a>(call: &Call<'a>, ty: Ty) -> Option<Value<'a>> {
    let (Some(target), &[x]) = (call.name.strip_prefix("convert_"), &call.arguments[..]) else { return None };
    let (builder, (target, rounding)) = (call.builder, split_rounding(target));
    if ty.scalar.is_float() {
        let rounding = rounding.unwrap_or(Rounding::Nearest);
        return Some(match x.scalar().is_float() {
            true => rounding.resize(builder, x, ty.scalar),
            false => rounding.to_float(builder, x, !call.unsigned, ty),
        });
    }

    let (signed, saturates) = (!target.starts_with('u'), target.ends_with("_sat"));
    if x.scalar().is_int() {
        let (least, most) = limits(ty.scalar.bits(), signed);
        let (own_least, own_most) = limits(x.scalar().bits(), !call.unsigned);
        let mut x = x;
        if saturates && own_least < least {
            x = builder.with_constant(Kind::MaxSI, x, least as i64);
        }
        if saturates && own_most > most {
            x = builder.with_constant(call.by_sign(Kind::MinSI, Kind::MinUI), x, most as i64);
        }
        return Some(builder.resize(x, ty.scalar, !call.unsigned));
    }

    let whole = rounding.filter(|&mode| mode != Rounding::Zero).map_or(x, |mode| mode.to_whole(builder, x));
    // Without `_sat`, a float that is out of range must still give some value of the type.
    Some(reals::saturate(builder, whole, ty, signed, 0))
}
