//! What the operations on IEEE floats mean, in SMT-LIB.

use kopt_dialects::{Flags, Kind, Scalar};

use super::{
    encoding::{Meaning, unknown},
    holds_any,
    typing::Term,
};
use crate::saturate::pattern::Rule;

/// The formats that stand for the types of floats.
#[derive(Clone, Copy)]
pub(super) struct Formats {
    is_scaled_down: bool,
}

impl Formats {
    /// Z3 needs up to minutes to show that one sum or product may be rounded twice. So such a rule is proven on small
    /// formats in which, as in the real ones, `f32` has the range of `bf16` and three times its precision, and over twice
    /// that of `f16`.
    pub fn of(rule: &Rule, left: &Term<'_>) -> Self {
        let has = |kinds| holds_any(&rule.left, kinds);
        let rounds_twice = has(&[Kind::ExtF]) && has(&[Kind::AddF, Kind::SubF, Kind::MulF]);
        Self { is_scaled_down: rounds_twice && left.variables().keys().all(|name| name.starts_with('?')) }
    }

    /// The bits of the exponent, and the precision. Z3 cannot add where the first is the greater.
    fn shape(self, ty: Scalar) -> [u32; 2] {
        match (ty, self.is_scaled_down) {
            (Scalar::F16, true) => [3, 3],
            (Scalar::BF16, true) => [4, 4],
            (Scalar::F32, true) => [4, 12],
            (Scalar::F16, _) => [5, 11],
            (Scalar::BF16, _) => [8, 8],
            (Scalar::F32, _) => [8, 24],
            _ => [11, 53],
        }
    }

    /// What comes before a float to give its bits.
    fn to_bits(self, ty: Scalar) -> String {
        format!("((_ zero_extend {}) (fp.to_ieee_bv ", ty.bits() - self.shape(ty).iter().sum::<u32>())
    }

    /// The float that has these bits.
    pub fn float(self, ty: Scalar, bits: &str) -> String {
        // Z3 simplifies nothing across a round trip through bits.
        if let Some(float) = bits.strip_prefix(&self.to_bits(ty)).and_then(|rest| rest.strip_suffix("))")) {
            return float.to_owned();
        }
        let [exponent, precision] = self.shape(ty);
        format!("((_ to_fp {exponent} {precision}) ((_ extract {} 0) {bits}))", exponent + precision - 1)
    }

    /// An operation on floats of type `from`, given as bits.
    pub fn apply(self, kind: Kind, detail: u8, [from, ty]: [Scalar; 2], flags: Flags, operands: &[&str]) -> Meaning {
        use Kind::*;
        let operands: Vec<_> = operands.iter().map(|bits| self.float(from, bits)).collect();
        let (x, y) = (&operands[0], &operands[operands.len() - 1]);
        let call = |operator: &str| format!("({operator} {})", operands.join(" "));
        let [exponent, precision] = self.shape(ty);
        let result = match kind {
            CmpF => {
                return Meaning {
                    value: format!("(ite {} #b1 #b0)", compare(detail, x, y)),
                    poison: "false".to_owned(),
                };
            }
            NegF => call("fp.neg"),
            AbsF => call("fp.abs"),
            AddF => call("fp.add RNE"),
            SubF => call("fp.sub RNE"),
            MulF => call("fp.mul RNE"),
            DivF => call("fp.div RNE"),
            Fma => call("fp.fma RNE"),
            ExtF | TruncF => call(&format!("(_ to_fp {exponent} {precision}) RNE")),
            MinNumF | MaxNumF | MinimumF | MaximumF => {
                let is_below = format!("(or (fp.lt {x} {y}) (and (fp.isNegative {x}) (fp.isPositive {y})))");
                let [if_below, otherwise] = if matches!(kind, MinNumF | MinimumF) { [x, y] } else { [y, x] };
                let [if_x, if_y] = if matches!(kind, MinNumF | MaxNumF) { [y, x] } else { [x, y] };
                format!(
                    "(ite (fp.isNaN {x}) {if_x} (ite (fp.isNaN {y}) {if_y} (ite {is_below} {if_below} {otherwise})))"
                )
            }
            _ => unknown(kind),
        };
        let tests = [(Flags::NNAN, "fp.isNaN"), (Flags::NINF, "fp.isInfinite")];
        let tests = tests.into_iter().filter(|(flag, _)| kind != NegF && flags.contains(*flag));
        let tests =
            tests.flat_map(|(_, test)| operands.iter().chain([&result]).map(move |value| format!("({test} {value})")));
        let poison = format!("(or false {})", tests.collect::<Vec<_>>().join(" "));
        Meaning { value: format!("{}{result}))", self.to_bits(ty)), poison }
    }
}

/// `arith.cmpf`. Predicates 1 to 6 are false on NaN, and 8 to 13 are the same tests but true there.
fn compare(predicate: u8, x: &str, y: &str) -> String {
    let test = |name: &str| format!("(fp.{name} {x} {y})");
    let tests =
        [test("eq"), test("gt"), test("geq"), test("lt"), test("leq"), format!("(or {} {})", test("lt"), test("gt"))];
    let ordered = &tests[usize::from(predicate - 1) % 7];
    if predicate < 8 { ordered.clone() } else { format!("(or (fp.isNaN {x}) (fp.isNaN {y}) {ordered})") }
}
