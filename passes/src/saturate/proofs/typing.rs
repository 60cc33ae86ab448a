//! Patterns have no types. This finds those that they can match at, and those that a rule's right side then gets.

use std::collections::BTreeMap;

use kopt_dialects::{Keyword, Kind, PairFunction, Scalar, Space};

use crate::{
    analysis::fold::literal,
    saturate::pattern::{Pattern, result_type, root_type},
};

/// A pattern with a type at each node.
#[derive(Clone)]
pub(super) struct Term<'p> {
    pub pattern: &'p Pattern,
    pub ty: Scalar,
    pub children: Vec<Term<'p>>,
}

impl Term<'_> {
    pub fn nodes(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::nodes)).collect()
    }

    fn occurrences(&self) -> impl Iterator<Item = (&'static str, Scalar)> {
        self.nodes().into_iter().filter_map(|node| match *node.pattern {
            Pattern::Variable(name) => Some((name, node.ty)),
            _ => None,
        })
    }

    pub fn variables(&self) -> BTreeMap<&'static str, Scalar> {
        self.occurrences().collect()
    }
}

/// Whether an operation can take these operands and give this result.
fn fits(kind: Kind, detail: u8, ty: Scalar, operands: &[Scalar]) -> bool {
    use Kind::*;
    let are_ints = |from: Scalar| from.is_int() && ty.is_int();
    match (kind, operands) {
        (_, []) => kind.is_launch_id() && [Scalar::I32, Scalar::I64].contains(&ty),
        (ExtSI | ExtUI, &[from]) => are_ints(from) && from.bits() < ty.bits(),
        (TruncI, &[from]) => are_ints(from) && from.bits() > ty.bits(),
        (ExtF, &[from]) => from.is_float() && ty.is_float() && from.bits() < ty.bits(),
        (TruncF, &[from]) => from.is_float() && ty.is_float() && from.bits() > ty.bits(),
        (CmpF, &[left, right]) => ty == Scalar::BOOL && left.is_float() && left == right,
        (Pack, _) => ty == Scalar::I32 && operands == [root_type(kind, detail, ty); 2],
        (LowHalf | HighHalf, &[word]) => word == Scalar::I32 && ty.is_half(),
        (F16x2 | Bf16x2, _) => {
            let operand = if PairFunction::ALL[usize::from(detail)] == PairFunction::Round { Scalar::F32 } else { ty };
            ty == Scalar::I32 && operands.iter().all(|&it| it == operand)
        }
        (Bitcast, &[from]) => from.bits() == ty.bits() && from.space().or(ty.space()).is_none(),
        (Cast, &[from]) => {
            from.space().zip(ty.space()).is_some_and(|(from, to)| (from == Space::Generic) != (to == Space::Generic))
        }
        (PtrAdd, &[base, offset]) => base == ty && ty.space().is_some() && offset == Scalar::I64,
        (CmpI, &[left, right]) => ty == Scalar::BOOL && left.is_int() && left == right,
        (Select, &[condition, yes, no]) => condition == Scalar::BOOL && yes == ty && no == ty,
        _ => {
            let is_real = kind.name().ends_with('f') || matches!(kind, Fma | Mad);
            (if is_real { ty.is_float() } else { ty.is_int() }) && operands.iter().all(|&operand| operand == ty)
        }
    }
}

fn node<'p>(pattern: &'p Pattern, ty: Scalar, children: Vec<Term<'p>>) -> Option<Term<'p>> {
    let is_right = match *pattern {
        Pattern::Variable(name) => name.starts_with('?') || ty.space().is_none(),
        Pattern::Literal(text) => {
            ty.space().is_none() && text.contains('.') == ty.is_float() && literal(ty, text).is_some()
        }
        Pattern::Apply { kind, detail, .. } => {
            fits(kind, detail, ty, &children.iter().map(|child| child.ty).collect::<Vec<_>>())
        }
    };
    is_right.then_some(Term { pattern, ty, children })
}

/// Every way to give the pattern these types.
pub(super) fn left_sides<'p>(pattern: &'p Pattern, types: &[Scalar]) -> Vec<Term<'p>> {
    let mut operand_lists = vec![Vec::new()];
    if let Pattern::Apply { children, .. } = pattern {
        for choices in children.iter().map(|child| left_sides(child, types)) {
            let longer =
                |list: Vec<_>| choices.iter().map(move |choice| [&list[..], std::slice::from_ref(choice)].concat());
            operand_lists = operand_lists.into_iter().flat_map(longer).collect();
        }
    }
    let terms =
        operand_lists.iter().flat_map(|operands| types.iter().filter_map(|&ty| node(pattern, ty, operands.clone())));
    let is_consistent = |term: &Term<'_>| {
        let variables = term.variables();
        term.occurrences().all(|(name, ty)| variables[name] == ty)
    };
    terms.filter(is_consistent).collect()
}

/// The right side with the types that the notation gives it, if those make sense.
pub(super) fn right_side<'p>(pattern: &'p Pattern, left: &Term<'_>) -> Option<Term<'p>> {
    typed(pattern, &left.variables(), left.ty, left.ty)
}

/// `root` is the type of the whole, and `expected` that of a number here.
fn typed<'p>(
    pattern: &'p Pattern,
    variables: &BTreeMap<&str, Scalar>,
    root: Scalar,
    expected: Scalar,
) -> Option<Term<'p>> {
    let (kind, detail, patterns) = match pattern {
        Pattern::Variable(name) => return node(pattern, *variables.get(name)?, Vec::new()),
        Pattern::Literal(_) => return node(pattern, expected, Vec::new()),
        Pattern::Apply { kind, detail, children, .. } => (*kind, *detail, children),
    };
    let mut children = Vec::<Term<'p>>::new();
    let latest = |children: &[Term<'p>]| children.last().map_or(root, |child| child.ty);
    for child in patterns {
        children.push(typed(child, variables, root_type(kind, detail, root), latest(&children))?);
    }
    let ty = result_type(kind, root, latest(&children));
    node(pattern, ty, children)
}
