//! Logic, shifts and bit fields.

use super::Decoded;
use super::operands::{Decoder, dense, sparse};
use crate::ptx::types::Type;

fn bits_type(d: &mut Decoder) -> Decoded<Type> {
    d.type_where(|ty| !ty.is_float() && !ty.pair && ty.bits <= 64)
}

fn ones(count: u64) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

pub fn logic(d: &mut Decoder) -> Decoded {
    let ty = bits_type(d)?;
    let extend = ty.extender();
    if ty == Type::PREDICATE && matches!(d.opcode, "and" | "or" | "xor") {
        let (result, a, b) = (d.result()?, d.predicate()?, d.predicate()?);
        let (not_a, not_b, sources) = (u64::from(a.negated), u64::from(b.negated), [a.register, b.register]);
        // `a | b` is `(a & b) ^ (a ^ b)`.
        let (and, xor) = (u64::from(d.opcode != "xor"), u64::from(d.opcode != "and"));
        return Ok(dense(result, sources, move |[a, b]| {
            (a ^ not_a) & (b ^ not_b) & and ^ (a ^ not_a ^ b ^ not_b) & xor
        }));
    }
    match d.opcode {
        "and" => d.dense(ty, |[a, b]| a & b),
        "or" => d.dense(ty, |[a, b]| a | b),
        "xor" => d.dense(ty, |[a, b]| a ^ b),
        "not" => d.dense(ty, |[a]| !a),
        "cnot" => d.sparse(ty, move |[a]| (extend(a) == 0).into()),
        "shl" => d.dense(ty, |[a, b]| a.unbounded_shl(b as u32)),
        _ if ty.is_signed() => d.dense(ty, move |[a, b]| (extend(a) as i64).unbounded_shr(b as u32) as u64),
        _ => d.dense(ty, move |[a, b]| extend(a).unbounded_shr(b as u32)),
    }
}

pub fn scan(d: &mut Decoder) -> Decoded {
    let ty = bits_type(d)?;
    let unused = 64 - ty.bits;
    match d.opcode {
        "popc" => d.sparse(ty, move |[a]| (a & ty.mask()).count_ones().into()),
        "clz" => d.sparse(ty, move |[a]| ((a & ty.mask()).leading_zeros() - unused).into()),
        "brev" => d.sparse(ty, move |[a]| a.reverse_bits() >> unused),
        "bfind" => {
            let as_shift = d.flag("shiftamt");
            d.sparse(ty, move |[a]| {
                let top = (if ty.value(a) < 0 { !a } else { a } & ty.mask()).checked_ilog2();
                top.map_or(u32::MAX, |top| if as_shift { ty.bits - 1 - top } else { top }).into()
            })
        }
        _ => d.sparse(ty, |[mask, base, offset]| {
            let (base, offset, is_set) = (base % 32, offset as i32, |bit: &u64| mask >> bit & 1 != 0);
            let found = match offset {
                0 => Some(base).filter(is_set),
                1.. => (base..32).filter(is_set).nth(offset as usize - 1),
                _ => (0..=base).rev().filter(is_set).nth(offset.unsigned_abs() as usize - 1),
            };
            found.unwrap_or(u64::MAX)
        }),
    }
}

pub fn field(d: &mut Decoder) -> Decoded {
    let ty = bits_type(d)?;
    let extend = ty.extender();
    let low_bits = move |a: u64, count: u64| match count {
        0 => 0,
        _ => Type { bits: count.min(64) as u32, ..ty }.extender()(a),
    };
    // The ISA says that only the low byte of a position or length counts. In hardware, that holds for 32-bit types.
    let position = move |operand: u64| if ty.bits == 64 { operand as u32 } else { operand as u32 & 255 };
    match d.opcode {
        "bfe" => {
            return d.sparse(ty, move |[a, start, count]| {
                low_bits(ty.value(a).unbounded_shr(position(start)) as u64, position(count).into())
            });
        }
        "bfi" => {
            return d.sparse(ty, move |[a, b, start, count]| {
                let field = ones(position(count).into()).unbounded_shl(position(start));
                b & !field | a.unbounded_shl(position(start)) & field
            });
        }
        _ => {}
    }
    let clamps = d.required(&[("clamp", true), ("wrap", false)])?;
    let limit = move |count: u64| if clamps { (count as u32).min(32).into() } else { count % 32 };
    match d.opcode {
        "bmsk" => d.sparse(ty, move |[start, count]| ones(limit(count)) << limit(start)),
        "szext" => d.sparse(ty, move |[a, count]| low_bits(a, limit(count))),
        _ => {
            let is_left = d.required(&[("l", true), ("r", false)])?;
            d.sparse(ty, move |[low, high, count]| {
                let both = high << 32 | extend(low);
                if is_left { both << limit(count) >> 32 } else { both >> limit(count) }
            })
        }
    }
}

pub fn table(d: &mut Decoder) -> Decoded {
    let (ty, combine) = (bits_type(d)?, d.choice(&[("or", true), ("and", false)]));
    let (results, [a, b, c, table]) = (d.results()?, d.sources(ty)?);
    let other = if combine.is_some() { d.source(Type::PREDICATE)? } else { a };
    Ok(sparse(results, [a, b, c, table, other], move |[a, b, c, table, other]| {
        let literal = |value: u64, is_true: u64| if is_true != 0 { value } else { !value };
        let terms = (0..8).filter(|row| table >> row & 1 != 0);
        let value = terms.fold(0, |value, row| value | literal(a, row & 4) & literal(b, row & 2) & literal(c, row & 1));
        let is_set = u64::from(value as u32 != 0);
        [value, if combine == Some(true) { is_set | other } else { is_set & other }]
    }))
}

/// For each named mode of `prmt`, the selectors that its four control values stand for.
const PERMUTATIONS: [(&str, [u64; 4]); 6] = [
    ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
    ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
    ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
    ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
    ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
    ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
];

pub fn permute(d: &mut Decoder) -> Decoded {
    let (ty, mode) = (bits_type(d)?, d.choice(&PERMUTATIONS));
    d.sparse(ty, move |[low, high, control]| {
        let bytes = (high << 32 | low & ty.mask()).to_le_bytes();
        let selectors = mode.map_or(control, |selectors| selectors[control as usize % 4]);
        let pick = |selector: u64| {
            let byte = bytes[selector as usize % 8];
            if selector & 8 != 0 { (byte as i8 >> 7) as u8 } else { byte }
        };
        u32::from_le_bytes([0, 4, 8, 12].map(|shift| pick(selectors >> shift))).into()
    })
}
