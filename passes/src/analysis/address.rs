//! Address and alias analysis: each address as a root pointer and an affine offset, with its alignment.
//!
//! `&x[4 * i + 1]` for an aligned `float *x` is `x + 16·i + 4`, and is 4 modulo 16. So it cannot alias `x[4 * j]`.

use std::{cell::RefCell, rc::Rc};

use kopt_dialects::{Access, Analysis, Attr, Function, Kind, PassContext, Space, Value, names, ops};
use rustc_hash::FxHashMap;

use super::{
    affine::{Affine, Forms, Term},
    operator::Operator,
    ranges::Ranges,
};

/// The largest alignment that is tracked, as a count of trailing zeros.
const MAX_ZEROS: u32 = 10;

/// An address is `residue` modulo `modulus`, a power of two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Congruence {
    pub modulus: u64,
    pub residue: u64,
}

impl Congruence {
    fn aligned(zeros: u32) -> Self {
        Self { modulus: 1 << zeros.min(MAX_ZEROS), residue: 0 }
    }

    pub fn moved(self, bytes: u64) -> Self {
        Self { residue: self.residue.wrapping_add(bytes) % self.modulus, ..self }
    }

    fn within(self, modulus: u64) -> Self {
        let modulus = modulus.min(self.modulus);
        Self { modulus, residue: self.residue % modulus }
    }

    /// The more precise of two congruences that both hold.
    pub fn stronger(self, other: Self) -> Self {
        if other.modulus > self.modulus { other } else { self }
    }
}

/// The pointer that an address is computed from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Root<'a> {
    Parameter {
        value: Value<'a>,
        restrict: bool,
    },
    /// A private array, or a parameter that is passed by value.
    Private(Value<'a>),
    Named(&'a str),
    /// Loaded, selected, loop-carried or cast from an integer, so it may alias anything.
    Unknown(Value<'a>),
}

impl Root<'_> {
    pub fn is_restrict(self) -> bool {
        matches!(self, Self::Parameter { restrict: true, .. })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Address<'a> {
    pub root: Root<'a>,
    /// The root's address space.
    pub space: Space,
    pub offset: Affine<'a>,
    pub congruence: Congruence,
}

/// The bytes that an access touches.
#[derive(Clone, Copy)]
pub(crate) struct Footprint<'a> {
    pub address: Address<'a>,
    pub bytes: u64,
    pub writes: bool,
}

pub(crate) struct Addresses<'a> {
    pub ranges: Rc<Ranges<'a>>,
    forms: RefCell<Forms<'a>>,
    addresses: FxHashMap<Value<'a>, Address<'a>>,
}

impl Analysis for Addresses<'static> {
    type Of<'a> = Addresses<'a>;

    fn compute<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Addresses<'a> {
        Addresses::new(function, cx, cx.analysis::<Ranges>(function))
    }
}

