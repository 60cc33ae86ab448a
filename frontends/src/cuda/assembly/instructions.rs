//! What each instruction of inline PTX computes.

use kopt_dialects::{Keyword, Kind, Predicate, Scalar, Ty, Value};

use super::Registers;
use crate::{
    cuda::{
        self,
        reals::{self, Modifiers},
    },
    numbers::integers,
};

pub(super) fn type_named(word: &str) -> Option<Ty> {
    Some(match word {
        "pred" => Scalar::BOOL.into(),
        "f16" => Scalar::F16.into(),
        "bf16" => Scalar::BF16.into(),
        "f32" => Scalar::F32.into(),
        "f64" => Scalar::F64.into(),
        "f16x2" => Scalar::F16.vector(2),
        "bf16x2" => Scalar::BF16.vector(2),
        _ => {
            Scalar::Int(word.strip_prefix(['b', 's', 'u'])?.parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits))?)
                .into()
        }
    })
}

impl<'a> Registers<'a> {
    /// The result of the instruction with these words in its name.
    pub(super) fn compute(&mut self, words: &[&str], sources: &[&str]) -> Option<Value<'a>> {
        let (builder, (&last, words)) = (self.builder, words.split_last()?);
        let (ty, signed) = (type_named(last)?, last.starts_with('s'));
        if let (["selp"], [yes, no, condition]) = (words, sources) {
            return Some(builder.select(
                self.read(condition, Scalar::BOOL.into())?,
                self.read(yes, ty)?,
                self.read(no, ty)?,
            ));
        }
        let read = |(position, source): (usize, &&str)| {
            let is_distance = position == 1 && matches!(words, ["shl" | "shr"]);
            self.read(source, if is_distance { Scalar::I32.into() } else { ty })
        };
        let operands: Vec<_> = sources.iter().enumerate().map(read).collect::<Option<_>>()?;
        match (words, &operands[..]) {
            (["mov"], &[x]) => Some(x),
            (&["shfl", "sync", mode], &[x, lane, bounds, members]) if ty == Scalar::I32.into() => {
                cuda::warp::translate(builder, &["shfl", "sync", mode, "i32"], &[members, x, lane, bounds], &[ty])?
                    .first()
                    .copied()
            }
            (["setp", relation], &[x, y]) if ty.length.is_none() => self.compare(relation, signed, x, y),
            (["set", relation, to], &[x, y]) => {
                let (truth, to) = (self.compare(relation, signed, x, y)?, type_named(to)?);
                if to.scalar.is_int() {
                    return Some(builder.resize(truth, Scalar::Int(to.scalar.bits() / ty.count() as u32), true));
                }
                (to.length == ty.length).then(|| builder.select(truth, builder.float(to, 1.0), builder.zero(to)))
            }
            (["cvt", modifiers @ .., target], _) => {
                let (to, modifiers) = (type_named(target)?, Modifiers::of(modifiers)?);
                if operands.len() != to.count() || ty.length.is_some() {
                    return None;
                }
                if ty.scalar.is_int() && to.scalar.is_int() {
                    return modifiers.0.is_empty().then(|| builder.resize(operands[0], to.scalar, signed));
                }
                // The first operand goes to the upper half of a pair.
                let convert =
                    |&x| reals::convert(builder, &modifiers, x, to.scalar.into(), signed || target.starts_with('s'));
                Some(builder.assemble(&operands.iter().rev().map(convert).collect::<Vec<_>>(), to))
            }
            ([opcode, modifiers @ ..], _) if ty.scalar.is_float() => {
                reals::arithmetic(builder, opcode, &Modifiers::of(modifiers)?, &operands)
            }
            _ => self.on_integers(words, signed, &operands),
        }
    }

    fn compare(&self, relation: &str, signed: bool, x: Value<'a>, y: Value<'a>) -> Option<Value<'a>> {
        let is_plain = |word| ["eq", "ne", "lt", "le", "gt", "ge"].contains(&word);
        if x.scalar().is_int() {
            let with_sign = format!("{}{relation}", if signed { 's' } else { 'u' });
            let predicate = Predicate::from_word(relation).or(Predicate::from_word(&with_sign))?;
            return is_plain(relation).then(|| self.builder.compare(predicate, x, y));
        }
        let predicate = match relation {
            "num" => "ord".to_owned(),
            "nan" => "uno".to_owned(),
            _ if is_plain(relation) => format!("o{relation}"),
            _ => format!("u{}", relation.strip_suffix('u').filter(|word| is_plain(word))?),
        };
        Some(self.builder.compare_floats(&predicate, x, y))
    }

    fn on_integers(&mut self, words: &[&str], signed: bool, operands: &[Value<'a>]) -> Option<Value<'a>> {
        use Kind::*;
        let builder = self.builder;
        let (sets_carry, words) = words.strip_suffix(&["cc"]).map_or((false, words), |rest| (true, rest));
        let product = |half: &str, x, y| integers::wide_product(builder, signed, x, y)[usize::from(half == "hi")];
        let (kind, x, y) = match (words, operands) {
            (["add" | "addc"], &[x, y]) => (AddI, x, y),
            (["sub" | "subc"], &[x, y]) => (SubI, x, y),
            (["mad" | "madc", half @ ("lo" | "hi")], &[x, y, z]) => (AddI, product(half, x, y), z),
            (["mul", half @ ("lo" | "hi")], &[x, y]) => return Some(product(half, x, y)),
            _ => return self.on_bits(words, signed, operands),
        };
        let [mut value, mut carry] = integers::overflowing(builder, kind, false, x, y);
        if words[0].ends_with('c') {
            // A subtraction sets the flag where it does not borrow, which shows where the two kinds meet.
            let (flag, is_borrow) = self.carry?;
            let flag = if is_borrow == (kind == SubI) { flag } else { builder.with_constant(XOrI, flag, 1) };
            let [total, more] =
                integers::overflowing(builder, kind, false, value, builder.resize(flag, x.scalar(), false));
            (value, carry) = (total, builder.apply(OrI, &[carry, more]));
        }
        if sets_carry {
            self.carry = Some((carry, kind == SubI));
        }
        Some(value)
    }

    fn on_bits(&self, words: &[&str], signed: bool, operands: &[Value<'a>]) -> Option<Value<'a>> {
        use Kind::*;
        let builder = self.builder;
        Some(match (words, operands) {
            (["and"], [_, _]) => builder.apply(AndI, operands),
            (["or"], [_, _]) => builder.apply(OrI, operands),
            (["xor"], [_, _]) => builder.apply(XOrI, operands),
            (["not"], &[x]) => builder.with_constant(XOrI, x, -1),
            (&[opcode @ ("shl" | "shr")], &[x, by]) => {
                // A distance past the width counts as the width.
                let last = i64::from(x.scalar().bits()) - 1;
                let capped = builder.resize(builder.with_constant(MinUI, by, last), x.scalar(), false);
                if opcode == "shr" && signed {
                    return Some(builder.apply(ShRSI, &[x, capped]));
                }
                let shifted = builder.apply(if opcode == "shl" { ShLI } else { ShRUI }, &[x, capped]);
                builder.select(builder.compare_with(Predicate::Ugt, by, last), builder.zero(x.ty()), shifted)
            }
            (&["shf", side, mode @ ("wrap" | "clamp")], &[low, high, by]) => {
                let wrapped = integers::funnel_shift(builder, side == "l", high, low, by);
                let is_whole = builder.compare_with(Predicate::Ugt, by, 31);
                if mode == "wrap" {
                    wrapped
                } else {
                    builder.select(is_whole, if side == "l" { low } else { high }, wrapped)
                }
            }
            (["bfind", "shiftamt"], &[x]) if !signed && x.scalar() == Scalar::I32 => builder.select(
                builder.compare_with(Predicate::Eq, x, 0),
                builder.int(x.ty(), -1),
                builder.apply(CountLeadingZeros, &[x]),
            ),
            (["prmt"], _) => cuda::integers::intrinsic(builder, words, operands)?,
            (&["dp4a", left], _) => {
                cuda::integers::intrinsic(builder, &["idp4a", left, if signed { "s" } else { "u" }], operands)?
            }
            _ => return None,
        })
    }
}
