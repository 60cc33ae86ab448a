//! `cvt` and `mov`.

use rustc_apfloat::ieee::{Double, Float8E4M3FN, Float8E5M2};
use rustc_apfloat::{Float as _, FloatConvert, Round};
use smallvec::SmallVec;

use super::Decoded;
use super::float::ROUNDINGS;
use super::operands::{Decoder, dense, sparse, wrong_operands};
use crate::ptx::syntax::Operand;
use crate::ptx::types::{Class, Type};
use crate::sim::float::{Format, Mode};
use crate::sim::nan;
use crate::sim::program::{Action, lanes};

type ToInteger = fn(f64) -> f64;

const INTEGER_ROUNDINGS: [(&str, ToInteger); 4] =
    [("rni", f64::round_ties_even), ("rzi", f64::trunc), ("rmi", f64::floor), ("rpi", f64::ceil)];

pub fn convert(d: &mut Decoder) -> Decoded {
    if d.flag("pack") {
        return pack_saturated(d);
    }
    let is_byte_float = |word: &&str| matches!(*word, "e4m3x2" | "e5m2x2");
    if let Some(position) = d.modifiers.iter().position(is_byte_float) {
        let narrows = position + 1 < d.modifiers.len();
        return match d.modifiers.remove(position) {
            "e4m3x2" => byte_floats::<Float8E4M3FN>(d, narrows),
            _ => byte_floats::<Float8E5M2>(d, narrows),
        };
    }
    let to_tensor = d.flag("tf32");
    let to = if to_tensor { Type::F32 } else { d.type_where(|ty| ty.bits <= 64 && (ty.is_float() || !ty.pair))? };
    let from = d.scalar_type()?;
    let (flushes, saturates) = (d.flag("ftz"), d.flag("sat"));
    // `.ftz` applies to `f32` alone, and ptxas drops it from a conversion to `f16`.
    let is_to_half = to.element() == Type::F16;
    let input = Mode { flushes: flushes && from == Type::F32 && !is_to_half, ..Mode::new(from) };
    if !to.is_float() {
        return to_integer(d, to, from, input, saturates);
    }
    let mut output =
        Mode { flushes: flushes && to == Type::F32, saturates, rectifies: d.flag("relu"), ..Mode::new(to) };
    output.round =
        d.choice(&ROUNDINGS).or_else(|| d.choice(&[("rna", Round::NearestTiesToAway)])).unwrap_or(output.round);
    if !from.is_float() {
        return d.sparse(from, move |[a]| output.output(output.integer(from.value(a))));
    }
    if to_tensor {
        output.format = Format::TENSOR;
    }
    let (whole, stays_finite, format) = (d.choice(&INTEGER_ROUNDINGS), d.flag("satfinite"), output.format);
    if whole.is_none() && output.is_plain() && !stays_finite {
        // ptxas only moves bits for these, so a NaN stays as it is.
        match (input.format, format) {
            (Format::SINGLE, Format::SINGLE) | (Format::DOUBLE, Format::DOUBLE) => return d.dense(from, |[a]| a),
            (Format::BRAIN, Format::SINGLE) => return d.dense(from, |[a]| a << 16),
            _ => {}
        }
    }
    let convert = move |a| {
        let value = input.input(a);
        let bits = match value.is_nan() {
            true => convert_nan(a, input, output),
            false => output.output(whole.map_or(value, |whole| whole(value))),
        };
        let bits = bits - u64::from(stays_finite && bits & !format.sign() == format.infinity());
        if to_tensor { bits << 13 } else { bits }
    };
    match to.pair {
        true => d.sparse(from, move |[high, low]| convert(high) << to.bits | convert(low)),
        false => d.sparse(from, move |[a]| convert(a)),
    }
}

fn convert_nan(bits: u64, input: Mode, output: Mode) -> u64 {
    match (input.format, output.format) {
        _ if output.saturates => 0,
        // ptxas rounds this one with integer instructions, and only truncates a NaN. That may leave an infinity.
        (_, Format::TENSOR) if output.round == Round::NearestTiesToAway => u64::from(bits as u32 >> 13),
        // ptxas flushes with an `f32` product, which loses the payload.
        (from, Format::DOUBLE) if input.flushes => nan::convert(input.output(f64::NAN), from, Format::DOUBLE),
        (from, to) if from == Format::DOUBLE || to == Format::DOUBLE => nan::convert(bits, from, to),
        _ => output.output(f64::NAN),
    }
}

fn to_integer(d: &mut Decoder, to: Type, from: Type, input: Mode, saturates: bool) -> Decoded {
    if from.is_float() {
        let whole = d.required(&INTEGER_ROUNDINGS)?;
        let from_nan = if from.bits == 64 || to.bits == 64 { to.extender()(to.top()) } else { 0 };
        d.sparse(from, move |[a]| match whole(input.input(a)) {
            value if value.is_nan() => from_nan,
            value if value < 0.0 => to.saturate((value as i64).into()),
            value => to.saturate((value as u64).into()),
        })
    } else if saturates {
        d.sparse(from, move |[a]| to.saturate(from.value(a)))
    } else {
        let (widen, narrow) = (from.extender(), to.extender());
        d.dense(from, move |[a]| narrow(widen(a)))
    }
}

