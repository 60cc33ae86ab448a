//! The rules whose right side is one of their operands, applied straight to the IR, as in LLVM's InstSimplify.
//!
//! `x + 0` and `(x + y) - y` become `x` with no e-graph, so passes that must be quick share the proven rules.

use std::sync::LazyLock;

use kopt_dialects::{Kind, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    pattern::{Pattern, Rule},
    rules,
};
use crate::analysis::{fold::literal, operator::Operator};

type Bindings<'a> = SmallVec<[(&'static str, Value<'a>); 3]>;

/// Each left side, with the variable that it simplifies to.
static IDENTITIES: LazyLock<FxHashMap<Kind, Vec<(&Pattern, &str)>>> = LazyLock::new(|| {
    let identity = |rule: &'static Rule| match rule.right {
        Pattern::Variable(name) if rule.guard.is_none() && rule.needs.is_empty() => Some((&rule.left, name)),
        _ => None,
    };
    rules::all().iter().map(|(&kind, rules)| (kind, rules.iter().filter_map(identity).collect())).collect()
});

/// An existing value that may replace the result of `op`.
pub(crate) fn simplify<'a>(op: Op<'a>, operator: Operator) -> Option<Value<'a>> {
    IDENTITIES.get(&operator.kind)?.iter().find_map(|&(left, name)| {
        let bindings = match_operands(left, op, operator, Bindings::new())?;
        bound(&bindings, name).filter(|value| value.scalar() == operator.ty)
    })
}

fn bound<'a>(bindings: &Bindings<'a>, name: &str) -> Option<Value<'a>> {
    bindings.iter().find(|binding| binding.0 == name).map(|binding| binding.1)
}

fn match_operands<'a>(
    pattern: &Pattern,
    op: Op<'a>,
    operator: Operator,
    bindings: Bindings<'a>,
) -> Option<Bindings<'a>> {
    let Pattern::Apply { kind, flags, detail, children } = pattern else { return None };
    if (operator.kind, operator.detail) != (*kind, *detail) || !operator.flags.contains(*flags) {
        return None;
    }
    let match_all = |operands: &[Value<'a>]| {
        children.iter().zip(operands).try_fold(bindings.clone(), |so_far, (child, &it)| match_value(child, it, so_far))
    };
    let mut operands = op.operands();
    match_all(&operands).or_else(|| {
        kind.is_commutative().then(|| operands.swap(0, 1))?;
        match_all(&operands)
    })
}

fn match_value<'a>(pattern: &Pattern, value: Value<'a>, mut bindings: Bindings<'a>) -> Option<Bindings<'a>> {
    match *pattern {
        Pattern::Literal(text) => (value.constant()? == literal(value.scalar(), text)?).then_some(bindings),
        Pattern::Variable(name) => {
            match bound(&bindings, name) {
                Some(earlier) => (earlier == value).then_some(())?,
                None if name.starts_with('?') || value.constant().is_some() => bindings.push((name, value)),
                None => return None,
            }
            Some(bindings)
        }
        Pattern::Apply { kind, .. } => {
            let op = value.def_of(kind)?;
            match_operands(pattern, op, Operator::of(op)?, bindings)
        }
    }
}
