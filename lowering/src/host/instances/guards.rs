//! Index-set splitting: takes guards such as `if (id < n)` out of the loop over a block's x.
//!
//! Such a test changes its outcome at a few places in a row, which can be computed. So the row is run in stretches
//! between them, and each instance uses the outcome of its stretch's first. LLVM then unswitches the loop, and needs no
//! masked accesses to vectorise it. Stretches also end where a 32-bit index wraps, so its extension counts in 64 bits.

use kopt_dialects::{Axis, Builder, Function, Kind, Op, Predicate, Scalar, Value};
use rustc_hash::FxHashMap;

use super::{IDS, STRETCH_START, id};

/// More would cut a row into stretches too short to gain.
const MAX_GUARDS: usize = 24;

/// How far to look through a test's definition.
const SEARCH_DEPTH: u32 = 10;

/// How an integer changes from one instance to the next along x.
#[derive(Clone, Copy, PartialEq)]
enum Stride {
    Flat,
    /// By one, except where it or a narrower form of it wraps.
    Rising,
}

/// The comparisons of something that rises along x with something that does not, and the extensions of indices.
pub(super) fn find(kernel: Function<'_>) -> Vec<Op<'_>> {
    let is_guard = |op: &Op<'_>| {
        let of = |side| stride(op.operand(side), SEARCH_DEPTH);
        match op.kind() {
            Kind::CmpI => matches!([of(0), of(1)], [Some(left), Some(right)] if left != right),
            Kind::ExtSI | Kind::ExtUI => {
                stride(op.result(), SEARCH_DEPTH) == Some(Stride::Rising)
                    && op.operand(0).def_of(Kind::SimtThreadId).is_none()
            }
            _ => false,
        }
    };
    kernel.0.walk().into_iter().filter(is_guard).take(MAX_GUARDS).collect()
}

