//! Floating-point instructions.

use rustc_apfloat::Round;

use super::Decoded;
use super::operands::Decoder;
use crate::ptx::types::Type;
use crate::sim::float::{Format, Mode, fma_single};

pub const ROUNDINGS: [(&str, Round); 4] = [
    ("rn", Round::NearestTiesToEven),
    ("rz", Round::TowardZero),
    ("rm", Round::TowardNegative),
    ("rp", Round::TowardPositive),
];

fn type_and_mode(d: &mut Decoder) -> Decoded<(Type, Mode)> {
    let ty = d.type_where(Type::is_float)?;
    Ok((ty, Mode { flushes: d.flag("ftz"), ..Mode::new(ty) }))
}

fn rounded<const N: usize>(d: &mut Decoder, ty: Type, mode: Mode, f: impl Fn([f64; N]) -> f64 + 'static) -> Decoded {
    d.sparse(ty, move |values| mode.output(f(values.map(|bits| mode.input(bits)))))
}

/// The host's own arithmetic, for a mode that `is_native`.
fn native<const N: usize>(d: &mut Decoder, mode: Mode, f: impl Fn([f64; N]) -> f64 + 'static) -> Decoded {
    const SINGLE: Format = Format::SINGLE;
    /// `Mode::is_tiny` holds below this: a quarter of an ulp under the least normal number.
    const TINY: f64 = f32::MIN_POSITIVE as f64 * (1.0 - f32::EPSILON as f64 / 4.0);
    let narrow = |value: f64| match value as f32 {
        single if single.is_nan() => SINGLE.sign() - 1,
        single => single.to_bits().into(),
    };
    match mode.format {
        Format::DOUBLE => d.dense(Type::F64, move |values| f(values.map(f64::from_bits)).to_bits()),
        _ if mode.flushes => d.dense(Type::F32, move |values: [u64; N]| {
            let value = f(values.map(|bits| SINGLE.widen(SINGLE.flush(bits))));
            narrow(if value.abs() < TINY { 0f64.copysign(value) } else { value })
        }),
        _ => d.dense(Type::F32, move |values: [u64; N]| narrow(f(values.map(|bits| SINGLE.widen(bits))))),
    }
}

fn is_native(ty: Type, mode: Mode) -> bool {
    ty == Type::F64 && mode.is_plain() || ty == Type::F32 && Mode { flushes: false, ..mode }.is_plain()
}

pub fn arithmetic(d: &mut Decoder) -> Decoded {
    let (ty, mode) = type_and_mode(d)?;
    let round = d.choice(&ROUNDINGS).unwrap_or(mode.round);
    let mode = Mode { round, saturates: d.flag("sat"), rectifies: d.flag("relu"), ..mode };
    if ty == Type::F32 && d.has_float_type() {
        return mixed(d, mode);
    }
    match (d.opcode, is_native(ty, mode)) {
        ("add", true) => native(d, mode, |[a, b]| a + b),
        ("sub", true) => native(d, mode, |[a, b]| a - b),
        ("mul", true) => native(d, mode, |[a, b]| a * b),
        (_, true) if ty == Type::F32 => native(d, mode, fma_single),
        (_, true) => native(d, mode, |[a, b, c]| a.mul_add(b, c)),
        ("add", _) => rounded(d, ty, mode, move |[a, b]| mode.add(a, b)),
        ("sub", _) => rounded(d, ty, mode, move |[a, b]| mode.add(a, -b)),
        ("mul", _) => rounded(d, ty, mode, move |[a, b]| mode.multiply(a, b)),
        _ => rounded(d, ty, mode, move |[a, b, c]| mode.fma(a, b, c)),
    }
}

