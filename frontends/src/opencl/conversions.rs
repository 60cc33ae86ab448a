//! `convert_TYPE[_sat][_ROUNDING]`.

use kopt_dialects::{Kind, Ty, Value};

use super::Call;

pub(super) fn function<'a>(call: &Call<'a>, ty: Ty) -> Option<Value<'a>> {
    let (Some(target), &[x]) = (call.name.strip_prefix("convert_"), &call.arguments[..]) else { return None };
    let builder = call.builder;
    let rounding = target.split_once("_rt").map(|(_, direction)| direction);
    if ty.scalar.is_float() {
        let from = x.scalar();
        let kind = match from.is_float() {
            true if from.bits() <= ty.scalar.bits() => return Some(builder.convert(Kind::ExtF, x, ty)),
            true => Kind::TruncF,
            false => call.by_sign(Kind::SIToFP, Kind::UIToFP),
        };
        return matches!(rounding, None | Some("e")).then(|| builder.convert(kind, x, ty));
    }

    let (to_unsigned, saturates) = (target.starts_with('u'), target.contains("_sat"));
    let (least, most) = limits(ty.scalar.bits(), to_unsigned);
    if x.scalar().is_int() {
        let (own_least, own_most) = limits(x.scalar().bits(), call.unsigned);
        let mut x = x;
        if saturates && own_least < least {
            x = builder.with_constant(Kind::MaxSI, x, least as i64);
        }
        if saturates && own_most > most {
            x = builder.with_constant(call.by_sign(Kind::MinSI, Kind::MinUI), x, most as i64);
        }
        return Some(builder.resize(x, ty.scalar, !call.unsigned));
    }

    let whole = match rounding {
        Some("e") => builder.apply(Kind::RoundEven, &[x]),
        Some("p") => builder.apply(Kind::Ceil, &[x]),
        Some("n") => builder.apply(Kind::Floor, &[x]),
        _ => x,
    };
    let converted = builder.convert(if to_unsigned { Kind::FPToUI } else { Kind::FPToSI }, whole, ty);
    if !saturates {
        return Some(converted);
    }
    // Both bounds are zero or powers of two, so they are exact, or infinite in `half`.
    let beyond = |predicate, bound: i128| builder.compare_floats(predicate, whole, builder.float(x.ty(), bound as f64));
    let capped = builder.select(beyond("oge", most + 1), builder.int(ty, most as i64), converted);
    let floored = builder.select(beyond("ole", least), builder.int(ty, least as i64), capped);
    Some(builder.select(builder.compare_floats("uno", x, x), builder.zero(ty), floored))
}

fn limits(bits: u32, unsigned: bool) -> (i128, i128) {
    if unsigned { (0, (1 << bits) - 1) } else { (-(1 << (bits - 1)), (1 << (bits - 1)) - 1) }
}
