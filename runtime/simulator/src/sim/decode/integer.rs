//! Integer arithmetic.

use super::Decoded;
use super::linker::{CARRY, SINK};
use super::operands::{Decoder, dense, sparse};
use crate::ptx::types::{Class, Type};
use crate::sim::program::Register;

fn integer_type(d: &mut Decoder) -> Decoded<Type> {
    d.type_where(|ty| matches!(ty.class, Class::Signed | Class::Unsigned))
}

/// Where the carry comes from and where it goes, if either is asked for.
fn carries(d: &mut Decoder) -> Option<(Register, Register)> {
    let (takes, gives) = (d.opcode.ends_with('c'), d.flag("cc"));
    let none = d.opcode.starts_with("sub").into();
    (takes || gives).then(|| (if takes { CARRY } else { d.constant(none) }, if gives { CARRY } else { SINK }))
}

/// The sum or difference, and its carry. A subtraction adds the complement, so its flag is set where it does not
/// borrow. The ISA's text hides this, but nvcc's 128-bit division reads that flag with `addc`.
fn with_carry(ty: Type, subtracts: bool, a: u64, b: u64, carry: u64) -> [u64; 2] {
    let b = if subtracts { !b } else { b };
    let exact = u128::from(a & ty.mask()) + u128::from(b & ty.mask()) + u128::from(carry & 1);
    [exact as u64, (exact >> ty.bits) as u64]
}

pub fn add(d: &mut Decoder) -> Decoded {
    let (ty, subtracts) = (integer_type(d)?, d.opcode.starts_with("sub"));
    if let Some((carry_in, carry_out)) = carries(d) {
        let (result, [a, b]) = (d.result()?, d.sources(ty)?);
        return Ok(sparse([result, carry_out], [a, b, carry_in], move |[a, b, c]| with_carry(ty, subtracts, a, b, c)));
    }
    let sign = if subtracts { -1 } else { 1 };
    match (d.flag("sat"), ty.pair, subtracts) {
        (true, ..) => d.sparse(ty, move |[a, b]| ty.saturate(ty.value(a) + sign * ty.value(b))),
        (_, true, _) => d.sparse(ty, move |[a, b]| (ty.value(a) + sign * ty.value(b)) as u64),
        (.., true) => d.dense(ty, |[a, b]| a.wrapping_sub(b)),
        (.., false) => d.dense(ty, |[a, b]| a.wrapping_add(b)),
    }
}

pub fn multiply(d: &mut Decoder) -> Decoded {
    let ty = d.type_where(|ty| matches!(ty.class, Class::Signed | Class::Unsigned) && !ty.pair)?;
    let is_high = d.required(&[("lo", false), ("wide", false), ("hi", true)])?;
    let (result, [a, b]) = (d.result()?, d.sources(ty)?);
    let c = if d.opcode.starts_with("mad") { d.source(ty)? } else { d.constant(0) };
    let (factor, shift) = if d.opcode.ends_with("24") { (Type { bits: 24, ..ty }, 16) } else { (ty, ty.bits) };
    let product = move |a, b| (factor.value(a).wrapping_mul(factor.value(b)) >> if is_high { shift } else { 0 }) as u64;
    let extend = factor.extender();
    Ok(if let Some((carry_in, carry_out)) = carries(d) {
        sparse([result, carry_out], [a, b, c, carry_in], move |[a, b, c, carry]| {
            with_carry(ty, false, product(a, b), c, carry)
        })
    } else if d.flag("sat") {
        sparse([result], [a, b, c], move |[a, b, c]| [ty.saturate(ty.value(product(a, b)) + ty.value(c))])
    } else if is_high {
        sparse([result], [a, b, c], move |[a, b, c]| [product(a, b).wrapping_add(c)])
    } else {
        dense(result, [a, b, c], move |[a, b, c]| extend(a).wrapping_mul(extend(b)).wrapping_add(c))
    })
}