/// As in `fma.rn.f32.f16`, where all sources but the last are narrow.
fn mixed(d: &mut Decoder, mode: Mode) -> Decoded {
    let narrow = Mode::new(d.type_where(|ty| ty.is_float() && ty.bytes() == 2)?);
    match d.opcode {
        "add" => d.sparse(Type::F32, move |[a, c]| mode.output(mode.add(narrow.input(a), mode.input(c)))),
        "sub" => d.sparse(Type::F32, move |[a, c]| mode.output(mode.add(narrow.input(a), -mode.input(c)))),
        "fma" => {
            d.sparse(Type::F32, move |[a, b, c]| mode.output(mode.fma(narrow.input(a), narrow.input(b), mode.input(c))))
        }
        _ => Err("the simulator lacks it for these types".into()),
    }
}

/// Division, roots and transcendentals. An approximate one is computed in `f64` and rounded to nearest.
pub fn function(d: &mut Decoder) -> Decoded {
    let (ty, mut mode) = type_and_mode(d)?;
    let approximation = d.word(&["approx", "full"]);
    if approximation.is_none() {
        mode.round = d.required(&ROUNDINGS)?;
    }
    let f: fn(Mode, f64) -> f64 = match d.opcode {
        "div" if approximation == Some("approx") => {
            // It multiplies by the reciprocal, which underflows to zero for these.
            let is_huge = |b: f64| b.abs() > f64::from(f32::MIN_POSITIVE).recip();
            return rounded(d, ty, mode, move |[a, b]| if is_huge(b) { a * 0f64.copysign(b) } else { a / b });
        }
        "div" if is_native(ty, mode) => return native(d, mode, |[a, b]| a / b),
        "rcp" if is_native(ty, mode) => return native(d, mode, |[a]| a.recip()),
        "sqrt" if is_native(ty, mode) => return native(d, mode, |[a]| a.sqrt()),
        "div" => return rounded(d, ty, mode, move |[a, b]| mode.divide(a, b)),
        "rcp" => |mode, a| mode.divide(1.0, a),
        "sqrt" => Mode::square_root,
        "rsqrt" => |_, a| a.sqrt().recip(),
        "sin" => |_, a| libm::sin(a),
        "cos" => |_, a| libm::cos(a),
        "ex2" => |_, a| libm::exp2(a),
        "lg2" => |_, a| libm::log2(a),
        _ => |_, a| libm::tanh(a),
    };
    if ty == Type::F64 && mode.flushes {
        // These read and write only the upper word.
        let upper = u64::MAX << 32;
        return d.sparse(ty, move |[a]| match f(mode, mode.input(a & upper)) {
            value if value.is_nan() || mode.input(a).is_nan() => upper >> 1 & upper,
            value => mode.output(value) & upper,
        });
    }
    rounded(d, ty, mode, move |[a]| f(mode, a))
}

pub fn extreme(d: &mut Decoder) -> Decoded {
    let (ty, mode) = type_and_mode(d)?;
    let (is_max, keeps_nan, xors_signs, drops_signs) =
        (d.opcode == "max", d.flag("NaN"), d.flag("xorsign"), d.flag("abs"));
    let pick = move |a: f64, b: f64| match drops_signs {
        true => mode.extreme(a.abs(), b.abs(), is_max, keeps_nan),
        false => mode.extreme(a, b, is_max, keeps_nan),
    };
    if d.operands.len() == 4 {
        return rounded(d, ty, mode, move |[a, b, c]| pick(pick(a, b), c));
    }
    rounded(d, ty, mode, move |[a, b]| match xors_signs && a.is_sign_negative() != b.is_sign_negative() {
        true => -pick(a, b),
        false => pick(a, b),
    })
}

/// These change the sign bit alone, of a NaN too.
pub fn sign(d: &mut Decoder) -> Decoded {
    let (ty, mode) = type_and_mode(d)?;
    let sign = ty.top();
    let signs = if ty.pair { sign | sign << ty.bits } else { sign };
    match (d.opcode, mode.flushes) {
        ("abs", false) => d.dense(ty, move |[a]| a & !signs),
        ("neg", false) => d.dense(ty, move |[a]| a ^ signs),
        ("abs", true) => d.sparse(ty, move |[a]| mode.flush(a) & !sign),
        ("neg", true) => d.sparse(ty, move |[a]| mode.flush(a) ^ sign),
        _ => d.dense(ty, move |[a, b]| a & signs | b & !signs),
    }
}