/// Converts a pair to or from 8-bit floats. They are rounded to nearest, and stop at the largest finite one.
fn byte_floats<F>(d: &mut Decoder, narrows: bool) -> Decoded
where
    F: FloatConvert<Double> + 'static,
    Double: FloatConvert<F>,
{
    let other = d.type_where(|ty| ty == Type::F32 && narrows || ty.is_float() && ty.bits == 16 && ty.pair)?;
    d.required(&[("rn", ())])?;
    let (mode, rectifies) = (Mode::new(other), d.flag("relu"));
    let rectify = move |value: f64| if rectifies && value <= 0.0 { 0.0 } else { value };
    let widen = |byte: F| f64::from_bits(FloatConvert::<Double>::convert(byte, &mut false).value.to_bits() as u64);
    if !narrows {
        let one = move |byte: u64| mode.output(rectify(widen(F::from_bits((byte & 255).into()))));
        return d.sparse(Type::U32, move |[a]| one(a >> 8) << 16 | one(a));
    }
    d.required(&[("satfinite", ())])?;
    let largest = widen(F::largest());
    let one = move |bits| match rectify(mode.input(bits)).clamp(-largest, largest) {
        value if value.is_nan() => 0x7f,
        value => {
            FloatConvert::<F>::convert(Double::from_bits(value.to_bits().into()), &mut false).value.to_bits() as u64
        }
    };
    match other.pair {
        true => d.sparse(Type::U32, move |[a]| one(a >> 16) << 8 | one(a)),
        false => d.sparse(other, move |[high, low]| one(high) << 8 | one(low)),
    }
}

fn pack_saturated(d: &mut Decoder) -> Decoded {
    d.required(&[("sat", ())])?;
    let (to, from) = (d.type_where(|ty| ty.bits <= 16)?, d.scalar_type()?);
    let pack = move |a, b| (to.saturate(from.value(a)) & to.mask()) << to.bits | to.saturate(from.value(b)) & to.mask();
    match d.flag("b32") {
        true => d.sparse(from, move |[a, b, c]| c << (2 * to.bits) | pack(a, b)),
        false => d.sparse(from, move |[a, b]| pack(a, b)),
    }
}

/// Clocks, and how far each is shifted.
const CLOCKS: [(&str, u32); 6] = [
    ("%clock", 0),
    ("%clock64", 0),
    ("%clock_hi", 32),
    ("%globaltimer", 0),
    ("%globaltimer_lo", 0),
    ("%globaltimer_hi", 32),
];

pub fn copy(d: &mut Decoder) -> Decoded {
    let count = d.choice(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1);
    let ty = d.type_where(|_| true)?;
    let (to, from) = (d.operand()?, d.operand()?);
    if let Operand::Name(name, 0) = from
        && let Some(&(_, shift)) = CLOCKS.iter().find(|(clock, _)| clock == name)
    {
        return Ok(Action::Clock { result: d.writable(to)?, shift });
    }
    if let Operand::Name(_, 1..) = from {
        let (result, (base, offset)) = (d.writable(to)?, d.term(from, ty)?);
        return Ok(dense(result, [base], move |[base]| base.wrapping_add(offset)));
    }
    let total = 8 * ty.bytes() * count;
    let element = match from {
        Operand::Vector(parts) if count == 1 && parts.len() > 1 => Type::new(Class::Bits, (total / parts.len()) as u32),
        _ => ty,
    };
    let (results, sources) = (d.parts(to, None)?, d.parts(from, Some(element))?);
    let fits = |parts: usize| parts > 0 && total.is_multiple_of(parts) && (8..=64).contains(&(total / parts));
    if !fits(results.len()) || !fits(sources.len()) {
        return wrong_operands();
    }
    let (to_bits, from_bits) = (total / results.len(), total / sources.len());
    let mask = u64::MAX >> (64 - from_bits);
    Ok(match (&results[..], &sources[..]) {
        (&[result], &[source]) => dense(result, [source], |[a]| a),
        (&[result], &[low, high]) => dense(result, [low, high], move |[low, high]| low & mask | high << from_bits),
        (&[low, high], &[source]) => sparse([low, high], [source], move |[a]| [a, a >> to_bits]),
        _ => Action::Compute(Box::new(move |rows, active| {
            for lane in lanes(active) {
                let parts = sources.iter().map(|&source| rows[source][lane].to_le_bytes());
                let bytes: SmallVec<[u8; 32]> = parts.flat_map(|part| part.into_iter().take(from_bits / 8)).collect();
                for (&result, part) in results.iter().zip(bytes.chunks(to_bits / 8)) {
                    rows[result][lane] = crate::sim::memory::read(part);
                }
            }
        })),
    })
}
