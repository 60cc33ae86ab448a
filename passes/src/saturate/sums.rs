//! Reassociation: adds two forms of a `reassoc` sum, as one chain of `fma`s and with common factors taken out.
//!
//! Taking out the commonest factor, again and again, gives a polynomial its Horner form. Rules for associativity and
//! distributivity would find these too, but only after filling the e-graph with every other grouping.

use egg::Id;
use indexmap::IndexMap;
use kopt_dialects::{Flags, Kind, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{self, Graph, Head};
use crate::analysis::fold::literal;

const NEEDED: Flags = Flags::CONTRACT.union(Flags::REASSOC);

/// The search for common factors is quadratic, so it skips longer sums and products.
const MAX_FACTORS: usize = 512;

#[derive(Clone)]
struct Term {
    negated: bool,
    /// With none, the term is 1.
    factors: SmallVec<[Id; 4]>,
}

fn is_sum(op: Op<'_>) -> bool {
    matches!(op.kind(), Kind::AddF | Kind::SubF | Kind::Fma | Kind::Mad) && op.flags().contains(NEEDED)
}

/// The operation that makes `value`, and its only user, if the two may be regrouped as one.
fn only_use(value: Value<'_>) -> Option<(Op<'_>, Op<'_>, usize)> {
    let (user, position) = value.only_use()?;
    let def = value.def().filter(|def| def.block() == user.block() && (def.flags() & user.flags()).contains(NEEDED))?;
    Some((def, user, position))
}

/// Whether `value` can be folded into its user's sum.
fn is_absorbed(value: Value<'_>) -> bool {
    only_use(value).is_some_and(|(def, user, position)| match user.kind() {
        Kind::Fma | Kind::Mad => position == 2,
        // `-(a + b)` and `-a - b` can be zeros of different signs.
        Kind::SubF if position == 1 && def.kind() != Kind::MulF => (user.flags() & def.flags()).contains(Flags::NSZ),
        _ => is_sum(user),
    })
}

/// `classes` holds the class of each operand of the block's arithmetic.
pub(super) fn offer_forms<'a>(graph: &mut Graph, root: Op<'a>, classes: &FxHashMap<Value<'a>, Id>) {
    if !is_sum(root) || is_absorbed(root.result()) {
        return;
    }
    let (sum, mut flags) = (root.result(), root.flags());
    let terms = flatten(sum, &mut flags);
    let products = terms.iter().filter(|(_, factors)| factors.len() > 1).count();
    let term = |negated, factors: &[Value<'a>]| Term {
        negated,
        factors: factors.iter().map(|factor| classes[factor]).collect(),
    };
    // The pattern rules cover smaller sums.
    if products >= 2 && terms.len() >= 4 {
        let chain = Writer { graph, flags, like: classes[&sum] }
            .chain(terms.iter().map(|(negated, factors)| term(*negated, factors)).collect());
        graph::allow(graph, classes[&sum], chain);
    }

    let terms: Vec<_> =
        terms.into_iter().map(|(negated, factors)| term(negated, &split(factors, &mut flags))).collect();
    if !flags.contains(Flags::NSZ) || terms.iter().map(|term| term.factors.len()).sum::<usize>() > MAX_FACTORS {
        return;
    }
    let mut writer = Writer { graph, flags, like: classes[&sum] };
    if commonest_factor(&terms).is_some() {
        let factored = writer.factored(terms.clone());
        graph::allow(writer.graph, classes[&sum], factored);
    }
    // A constant that scales the whole sum may fold into the constants of its terms.
    let scaling = only_use(sum).filter(|(_, user, _)| user.kind() == Kind::MulF && user.flags().contains(Flags::NSZ));
    if let Some((_, user, position)) =
        scaling.filter(|&(_, user, position)| user.operand(1 - position).constant().is_some())
    {
        let scale = classes[&user.operand(1 - position)];
        writer.flags &= user.flags();
        let scaled = writer.scaled(terms, scale);
        graph::allow(graph, classes[&user.result()], scaled);
    }
}

type Factors<'a> = SmallVec<[Value<'a>; 4]>;

