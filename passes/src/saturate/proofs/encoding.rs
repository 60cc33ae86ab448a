//! What the operations mean, in SMT-LIB. It shares no arithmetic with the optimiser's folder.

use std::collections::BTreeSet;

use kopt_dialects::{Flags, Keyword, Kind, PairFunction, Predicate, Scalar, Space};

use super::{floats::Formats, holds_any, typing::Term};
use crate::{
    analysis::fold::literal,
    saturate::pattern::{Pattern, Rule},
};

/// Whether the rule may change roundings, so that it can only be true of the reals.
pub(super) fn is_on_reals(rule: &Rule) -> bool {
    rule.needs.intersects(Flags::REASSOC | Flags::CONTRACT | Flags::ARCP | Flags::AFN)
        || !rule.is_equation && holds_any(&rule.left, &[Kind::Mad])
}

pub(super) fn symbol(variable: &str) -> String {
    format!("|{variable}|")
}

pub(super) fn bits(ty: Scalar, bits: u64) -> String {
    format!("(_ bv{} {})", ty.truncate(bits), ty.bits())
}

/// A value, as bits or a real, and whether it is poison.
#[derive(Clone)]
pub(super) struct Meaning {
    pub value: String,
    pub poison: String,
}

/// A scalar, or the halves of a pair, each of which may be poison alone.
enum Parts {
    Whole(Meaning),
    Halves([Meaning; 2]),
}

impl Parts {
    fn whole(&self) -> Meaning {
        match self {
            Self::Whole(whole) => whole.clone(),
            Self::Halves([low, high]) => Meaning {
                value: format!("(concat {} {})", high.value, low.value),
                poison: format!("(or {} {})", low.poison, high.poison),
            },
        }
    }

    fn half(&self, side: usize) -> Meaning {
        match self {
            Self::Whole(Meaning { value, poison }) => Meaning {
                value: format!("((_ extract {} {}) {value})", 16 * side + 15, 16 * side),
                poison: poison.clone(),
            },
            Self::Halves(halves) => halves[side].clone(),
        }
    }
}

/// `own`, which is also poison where an operand is.
fn after(own: Meaning, operands: &[Meaning]) -> Meaning {
    let inherited: Vec<_> = operands.iter().map(|operand| operand.poison.as_str()).collect();
    Meaning { value: own.value, poison: format!("(or {} {})", own.poison, inherited.join(" ")) }
}

fn select(test: &str, [condition, yes, no]: [&Meaning; 3]) -> Meaning {
    let pick = |yes: &str, no: &str| format!("(ite {test} {yes} {no})");
    Meaning {
        value: pick(&yes.value, &no.value),
        poison: format!("(or {} {})", condition.poison, pick(&yes.poison, &no.poison)),
    }
}

/// Asks for inputs on which a rule breaks a law.
pub(super) struct Query {
    on_reals: bool,
    formats: Formats,
    declarations: BTreeSet<String>,
    faults: Vec<String>,
}

impl Query {
    pub fn new(rule: &Rule, left: &Term<'_>, right: &Term<'_>) -> Self {
        let mut query = Self {
            on_reals: is_on_reals(rule),
            formats: Formats::of(rule, left),
            declarations: BTreeSet::new(),
            faults: Vec::new(),
        };
        let has_floats = left.nodes().iter().any(|node| node.ty.is_float()) && !query.on_reals;
        let is_plain =
            left.nodes().iter().all(|node| !matches!(node.pattern, Pattern::Apply { flags, .. } if !flags.is_empty()));
        // The right side inherits whatever flags the left has, and they must not make it poison.
        for shared in [rule.needs].into_iter().chain(has_floats.then_some(rule.needs | Flags::NNAN | Flags::NINF)) {
            let sides = match [left, right].map(|side| query.parts(side, shared)) {
                [old @ Parts::Halves(_), new] => (0..2).map(|side| [old.half(side), new.half(side)]).collect(),
                both => vec![both.map(|side| side.whole())],
            };
            for [old, new] in sides {
                let mut same = format!("(= {} {})", old.value, new.value);
                if left.ty.is_float() && !query.on_reals {
                    let [old, new] = [&old, &new].map(|side| query.formats.float(left.ty, &side.value));
                    let zeros = format!("(and {} (fp.isZero {old}) (fp.isZero {new}))", shared.contains(Flags::NSZ));
                    same = format!("(or (= {old} {new}) {zeros})");
                }
                query.faults.push(format!("(and (not {}) (or {} (not {same})))", old.poison, new.poison));
                if rule.is_equation && is_plain && shared.is_empty() {
                    query.faults.push(format!("(and {} (not {}))", old.poison, new.poison));
                }
            }
        }
        query
    }

