//! Floating-point instructions.

use rustc_apfloat::Round;

use super::Decoded;
use super::operands::Decoder;
use crate::ptx::types::Type;
use crate::sim::approximate::{self, Function};
use crate::sim::float::{Format, Mode, fma_single};
use crate::sim::nan;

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
    d.sparse(ty, move |values| mode.apply(values, &f))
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
        Format::DOUBLE => {
            d.dense(Type::F64, move |values| nan::propagate(f(values.map(f64::from_bits)).to_bits(), values))
        }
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

/// Division, roots and transcendentals.
pub fn function(d: &mut Decoder) -> Decoded {
    let (ty, mut mode) = type_and_mode(d)?;
    if d.opcode == "div" && ty == Type::F32 && d.flag("full") {
        return rounded(d, ty, mode, |[a, b]| approximate::divide_full(a, b));
    } else if d.flag("approx") {
        return approximation(d, ty, mode);
    } else if !matches!(d.opcode, "div" | "rcp" | "sqrt") {
        return Err("the simulator needs `.approx`".into());
    }
    mode.round = d.required(&ROUNDINGS)?;
    match (d.opcode, is_native(ty, mode)) {
        ("div", true) => native(d, mode, |[a, b]| a / b),
        ("rcp", true) => native(d, mode, |[a]| a.recip()),
        (_, true) => native(d, mode, |[a]| a.sqrt()),
        ("div", _) => rounded(d, ty, mode, move |[a, b]| mode.divide(a, b)),
        ("rcp", _) => rounded(d, ty, mode, move |[a]| mode.divide(1.0, a)),
        _ => rounded(d, ty, mode, move |[a]| mode.square_root(a)),
    }
}

fn approximation(d: &mut Decoder, ty: Type, mode: Mode) -> Decoded {
    let function = match (d.opcode, ty.bits) {
        ("div", 32) => return rounded(d, ty, mode, |[a, b]| approximate::divide(a, b)),
        ("rcp", 64) if mode.flushes => return d.sparse(ty, |[a]| approximate::upper_word(Function::Reciprocal, a)),
        ("rsqrt", 64) if mode.flushes => {
            return d.sparse(ty, |[a]| approximate::upper_word(Function::ReciprocalRoot, a));
        }
        ("rsqrt", 64) => return rounded(d, ty, mode, |[a]| approximate::reciprocal_root_double(a)),
        ("rcp", 32) => Function::Reciprocal,
        ("sqrt", 32) => Function::SquareRoot,
        ("rsqrt", 32) => Function::ReciprocalRoot,
        ("sin", 32) => Function::Sine,
        ("cos", 32) => Function::Cosine,
        ("lg2", 32) => Function::Log2,
        ("ex2", 16 | 32) => Function::Exp2,
        ("tanh", 16 | 32) => Function::Tanh,
        _ => return Err("the simulator lacks it for this type".into()),
    };
    rounded(d, ty, mode, move |[a]| function.apply(mode.format, a))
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
    let signed = move |[b, a]: [f64; 2]| match xors_signs && a.is_sign_negative() != b.is_sign_negative() {
        true => -pick(a, b),
        false => pick(a, b),
    };
    // The operands are swapped since, of two `f64` NaNs, the second is the result.
    d.sparse(ty, move |[a, b]| mode.apply([b, a], signed))
}

/// `copysign` only moves bits. ptxas makes an addition of `abs` and `neg`, so they treat a NaN as arithmetic does.
pub fn sign(d: &mut Decoder) -> Decoded {
    let (ty, mode) = type_and_mode(d)?;
    let signs = if ty.pair { ty.top() | ty.top() << ty.bits } else { ty.top() };
    match (d.opcode, is_native(ty, mode)) {
        ("abs", true) => native(d, mode, |[a]| a.abs()),
        ("neg", true) => native(d, mode, |[a]| -a),
        ("abs", _) => rounded(d, ty, mode, |[a]| a.abs()),
        ("neg", _) => rounded(d, ty, mode, |[a]| -a),
        _ => d.dense(ty, move |[a, b]| a & signs | b & !signs),
    }
}