/// The terms of a sum, each with its sign and one or two factors. Narrows `flags` to those that all the parts have.
fn flatten<'a>(sum: Value<'a>, flags: &mut Flags) -> Vec<(bool, Factors<'a>)> {
    let (mut terms, mut pending) = (Vec::new(), vec![(sum, false)]);
    while let Some((value, negated)) = pending.pop() {
        let is_inside = |op: &Op<'a>| value == sum || (is_sum(*op) || op.kind() == Kind::MulF) && is_absorbed(value);
        let Some(op) = value.def().filter(is_inside) else {
            terms.push((negated, [value].into_iter().collect()));
            continue;
        };
        *flags &= op.flags();
        match op.kind() {
            Kind::AddF | Kind::SubF => {
                pending.extend([(op.operand(1), negated != (op.kind() == Kind::SubF)), (op.operand(0), negated)])
            }
            _ => {
                terms.push((negated, op.operands()[..2].into()));
                pending.extend(op.operands().get(2).map(|&addend| (addend, negated)));
            }
        }
    }
    terms
}

/// The same product, with the factors that are products themselves taken apart.
fn split<'a>(mut pending: Factors<'a>, flags: &mut Flags) -> Factors<'a> {
    let mut factors = Factors::new();
    while let Some(value) = pending.pop() {
        match only_use(value).filter(|(def, ..)| def.kind() == Kind::MulF) {
            Some((product, ..)) => {
                *flags &= product.flags();
                pending.extend(product.operands());
            }
            None => factors.push(value),
        }
    }
    factors
}

/// The factor that the most terms have, if two do.
fn commonest_factor(terms: &[Term]) -> Option<Id> {
    let mut counts = IndexMap::<Id, usize>::new();
    for Term { factors, .. } in terms {
        let distinct = factors.iter().enumerate().filter(|&(index, factor)| !factors[..index].contains(factor));
        distinct.for_each(|(_, &factor)| *counts.entry(factor).or_default() += 1);
    }
    counts.into_iter().filter(|&(_, count)| count > 1).max_by_key(|&(_, count)| count).map(|(factor, _)| factor)
}

struct Writer<'g> {
    graph: &'g mut Graph,
    flags: Flags,
    /// A class of the sum's type.
    like: Id,
}

impl Writer<'_> {
    fn add(&mut self, kind: Kind, children: &[Id]) -> Id {
        graph::add_real(self.graph, kind, if kind == Kind::NegF { Flags::empty() } else { self.flags }, children)
    }

    fn scaled(&mut self, mut terms: Vec<Term>, scale: Id) -> Id {
        for term in &mut terms {
            match term.factors.iter().position(|&factor| self.graph[factor].data.constant.is_some()) {
                Some(index) => term.factors[index] = self.add(Kind::MulF, &[term.factors[index], scale]),
                None => term.factors.push(scale),
            }
        }
        self.factored(terms)
    }

    fn factored(&mut self, mut terms: Vec<Term>) -> Id {
        while let Some(common) = commonest_factor(&terms) {
            let (mut sharing, rest): (Vec<_>, _) = terms.into_iter().partition(|term| term.factors.contains(&common));
            for term in &mut sharing {
                term.factors.remove(term.factors.iter().position(|&factor| factor == common).expect("it has it"));
            }
            terms = rest;
            terms.push(Term { negated: false, factors: [common, self.factored(sharing)].into_iter().collect() });
        }
        self.chain(terms)
    }

    /// The plain terms first, so that every product has something to be added to.
    fn chain(&mut self, mut terms: Vec<Term>) -> Id {
        terms.sort_by_key(|term| term.factors.len() > 1);
        let mut sum = None;
        for Term { negated, mut factors } in terms {
            factors.sort_by_key(|&factor| self.graph[factor].data.constant.is_none());
            let last = if factors.len() > 1 { factors.pop() } else { None };
            let product = factors.into_iter().reduce(|left, right| self.add(Kind::MulF, &[left, right]));
            let product = product.unwrap_or_else(|| self.one());
            let first = if negated { self.add(Kind::NegF, &[product]) } else { product };
            sum = Some(match (sum, last) {
                (Some(sum), Some(last)) => self.add(Kind::Fma, &[first, last, sum]),
                (Some(sum), None) => self.add(Kind::AddF, &[sum, first]),
                (None, Some(last)) => self.add(Kind::MulF, &[first, last]),
                (None, None) => first,
            });
        }
        sum.expect("there are terms")
    }

    fn one(&mut self) -> Id {
        let ty = self.graph[self.like].data.ty;
        graph::add(self.graph, Head::Constant(ty, literal(ty, "1.0").expect("it is a float")), &[])
    }
}