/// It is known only for values that can be computed anywhere, from ids and parameters.
fn stride(value: Value<'_>, depth: u32) -> Option<Stride> {
    use Kind::*;
    use Stride::*;
    if !matches!(value.scalar(), Scalar::I32 | Scalar::I64) || depth == 0 {
        return None;
    }
    let Some(op) = value.def() else { return (value.block()?.parent()?.kind() == Func).then_some(Flat) };
    let of_operands = || op.operands().iter().map(|&operand| stride(operand, depth - 1)).collect::<Option<Vec<_>>>();
    match op.kind() {
        SimtThreadId if op.keyword::<Axis>() == Axis::X => Some(Rising),
        kind if kind == Constant || IDS.contains(&kind) => Some(Flat),
        ExtSI | ExtUI | TruncI => Some(of_operands()?[0]),
        ShLI | ShRSI | ShRUI if op.operand(1).constant().is_none_or(|by| by >= value.scalar().bits().into()) => None,
        kind @ (AddI | SubI | MulI | AndI | OrI | XOrI | MinSI | MaxSI | MinUI | MaxUI | ShLI | ShRSI | ShRUI) => {
            match (kind, &of_operands()?[..]) {
                (_, [Flat, Flat]) => Some(Flat),
                (AddI | SubI, [Rising, Flat]) | (AddI, [Flat, Rising]) => Some(Rising),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Computes guards as the first instance of a stretch sees them.
pub(super) struct AtStart<'p, 'a> {
    builder: Builder<'a>,
    /// Those of a function with an instance's signature, whose last are the kernel's.
    parameters: &'p [Value<'a>],
    known: FxHashMap<Value<'a>, Value<'a>>,
}

impl<'p, 'a> AtStart<'p, 'a> {
    pub fn new(builder: Builder<'a>, parameters: &'p [Value<'a>]) -> Self {
        Self { builder, parameters, known: FxHashMap::default() }
    }

    /// A guard's result in this instance.
    pub fn result(&mut self, guard: Op<'a>) -> Value<'a> {
        let (builder, first) = (self.builder, self.value(guard.result()));
        if guard.kind() == Kind::CmpI {
            return first;
        }
        let [own, start] = [id(self.parameters, Kind::SimtThreadId, Axis::X), self.parameters[STRETCH_START]]
            .map(|thread| builder.resize(thread, Scalar::I64, false));
        builder.apply(Kind::AddI, &[builder.apply(Kind::SubI, &[first, start]), own])
    }

    /// It drops the overflow flags, since this speculates a value that the first instance might not compute.
    fn value(&mut self, old: Value<'a>) -> Value<'a> {
        let Some(op) = old.def() else { return self.parameters[STRETCH_START + 1 + old.position()] };
        if let Some(&known) = self.known.get(&old) {
            return known;
        }
        let operands: Vec<_> = op.operands().into_iter().map(|operand| self.value(operand)).collect();
        let (builder, ty) = (self.builder, old.scalar());
        let new = match op.kind() {
            Kind::SimtThreadId if op.keyword::<Axis>() == Axis::X => {
                builder.resize(self.parameters[STRETCH_START], ty, false)
            }
            kind if IDS.contains(&kind) => builder.resize(id(self.parameters, kind, op.keyword()), ty, false),
            Kind::Constant => builder.bits(ty, old.constant().expect("it is an integer")),
            Kind::CmpI => builder.compare(op.keyword(), operands[0], operands[1]),
            kind => builder.op(kind, &operands).value(ty),
        };
        self.known.insert(old, new);
        new
    }

    /// How many instances after the first have its outcome in every guard, as an unsigned `i64`.
    pub fn followers(&mut self, guards: &[Op<'a>]) -> Value<'a> {
        let builder = self.builder;
        // Each is a rising value, and a number at which a stretch must begin.
        let mut edges = Vec::new();
        for &guard in guards {
            let rising = if guard.kind() == Kind::CmpI { self.comparison(guard, &mut edges) } else { guard.result() };
            let rises = |value: &Value<'a>| stride(*value, SEARCH_DEPTH) == Some(Stride::Rising);
            for op in std::iter::successors(rising.def(), |op| op.operands().into_iter().find(rises)?.def()) {
                if let kind @ (Kind::ExtSI | Kind::ExtUI) = op.kind() {
                    edges.push(self.wrap(op.operand(0), kind == Kind::ExtSI));
                }
            }
        }
        edges.into_iter().fold(builder.int(Scalar::I64, -1), |least, (rising, edge)| {
            let before = builder.with_constant(Kind::SubI, builder.apply(Kind::SubI, &[edge, self.value(rising)]), 1);
            builder.apply(Kind::MinUI, &[least, builder.resize(before, Scalar::I64, false)])
        })
    }

    /// Adds a comparison's own edges, and returns its rising side.
    fn comparison(&mut self, guard: Op<'a>, edges: &mut Vec<(Value<'a>, Value<'a>)>) -> Value<'a> {
        use Predicate::*;
        let is_swapped = stride(guard.operand(0), SEARCH_DEPTH) == Some(Stride::Flat);
        let (rising, bound) = (guard.operand(is_swapped.into()), self.value(guard.operand((!is_swapped).into())));
        let predicate = if is_swapped { guard.keyword::<Predicate>().swapped() } else { guard.keyword() };
        if !matches!(predicate, Sle | Sgt | Ule | Ugt) {
            edges.push((rising, bound));
        }
        if !matches!(predicate, Slt | Sge | Ult | Uge) {
            edges.push((rising, self.builder.with_constant(Kind::AddI, bound, 1)));
        }
        edges.push(self.wrap(rising, !predicate.is_unsigned()));
        rising
    }

    fn wrap(&self, rising: Value<'a>, is_signed: bool) -> (Value<'a>, Value<'a>) {
        (rising, self.builder.bits(rising.ty(), u64::from(is_signed) << (rising.scalar().bits() - 1)))
    }
}
