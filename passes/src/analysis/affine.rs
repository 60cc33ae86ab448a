//! Affine forms, like the additive part of scalar evolution: integers as
//! `Σ coefficient·atom + constant`, with wrap-around respected.
//!
//! A form is a number modulo 2⁶⁴. For a narrower value there are three: one that agrees with it in its own bits, its
//! sign extension, and its zero extension. An extension distributes over a sum only if the sum cannot wrap. If it can,
//! the extended sum becomes an atom, and only the constant's low bits, which cannot carry, stay outside: as a `u8`,
//! `4i + 6` is `atom(4i + 4) + 2`, which is next to `4i + 7` but not to `4i + 8`.

use std::rc::Rc;

use bumpalo::Bump;
use kopt_dialects::{Flags, Kind, Op, Scalar, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{operator::Operator, range::Range, ranges::Ranges};

/// A longer sum becomes an atom, which keeps the analysis linear.
const MAX_TERMS: usize = 12;

/// An atom's number, and its coefficient.
pub(crate) type Term = (u32, u64);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Affine<'a> {
    /// Sorted by atom, with no zero coefficient.
    pub terms: &'a [Term],
    pub constant: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum View {
    Modular,
    Signed,
    Unsigned,
}

#[derive(PartialEq, Eq, Hash)]
enum Atom<'a> {
    Opaque(Value<'a>),
    /// A form truncated to a type, then extended.
    Extended(View, Scalar, Affine<'a>),
}

pub(crate) struct Forms<'a> {
    arena: &'a Bump,
    ranges: Rc<Ranges<'a>>,
    forms: FxHashMap<(Value<'a>, View), Affine<'a>>,
    atoms: FxHashMap<Atom<'a>, u32>,
    /// Each atom's trailing zeros, by its number.
    atom_zeros: Vec<u32>,
}

impl Affine<'_> {
    pub const fn number(constant: u64) -> Self {
        Self { terms: &[], constant }
    }
}

impl<'a> Forms<'a> {
    pub fn new(arena: &'a Bump, ranges: Rc<Ranges<'a>>) -> Self {
        Self { arena, ranges, forms: FxHashMap::default(), atoms: FxHashMap::default(), atom_zeros: Vec::new() }
    }

    /// Works out an operation's forms from its operands'. Visiting in program order needs no recursion.
    pub fn visit(&mut self, op: Op<'a>, operator: Operator) {
        let views: &[View] =
            if operator.ty.bits() == 64 { &[View::Modular] } else { &[View::Modular, View::Signed, View::Unsigned] };
        for &view in views {
            if let Some(form) = self.derive(op, operator, view) {
                self.forms.insert((op.result(), view), form);
            }
        }
    }

    /// The form of a 64-bit value.
    pub fn of(&mut self, value: Value<'a>) -> Affine<'a> {
        self.view(value, View::Modular)
    }

    /// The form of an integer's sign extension.
    pub fn signed(&mut self, value: Value<'a>) -> Affine<'a> {
        self.view(value, View::Signed)
    }

    /// How many low bits are zero in the sum of `terms`.
    pub fn zeros(&self, terms: &[Term]) -> u32 {
        let each =
            terms.iter().map(|&(atom, coefficient)| self.atom_zeros[atom as usize] + coefficient.trailing_zeros());
        each.fold(64, u32::min)
    }

    /// `left + factor·right`, unless that has too many terms.
    pub fn combine(&self, left: Affine<'a>, factor: u64, right: Affine<'a>) -> Option<Affine<'a>> {
        let constant = left.constant.wrapping_add(factor.wrapping_mul(right.constant));
        if right.terms.is_empty() {
            return Some(Affine { constant, ..left });
        }
        let mut terms = SmallVec::<[Term; MAX_TERMS]>::from_slice(left.terms);
        for &(atom, coefficient) in right.terms {
            let scaled = coefficient.wrapping_mul(factor);
            match terms.binary_search_by_key(&atom, |term| term.0) {
                Ok(index) => terms[index].1 = terms[index].1.wrapping_add(scaled),
                Err(index) => terms.insert(index, (atom, scaled)),
            }
        }
        terms.retain(|term| term.1 != 0);
        (terms.len() <= MAX_TERMS).then(|| Affine { terms: self.arena.alloc_slice_copy(&terms), constant })
    }

    fn view(&mut self, value: Value<'a>, view: View) -> Affine<'a> {
        let (ty, range) = (value.scalar(), self.ranges.of(value));
        let view = match view {
            _ if ty.bits() == 64 => View::Modular,
            View::Unsigned if range.min >= 0 => View::Signed,
            view => view,
        };
        if let Some(number) = range.constant() {
            return Affine::number(if view == View::Unsigned { ty.truncate(number as u64) } else { number as u64 });
        }
        if let Some(&form) = self.forms.get(&(value, view)) {
            return form;
        }
        let form = match view {
            View::Modular => self.atom(Atom::Opaque(value), range.zeros),
            _ => {
                let modular = self.view(value, View::Modular);
                self.extend(modular, ty, view)
            }
        };
        self.forms.insert((value, view), form);
        form
    }

    fn atom(&mut self, atom: Atom<'a>, zeros: u32) -> Affine<'a> {
        let number = *self.atoms.entry(atom).or_insert_with(|| {
            self.atom_zeros.push(zeros);
            self.atom_zeros.len() as u32 - 1
        });
        Affine { terms: self.arena.alloc_slice_copy(&[(number, 1)]), constant: 0 }
    }

    /// The extension of a sum that may have wrapped.
    fn extend(&mut self, modular: Affine<'a>, ty: Scalar, view: View) -> Affine<'a> {
        let cut = modular.terms.iter().map(|&(atom, coefficient)| (atom, ty.truncate(coefficient)));
        let terms =
            self.arena.alloc_slice_copy(&cut.filter(|term| term.1 != 0).collect::<SmallVec<[Term; MAX_TERMS]>>());
        // The sign bit stays in the atom.
        let zeros = self.zeros(terms).min(ty.bits() - 1);
        let low = modular.constant & ((1 << zeros) - 1);
        let high = Affine { terms, constant: ty.truncate(modular.constant - low) };
        Affine { constant: low, ..self.atom(Atom::Extended(view, ty, high), zeros) }
    }

    /// The form of `op`'s result, if it follows from those of its operands.
    fn derive(&mut self, op: Op<'a>, operator: Operator, view: View) -> Option<Affine<'a>> {
        use Kind::*;
        if !matches!(operator.kind, AddI | SubI | MulI | ShLI | OrI | ExtSI | ExtUI | TruncI) {
            return None;
        }
        let (operands, ranges) = (op.operands(), self.ranges.of_operands(op));
        let is_exact = match view {
            View::Modular => true,
            View::Signed => operator.flags.contains(Flags::NSW) || Range::never_overflows(operator, &ranges),
            View::Unsigned => operator.flags.contains(Flags::NUW),
        };
        let zero = Affine::number(0);
        match (operator.kind, &operands[..]) {
            (ExtUI, &[x]) => Some(self.view(x, View::Unsigned)),
            (ExtSI, &[x]) if view != View::Unsigned => Some(self.view(x, View::Signed)),
            (TruncI, &[x]) if is_exact => Some(self.view(x, view)),
            (OrI, &[x, y]) => {
                // An `or` of disjoint bits is an addition with no carry.
                let bits =
                    y.signed_constant().filter(|&bits| bits >= 0 && 64 - bits.leading_zeros() <= ranges[0].1.zeros)?;
                let base = self.view(x, view);
                self.combine(base, 1, Affine::number(bits as u64))
            }
            (AddI | SubI | MulI | ShLI, &[x, y]) if is_exact => {
                let (left, right) = (self.view(x, view), self.view(y, view));
                match operator.kind {
                    AddI => self.combine(left, 1, right),
                    SubI => self.combine(left, u64::MAX, right),
                    ShLI => self.combine(zero, 1 << y.constant().filter(|&by| by < operator.ty.bits().into())?, left),
                    _ if right.terms.is_empty() => self.combine(zero, right.constant, left),
                    _ if left.terms.is_empty() => self.combine(zero, left.constant, right),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