    /// Its commands. With `accepted`, one of those conditions must hold too.
    pub fn text(&self, accepted: Option<&[String]>) -> String {
        let declarations = Vec::from_iter(self.declarations.iter().cloned()).join(" ");
        let accepted = accepted.map_or("true".to_owned(), |conditions| conditions.join(" "));
        format!("{declarations} (assert (or {})) (assert (or {accepted}))", self.faults.join(" "))
    }

    fn declare(&mut self, name: &str, sort: &str) -> String {
        self.declarations.insert(format!("(declare-const {} {sort})", symbol(name)));
        symbol(name)
    }

    /// `shared` are the fast-math flags of every float operation.
    fn parts(&mut self, term: &Term<'_>, shared: Flags) -> Parts {
        use Kind::*;
        let Pattern::Apply { kind: kind @ (Pack | LowHalf | HighHalf | F16x2 | Bf16x2), detail, .. } = *term.pattern
        else {
            return Parts::Whole(self.meaning(term, shared));
        };
        let operands: Vec<_> = term.children.iter().map(|child| self.parts(child, shared)).collect();
        match kind.half_type() {
            Some(ty) => Parts::Halves(
                [0, 1].map(|side| self.on_half(PairFunction::ALL[usize::from(detail)], ty, side, &operands)),
            ),
            None if kind == Pack => Parts::Halves([0, 1].map(|side| operands[side].whole())),
            None => Parts::Whole(operands[0].half(usize::from(kind == HighHalf))),
        }
    }

    /// One half of an operation on pairs, which has no flags.
    fn on_half(&self, function: PairFunction, ty: Scalar, side: usize, operands: &[Parts]) -> Meaning {
        use PairFunction::*;
        let (from, operands): (_, Vec<_>) = match function {
            Round => (Scalar::F32, vec![operands[side].whole()]),
            _ => (ty, operands.iter().map(|operand| operand.half(side)).collect()),
        };
        let values: Vec<_> = operands.iter().map(|operand| operand.value.as_str()).collect();
        let own = match (function, &operands[..]) {
            (Select, [mask, yes, no]) => {
                let [is_full, is_empty] = ["#xffff", "#x0000"].map(|bits| format!("(= {} {bits})", mask.value));
                // A mask of mixed bits is left without a meaning, so that no rule may rely on one.
                let mask =
                    Meaning { poison: format!("(or {} (not (or {is_full} {is_empty})))", mask.poison), ..mask.clone() };
                return select(&is_full, [&mask, yes, no]);
            }
            (Oeq | Une | Ogt | Oge, _) => {
                let predicate = kopt_dialects::float_predicate(function.word()).expect("it is named after one");
                let truth =
                    self.formats.apply(Kind::CmpF, predicate as u8, [from, Scalar::BOOL], Flags::empty(), &values);
                Meaning { value: format!("((_ sign_extend 15) {})", truth.value), ..truth }
            }
            _ => self.formats.apply(function.on_half(), 0, [from, ty], Flags::empty(), &values),
        };
        after(own, &operands)
    }

    fn meaning(&mut self, term: &Term<'_>, shared: Flags) -> Meaning {
        let (ty, is_real) = (term.ty, self.on_reals && term.ty.is_float());
        let sure = |value| Meaning { value, poison: "false".to_owned() };
        let (kind, flags, detail) = match *term.pattern {
            Pattern::Variable(name) => {
                let sort = if is_real { "Real".to_owned() } else { format!("(_ BitVec {})", ty.bits()) };
                let value = self.declare(name, &sort);
                return match name.starts_with('#') {
                    true => sure(value),
                    false => Meaning { value, poison: self.declare(&format!("{name} is poison"), "Bool") },
                };
            }
            Pattern::Literal(text) if is_real => {
                return sure(text.strip_prefix('-').map_or(text.to_owned(), |rest| format!("(- {rest})")));
            }
            Pattern::Literal(text) => return sure(bits(ty, literal(ty, text).expect("it has this type"))),
            Pattern::Apply { kind, flags, detail, .. } => (kind, flags, detail),
        };
        let operands: Vec<_> = term.children.iter().map(|child| self.parts(child, shared).whole()).collect();
        let values: Vec<_> = operands.iter().map(|operand| operand.value.as_str()).collect();
        let from = term.children.first().map_or(ty, |child| child.ty);
        let own = match (kind, &operands[..]) {
            (Kind::Select, [condition, yes, no]) => {
                return select(&format!("(= {} #b1)", condition.value), [condition, yes, no]);
            }
            _ if kind.is_launch_id() => {
                let whole = self.declare(&format!("{kind:?} {detail}"), "(_ BitVec 64)");
                sure(format!("((_ extract {} 0) {whole})", ty.bits() - 1))
            }
            // Each address space is a window in the generic one.
            (Kind::Cast, [pointer]) => {
                let (operator, own) = if ty == Scalar::Ptr(Space::Generic) { ("bvadd", from) } else { ("bvsub", ty) };
                let window = self.declare(&format!("{own:?}"), "(_ BitVec 64)");
                sure(format!("({operator} {} {window})", pointer.value))
            }
            (Kind::Bitcast, [same]) => sure(same.value.clone()),
            _ if is_real => on_reals(kind, &values),
            _ if from.is_float() => self.formats.apply(kind, detail, [from, ty], shared, &values),
            _ => on_integers(kind, flags, Predicate::ALL[usize::from(detail)], [from, ty], &values),
        };
        after(own, &operands)
    }
}

