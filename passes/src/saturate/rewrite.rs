//! Matches rules and applies them, until nothing changes or the budget is spent.
//!
//! egg's own patterns compare whole nodes. These must instead ask for some flags among any others, try both
//! orders of commutative operands, and see through stand-ins.

use egg::Id;
use kopt_dialects::{Flags, Kind, Scalar};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    graph::{self, Children, Graph, Head, Node},
    pattern::{Bindings, Match, Pattern, Rule, result_type, root_type},
};
use crate::analysis::{fold::literal, operator::Operator};

/// How often one rule is applied to one class in an iteration.
const MAX_MATCHES: usize = 4;

/// How many stand-ins in a row a pattern sees through.
const MAX_STAND_INS: u32 = 3;

#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub iterations: usize,
    /// The e-graph may reach this many times its first size.
    pub growth: usize,
}

/// The rules, by the operation at the root of their left side.
pub(super) type RuleSet = FxHashMap<Kind, Vec<Rule>>;

/// Whether the rule's guard accepts a match of type `ty` with these variables.
#[cfg(test)]
pub(super) fn admits(graph: &Graph, rule: &Rule, variables: &[(&'static str, Id)], ty: Scalar) -> bool {
    let bindings = Bindings { variables: variables.into(), shared_flags: Flags::all(), is_plain: true };
    rule.guard.is_none_or(|guard| guard(&Match { graph, bindings: &bindings, ty }))
}

pub(super) struct Outcome<'r> {
    /// A rule's name for each time that it changed the e-graph.
    pub fired: Vec<&'r str>,
    /// The option of the pass whose budget ran out.
    pub exhausted: Option<&'static str>,
}

pub(super) fn saturate<'r>(graph: &mut Graph, rules: &'r RuleSet, budget: Budget) -> Outcome<'r> {
    // Small blocks get room to spare.
    let max_nodes = (graph.nodes().len() + 64).saturating_mul(budget.growth);
    graph.rebuild();
    let mut fired = Vec::new();
    for _ in 0..budget.iterations {
        let (before, mut next) = (fired.len(), 0);
        // Oldest first, and new nodes too, so that one iteration carries a change from operands to their users.
        while next < graph.nodes().len() && graph.nodes().len() < max_nodes {
            rewrite_node(graph, rules, Id::from(next), &mut fired);
            next += 1;
        }
        graph.rebuild();
        if fired.len() == before {
            return Outcome { fired, exhausted: (graph.nodes().len() >= max_nodes).then_some("max-growth") };
        }
    }
    Outcome { fired, exhausted: Some("max-rounds") }
}

fn rewrite_node<'r>(graph: &mut Graph, rules: &'r RuleSet, id: Id, fired: &mut Vec<&'r str>) {
    let node = graph.id_to_node(id).clone();
    let Head::Apply(Operator { kind, ty, .. }) = node.head else { return };
    for rule in rules.get(&kind).into_iter().flatten() {
        if graph[id].data.constant.is_some() {
            break;
        }
        let mut matches = SmallVec::<[Bindings; MAX_MATCHES]>::new();
        let start = Bindings { variables: SmallVec::new(), shared_flags: Flags::all(), is_plain: true };
        Matcher { graph, rule }.node(&rule.left, &node, &start, &mut |bindings| {
            if matches.len() < MAX_MATCHES && (Match { graph, bindings, ty }).suits(rule) {
                matches.push(bindings.clone());
            }
        });
        for bindings in matches {
            let new = instantiate(graph, &rule.right, &bindings, ty, ty);
            assert_eq!(graph[new].data.ty, ty, "the rule {} changes the type", rule.name);
            let has_changed =
                if rule.is_equation && bindings.is_plain { graph.union(id, new) } else { graph::allow(graph, id, new) };
            fired.extend(has_changed.then_some(rule.name.as_str()));
        }
    }
}

struct Matcher<'m> {
    graph: &'m Graph,
    rule: &'m Rule,
}

type Found<'f> = &'f mut dyn FnMut(&Bindings);