impl<'a> Addresses<'a> {
    /// The addresses under the hypothesis that some parameters have these trailing zeros.
    pub fn supposing(function: Function<'a>, cx: &PassContext<'a>, hypotheses: &[(Value<'a>, u32)]) -> Self {
        Self::new(function, cx, Ranges::supposing(function, cx, hypotheses).into())
    }

    fn new(function: Function<'a>, cx: &PassContext<'a>, ranges: Rc<Ranges<'a>>) -> Self {
        let forms = Forms::new(cx.arena(), ranges.clone()).into();
        let mut all = Self { ranges, forms, addresses: FxHashMap::default() };
        for (value, attributes) in function.parameters() {
            let has = |name| Attr::among(&attributes, name).is_some();
            // Only a kernel's pointer parameters are roots: a device function's may alias any object of its caller.
            let root = match value.scalar().space() {
                Some(_) if has(names::BY_VALUE) => Root::Private(value),
                Some(_) if function.is_kernel() => Root::Parameter { value, restrict: has(names::NOALIAS) },
                _ => continue,
            };
            all.addresses.insert(value, all.rooted(value, root));
        }

        let mut forms = all.forms.borrow_mut();
        for op in function.0.walk() {
            let address = match op.kind() {
                Kind::Alloca => all.rooted(op.result(), Root::Private(op.result())),
                Kind::AddressOf => all.rooted(op.result(), Root::Named(ops::AddressOf(op).object())),
                Kind::Cast => all.of(ops::Cast(op).source()),
                Kind::Assume if op.result().scalar().space().is_some() => {
                    let address = all.of(ops::Assume(op).value());
                    let assumed = Congruence::aligned(all.ranges.of(op.result()).zeros);
                    Address { congruence: address.congruence.stronger(assumed), ..address }
                }
                Kind::PtrAdd => {
                    let (base, step) = (all.of(ops::PtrAdd(op).base()), forms.of(ops::PtrAdd(op).offset()));
                    let Some(offset) = forms.combine(base.offset, 1, step) else { continue };
                    let kept = Congruence::aligned(forms.zeros(step.terms)).modulus;
                    Address { offset, congruence: base.congruence.within(kept).moved(step.constant), ..base }
                }
                _ => {
                    Operator::of(op)
                        .filter(|operator| operator.ty.is_int())
                        .inspect(|&operator| forms.visit(op, operator));
                    continue;
                }
            };
            all.addresses.insert(op.result(), address);
        }
        drop(forms);
        all
    }

    /// The form of an integer's sign extension, in the atoms that the addresses use.
    pub fn form(&self, value: Value<'a>) -> Affine<'a> {
        self.forms.borrow_mut().signed(value)
    }

    /// How many low bits are zero in the sum of an offset's terms.
    pub fn zeros(&self, terms: &[Term]) -> u32 {
        self.forms.borrow().zeros(terms)
    }

    fn rooted(&self, pointer: Value<'a>, root: Root<'a>) -> Address<'a> {
        let space = pointer.scalar().space().unwrap_or(Space::Generic);
        Address {
            root,
            space,
            offset: Affine::number(0),
            congruence: Congruence::aligned(self.ranges.of(pointer).zeros),
        }
    }

    pub fn of(&self, pointer: Value<'a>) -> Address<'a> {
        self.addresses.get(&pointer).copied().unwrap_or_else(|| self.rooted(pointer, Root::Unknown(pointer)))
    }

    pub fn footprint(&self, access: &Access<'a>) -> Footprint<'a> {
        let mut address = self.of(access.address);
        address.congruence = address.congruence.stronger(Congruence::aligned(access.align.trailing_zeros()));
        Footprint { address, bytes: access.ty.bytes(), writes: access.stored.is_some() }
    }
}

/// A root and the variable terms of an offset. Addresses of one family differ by a constant.
pub(crate) type Family<'a> = (Root<'a>, &'a [Term]);

impl<'a> Address<'a> {
    pub fn family(&self) -> Family<'a> {
        (self.root, self.offset.terms)
    }
}

impl Footprint<'_> {
    /// Must-alias: whether the two touch exactly the same bytes.
    pub fn coincides(&self, other: &Self) -> bool {
        (self.address.root, self.address.offset, self.bytes) == (other.address.root, other.address.offset, other.bytes)
    }

    /// Whether the two may alias and one writes, so that they cannot be reordered.
    pub fn conflicts(&self, other: &Self) -> bool {
        let (a, b) = (self.address, other.address);
        if !(self.writes || other.writes) || no_alias(a, b) {
            return false;
        }
        // Whether the two overlap, if `other` starts `distance` bytes later, modulo `mask + 1`.
        let overlap =
            |distance: u64, mask: u64| distance & mask < self.bytes || distance.wrapping_neg() & mask < other.bytes;
        if a.root == b.root && a.offset.terms == b.offset.terms {
            return overlap(b.offset.constant.wrapping_sub(a.offset.constant), u64::MAX);
        }
        overlap(
            b.congruence.residue.wrapping_sub(a.congruence.residue),
            a.congruence.modulus.min(b.congruence.modulus) - 1,
        )
    }
}

/// No-alias, from the address spaces and the underlying objects alone.
pub(crate) fn no_alias<'a>(a: Address<'a>, b: Address<'a>) -> bool {
    let spaces = [a.space, b.space];
    if spaces.contains(&Space::Constant) || a.space != b.space && !spaces.contains(&Space::Generic) {
        return true;
    }
    match (a.root, b.root) {
        (Root::Unknown(_), _) | (_, Root::Unknown(_)) => false,
        (Root::Named(x), Root::Named(y)) => x != y,
        (Root::Parameter { value: x, .. }, Root::Parameter { value: y, .. }) => {
            x != y && (a.root.is_restrict() || b.root.is_restrict())
        }
        // The host can pass the address of a named object in global memory.
        (Root::Named(_), Root::Parameter { restrict, .. }) => restrict || a.space == Space::Shared,
        (Root::Parameter { .. }, Root::Named(_)) => no_alias(b, a),
        (x, y) => x != y,
    }
}