pub(super) fn unknown(kind: Kind) -> ! {
    panic!("proofs/encoding.rs does not say what {} means", kind.name())
}

fn on_reals(kind: Kind, operands: &[&str]) -> Meaning {
    use Kind::*;
    let value = match (kind, operands) {
        (NegF, [x]) => format!("(- {x})"),
        (AddF, [x, y]) => format!("(+ {x} {y})"),
        (SubF, [x, y]) => format!("(- {x} {y})"),
        (MulF, [x, y]) => format!("(* {x} {y})"),
        (DivF, [x, y]) => return Meaning { value: format!("(/ {x} {y})"), poison: format!("(= {y} 0.0)") },
        (Fma | Mad, [x, y, z]) => format!("(+ (* {x} {y}) {z})"),
        _ => unknown(kind),
    };
    Meaning { value, poison: "false".to_owned() }
}

fn on_integers(kind: Kind, flags: Flags, predicate: Predicate, [from, ty]: [Scalar; 2], operands: &[&str]) -> Meaning {
    use Kind::*;
    let (x, y, width) = (operands[0], operands[operands.len() - 1], ty.bits());
    let number = |number: u64| bits(ty, number);
    let binary = |operator: &str| format!("({operator} {x} {y})");
    let either = |test: &str| format!("(ite {} {x} {y})", binary(test));
    let value = match kind {
        AddI | PtrAdd => binary("bvadd"),
        SubI => binary("bvsub"),
        MulI => binary("bvmul"),
        DivSI => binary("bvsdiv"),
        DivUI => binary("bvudiv"),
        RemSI => binary("bvsrem"),
        RemUI => binary("bvurem"),
        AndI => binary("bvand"),
        OrI => binary("bvor"),
        XOrI => binary("bvxor"),
        ShLI => binary("bvshl"),
        ShRSI => binary("bvashr"),
        ShRUI => binary("bvlshr"),
        MinSI => either("bvslt"),
        MaxSI => either("bvsgt"),
        MinUI => either("bvult"),
        MaxUI => either("bvugt"),
        ExtSI => format!("((_ sign_extend {}) {x})", width - from.bits()),
        ExtUI => format!("((_ zero_extend {}) {x})", width - from.bits()),
        TruncI => format!("((_ extract {} 0) {x})", width - 1),
        CountTrailingZeros => (0..width).rev().fold(number(width.into()), |higher, bit| {
            format!("(ite (= ((_ extract {bit} {bit}) {x}) #b1) {} {higher})", number(bit.into()))
        }),
        CmpI => match predicate {
            Predicate::Eq => format!("(ite (= {x} {y}) #b1 #b0)"),
            Predicate::Ne => format!("(ite (= {x} {y}) #b0 #b1)"),
            order => format!("(ite (bv{} {x} {y}) #b1 #b0)", order.word()),
        },
        _ => unknown(kind),
    };
    // A division that faults is modelled as poison.
    let mut poison = vec![match kind {
        ShLI | ShRSI | ShRUI => format!("(bvuge {y} {})", number(width.into())),
        DivSI => {
            format!("(or (= {y} {}) (and (= {x} {}) (= {y} {})))", number(0), number(1 << (width - 1)), number(!0))
        }
        DivUI | RemSI | RemUI => format!("(= {y} {})", number(0)),
        _ => "false".to_owned(),
    }];
    for (_, extend) in
        [(Flags::NSW, "sign"), (Flags::NUW, "zero")].into_iter().filter(|(flag, _)| flags.contains(*flag))
    {
        let (operator, more) = match kind {
            AddI => ("bvadd", 1),
            SubI => ("bvsub", 1),
            MulI => ("bvmul", width),
            ShLI => ("bvshl", width),
            _ => unknown(kind),
        };
        let [x, y, value] = [x, y, &value].map(|narrow| format!("((_ {extend}_extend {more}) {narrow})"));
        poison.push(format!("(distinct ({operator} {x} {y}) {value})"));
    }
    Meaning { value, poison: format!("(or {})", poison.join(" ")) }
}