impl Matcher<'_> {
    fn class(&self, pattern: &Pattern, id: Id, bindings: &Bindings, stand_ins: u32, found: Found<'_>) {
        let class = &self.graph[id];
        match *pattern {
            Pattern::Literal(text) => {
                if class.data.constant.is_some_and(|bits| literal(class.data.ty, text) == Some(bits)) {
                    found(bindings);
                }
            }
            Pattern::Variable(name) => match bindings.get(name) {
                Some(bound) if self.graph.find(bound) == class.id => found(bindings),
                None if name.starts_with('?') || class.data.constant.is_some() => {
                    let mut bindings = bindings.clone();
                    bindings.variables.push((name, class.id));
                    found(&bindings);
                }
                _ => {}
            },
            Pattern::Apply { .. } if class.data.constant.is_some() => {}
            Pattern::Apply { .. } if class.data.is_rounded && self.rule.needs.contains(Flags::CONTRACT) => {}
            Pattern::Apply { .. } => {
                // A rule without fast-math flags must not match through a float's stand-in, which may round
                // differently.
                let sees_through = stand_ins > 0 && (!class.data.ty.is_float() || !self.rule.needs.is_empty());
                for node in &class.nodes {
                    match node.head {
                        Head::StandIn(_) if sees_through => {
                            let crossed = Bindings { is_plain: false, ..bindings.clone() };
                            self.class(pattern, node.children[0], &crossed, stand_ins - 1, found);
                        }
                        _ => self.node(pattern, node, bindings, found),
                    }
                }
            }
        }
    }

    fn node(&self, pattern: &Pattern, node: &Node, bindings: &Bindings, found: Found<'_>) {
        let (Pattern::Apply { kind, flags, detail, children }, Head::Apply(operator)) = (pattern, node.head) else {
            return;
        };
        // Negation is exact, so it needs no fast-math flag.
        let granted = if *kind == Kind::NegF { Flags::all() } else { operator.flags };
        if (operator.kind, operator.detail) != (*kind, *detail) || !granted.contains(*flags | self.rule.needs) {
            return;
        }
        let is_plain = bindings.is_plain && operator.flags.is_empty();
        let bindings = Bindings { shared_flags: bindings.shared_flags & granted, is_plain, ..bindings.clone() };
        self.children(children, &node.children, &bindings, found);
        if kind.is_commutative() && node.children[0] != node.children[1] {
            let mut swapped = node.children.clone();
            swapped.swap(0, 1);
            self.children(children, &swapped, &bindings, found);
        }
    }

    fn children(&self, patterns: &[Pattern], classes: &[Id], bindings: &Bindings, found: Found<'_>) {
        match patterns.split_first() {
            None => found(bindings),
            Some((first, rest)) => {
                self.class(first, classes[0], bindings, MAX_STAND_INS, &mut |more| {
                    self.children(rest, &classes[1..], more, found)
                });
            }
        }
    }
}

/// Adds the right side. `root` is the type of the whole; `expected` is that of a literal here.
fn instantiate(graph: &mut Graph, pattern: &Pattern, bindings: &Bindings, root: Scalar, expected: Scalar) -> Id {
    match pattern {
        Pattern::Variable(name) => bindings.get(name).expect("the left side binds it"),
        Pattern::Literal(text) => {
            graph::add(graph, Head::Constant(expected, literal(expected, text).expect("it fits its type")), &[])
        }
        Pattern::Apply { kind, flags, detail, children: patterns } => {
            let (mut children, mut latest) = (Children::new(), root);
            for pattern in patterns {
                children.push(instantiate(graph, pattern, bindings, root_type(*kind, *detail, root), latest));
                latest = graph[children[children.len() - 1]].data.ty;
            }
            let ty = result_type(*kind, root, latest);
            let inherits = ty.is_float()
                && !matches!(kind, Kind::NegF | Kind::Select | Kind::Bitcast | Kind::LowHalf | Kind::HighHalf)
                && bindings.shared_flags != Flags::all();
            let flags = if inherits { bindings.shared_flags } else { *flags };
            graph::add(graph, Head::Apply(Operator { kind: *kind, ty, flags, detail: *detail }), &children)
        }
    }
}