pub fn simple(d: &mut Decoder) -> Decoded {
    let ty = integer_type(d)?;
    let extend = ty.extender();
    let least = if matches!(d.opcode, "min" | "max") && d.flag("relu") { 0 } else { i128::MIN };
    // PTX leaves division by zero open. Here, as on NVIDIA's chips, it gives all ones.
    let divide = move |[a, b]: [u64; 2]| match (extend(a), extend(b)) {
        (_, 0) => (u64::MAX, u64::MAX),
        (a, b) if ty.is_signed() => {
            ((a as i64).wrapping_div(b as i64) as u64, (a as i64).wrapping_rem(b as i64) as u64)
        }
        (a, b) => (a / b, a % b),
    };
    match d.opcode {
        "div" => d.sparse(ty, move |values| divide(values).0),
        "rem" => d.sparse(ty, move |values| divide(values).1),
        "abs" => d.sparse(ty, move |[a]| ty.value(a).unsigned_abs() as u64),
        "neg" => d.sparse(ty, |[a]| a.wrapping_neg()),
        "min" => d.sparse(ty, move |[a, b]| ty.value(a).min(ty.value(b)).max(least) as u64),
        "max" => d.sparse(ty, move |[a, b]| ty.value(a).max(ty.value(b)).max(least) as u64),
        _ => d.sparse(ty, move |[a, b, c]| c.wrapping_add(ty.value(a).abs_diff(ty.value(b)) as u64)),
    }
}

pub fn dot(d: &mut Decoder) -> Decoded {
    let (bits, skipped) = if d.opcode == "dp4a" { (8, 0) } else { (16, d.required(&[("lo", 0), ("hi", 16)])?) };
    let (left, right) = (Type { bits, ..integer_type(d)? }, Type { bits: 8, ..integer_type(d)? });
    d.sparse(Type::U32, move |[a, b, c]| {
        let products = (0..32 / bits).map(|n| left.value(a >> (n * bits)) * right.value(b >> (skipped + n * 8)));
        c.wrapping_add(products.sum::<i128>() as u64)
    })
}

/// The video instructions on two or four parts of a word, in their order.
pub fn packed(d: &mut Decoder) -> Decoded {
    let (name, count) = d.opcode.split_at(d.opcode.len() - 1);
    let bits = if count == "2" { 16 } else { 8 };
    let mut part_type = || integer_type(d).map(|ty| Type { bits, ..ty });
    let (to, left, right) = (part_type()?, part_type()?, part_type()?);
    let f: fn(i128, i128) -> i128 = match name {
        "vadd" => |a, b| a + b,
        "vsub" => |a, b| a - b,
        "vmin" => i128::min,
        "vmax" => i128::max,
        _ => |a, b| (a - b).abs(),
    };
    let (saturates, sums) = (d.flag("sat"), d.flag("add"));
    d.sparse(Type::U32, move |[a, b, c]| {
        let parts = (0..32).step_by(bits as usize).map(|shift| {
            let exact = f(left.value(a >> shift), right.value(b >> shift));
            let part = if saturates { to.saturate(exact) } else { exact as u64 };
            if sums { part } else { (part & to.mask()) << shift }
        });
        parts.fold(if sums { c } else { 0 }, u64::wrapping_add)
    })
}

/// `vshl` and `vshr` on whole words. ptxas departs from the ISA for `.min` and `.max`, so those are refused.
pub fn video_shift(d: &mut Decoder) -> Decoded {
    let mut word_type = || d.type_where(|ty| ty == Type::U32 || ty == Type::new(Class::Signed, 32));
    let (to, from, _) = (word_type()?, word_type()?, word_type()?);
    let (is_left, clamps) = (d.opcode == "vshl", d.required(&[("clamp", true), ("wrap", false)])?);
    let saturates = !is_left && d.flag("sat");
    let shift = move |a: u64, count: u64| {
        let count = if clamps { (count as u32).min(32) } else { count as u32 % 32 };
        let exact = if is_left { from.value(a) << count } else { from.value(a) >> count };
        if saturates { to.saturate(exact) } else { exact as u64 }
    };
    match d.flag("add") {
        true => d.sparse(Type::U32, move |[a, count, c]| shift(a, count).wrapping_add(c)),
        false => d.sparse(Type::U32, move |[a, count]| shift(a, count)),
    }
}
