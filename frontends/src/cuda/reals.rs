//! PTX's instructions on floats. An intrinsic's name has the same words as the instruction.

use kopt_dialects::{Builder, Flags, Kind, Scalar, Ty, Value};

use crate::numbers::{reals, rounding::Rounding};

/// The words that say how an instruction computes.
pub(super) struct Modifiers<'w>(pub &'w [&'w str]);

impl Modifiers<'_> {
    const KNOWN: &'static [&'static str] =
        &["rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi", "ftz", "sat", "approx", "full", "nan", "NaN"];

    /// The modifiers among `words`, if each of the others is a type.
    pub(super) fn of<'w>(words: &'w [&'w str]) -> Option<Modifiers<'w>> {
        let is_type = |word: &str| {
            let stem =
                word.trim_end_matches("x2").trim_start_matches("v2").trim_end_matches(|c: char| c.is_ascii_digit());
            ["f", "d", "bf", "s", "u"].contains(&stem)
        };
        words.iter().all(|word| Self::KNOWN.contains(word) || is_type(word)).then_some(Modifiers(words))
    }

    fn has(&self, word: &str) -> bool {
        self.0.contains(&word)
    }

    fn rounding(&self) -> Rounding {
        let modes = [("rz", Rounding::Zero), ("rm", Rounding::Down), ("rp", Rounding::Up)];
        modes
            .into_iter()
            .find(|mode| self.0.iter().any(|word| word.starts_with(mode.0)))
            .map_or(Rounding::Nearest, |mode| mode.1)
    }

    /// An approximation is only the better for keeping subnormals.
    fn flush<'a>(&self, builder: Builder<'a>, x: Value<'a>) -> Value<'a> {
        if !self.has("ftz") || self.has("approx") || !matches!(x.scalar(), Scalar::F16 | Scalar::F32) {
            return x;
        }
        let least_normal = builder.bits(x.ty(), 1 << reals::fraction_bits(x.scalar()));
        let is_tiny = builder.compare_floats("olt", builder.apply(Kind::AbsF, &[x]), least_normal);
        builder.select(is_tiny, builder.apply(Kind::CopySign, &[builder.zero(x.ty()), x]), x)
    }

    fn finish<'a>(&self, builder: Builder<'a>, x: Value<'a>) -> Value<'a> {
        self.flush(builder, if self.has("sat") { reals::clamp_to_unit(builder, x) } else { x })
    }
}

/// Whether an instruction with these words comes back from `spmd` as itself, where it is raised to one operation.
pub(super) fn is_exact_when_raised(words: &[&str]) -> bool {
    let has = |word| words.contains(&word);
    !has("full") && !has("ftz") && (!has("approx") || (has("f") || has("f32")) && !has("rcp"))
}

pub(super) fn intrinsic<'a>(builder: Builder<'a>, words: &[&str], operands: &[Value<'a>], ty: Ty) -> Option<Value<'a>> {
    let modifiers = Modifiers::of(&words[1..])?;
    match (words[0].split_once('2'), operands) {
        (Some(("f", "h")), &[x]) => {
            Some(reals::bits(builder, convert(builder, &modifiers, x, Scalar::F16.into(), true)))
        }
        (Some((from @ ("f" | "d"), to @ ("f" | "i" | "ui" | "ll" | "ull"))), &[x])
        | (Some((from @ ("i" | "ui" | "ll" | "ull"), to @ ("f" | "d"))), &[x]) => {
            Some(convert(builder, &modifiers, x, ty, !from.starts_with('u') && !to.starts_with('u')))
        }
        _ => arithmetic(builder, words[0], &modifiers, operands),
    }
}

/// `cvt`, from or to a float. `signed` is for the side that is an integer.
pub(super) fn convert<'a>(
    builder: Builder<'a>,
    modifiers: &Modifiers<'_>,
    x: Value<'a>,
    to: Ty,
    signed: bool,
) -> Value<'a> {
    let (x, rounding) = (modifiers.flush(builder, x), modifiers.rounding());
    if to.scalar.is_int() {
        let is_wide = x.scalar() == Scalar::F64 || to.scalar.bits() == 64;
        let nan = if is_wide { 1 << (to.scalar.bits() - 1) } else { 0 };
        let whole = if rounding == Rounding::Zero { x } else { rounding.to_whole(builder, x) };
        return reals::saturate(builder, whole, to, signed, nan);
    }
    let value = match x.scalar().is_int() {
        true => rounding.to_float(builder, x, signed, to),
        false if modifiers.0.iter().any(|word| word.ends_with('i')) => rounding.to_whole(builder, x),
        false => rounding.resize(builder, x, to.scalar),
    };
    modifiers.finish(builder, value)
}

/// An instruction whose operands and result have one float type.
pub(super) fn arithmetic<'a>(
    builder: Builder<'a>,
    opcode: &str,
    modifiers: &Modifiers<'_>,
    operands: &[Value<'a>],
) -> Option<Value<'a>> {
    use Kind::*;
    let ty = operands.first().map(|first| first.ty()).filter(|ty| ty.scalar.is_float())?;
    let mut operands: Vec<_> = operands.iter().map(|&operand| modifiers.flush(builder, operand)).collect();
    let spreads_nan = modifiers.has("nan") || modifiers.has("NaN");
    let (kind, count) = match opcode {
        "saturate" => return Some(reals::clamp_to_unit(builder, operands[0])),
        "rcp" => {
            operands.insert(0, builder.float(ty, 1.0));
            (DivF, 2)
        }
        "add" => (AddF, 2),
        "sub" => (SubF, 2),
        "mul" => (MulF, 2),
        "div" => (DivF, 2),
        "neg" => (NegF, 1),
        // Unlike C's, it takes the sign first.
        "copysign" => {
            operands.reverse();
            (CopySign, 2)
        }
        "abs" => (AbsF, 1),
        "min" | "fmin" => (if spreads_nan { MinimumF } else { MinNumF }, 2),
        "max" | "fmax" => (if spreads_nan { MaximumF } else { MaxNumF }, 2),
        "ex2" => (Exp2, 1),
        "lg2" => (Log2, 1),
        // Unlike C's, it rounds ties to even.
        "round" => (RoundEven, 1),
        _ => reals::function(opcode)?,
    };
    if operands.len() != count {
        return None;
    }
    let value = match modifiers.has("approx") {
        true => builder.flagged(kind, &operands, Flags::AFN),
        // With no rounding mode in its name, an instruction may fuse.
        false if modifiers.0.is_empty() && matches!(kind, AddF | SubF | MulF) => {
            builder.flagged(kind, &operands, Flags::CONTRACT)
        }
        false => modifiers.rounding().apply(builder, kind, &operands)?,
    };
    Some(modifiers.finish(builder, value))
}
