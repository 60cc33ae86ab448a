//! The e-graph's language, and what is known of each class.
//!
//! Equality in an e-graph is symmetric and global, and most useful rewrites are neither: a fused `fma` may replace
//! `a * b + c`, but not the other way round. So only an exact equation merges classes. Any other rewrite gives
//! the class a *stand-in* node that points at the new form. No two classes share a stand-in, so no such rewrite
//! can make two values equal.

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use kopt_dialects::{Hints, Kind, Scalar, Ty};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::analysis::{fold::fold, operator::Operator, range::Range};

pub(super) type Children = SmallVec<[Id; 3]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Head {
    Constant(Scalar, u64),
    /// A value that exists already: an argument, an outer value, or the result of an operation that stays.
    Input(u32),
    Apply(Operator),
    /// Reads its child's address. `memory` names the last write that may have changed what it reads.
    Load {
        ty: Ty,
        align: u64,
        hints: Hints,
        memory: u32,
    },
    Element(usize),
    /// Its child may replace the class whose first node has this id.
    StandIn(Id),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node {
    pub head: Head,
    pub children: Children,
}

impl Language for Node {
    type Discriminant = std::mem::Discriminant<Head>;

    fn discriminant(&self) -> Self::Discriminant {
        std::mem::discriminant(&self.head)
    }

    fn matches(&self, other: &Self) -> bool {
        self.head == other.head && self.children.len() == other.children.len()
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Class {
    /// For a vector, the element type.
    pub ty: Scalar,
    pub range: Range,
    /// A constant class is always extracted as its constant.
    pub constant: Option<u64>,
    /// The id of its first node. That node's children are all older, so first nodes never form a cycle.
    pub birth: Id,
    /// Whether no rule may fuse it into a user, since another user needs it as it is.
    pub is_rounded: bool,
}

#[derive(Default)]
pub(super) struct Classes {
    /// The type and range of each input.
    pub inputs: Vec<(Scalar, Range)>,
    /// The inputs that are the same in each iteration of a loop around the block.
    pub invariant: FxHashSet<u32>,
    pub block_size: Option<[i64; 3]>,
}

pub(super) type Graph = EGraph<Node, Classes>;

impl Analysis<Node> for Classes {
    type Data = Class;

    fn make(graph: &mut Graph, node: &Node, id: Id) -> Class {
        let children: SmallVec<[Class; 3]> = node.children.iter().map(|&child| graph[child].data).collect();
        let unknown = |ty| (ty, Range::unknown(ty), None);
        let (ty, range, constant) = match node.head {
            Head::Constant(ty, bits) => (ty, Range::unknown(ty), Some(bits)),
            Head::Input(index) => {
                graph.analysis.inputs.get(index as usize).map(|&(ty, range)| (ty, range, None)).expect("it is listed")
            }
            Head::Load { ty, .. } => unknown(ty.scalar),
            // An integer's stand-in differs from it only where it is poison. A float's may round differently.
            Head::StandIn(_) if children[0].ty.is_int() => (children[0].ty, children[0].range, None),
            Head::StandIn(_) | Head::Element(_) => unknown(children[0].ty),
            Head::Apply(operator) => {
                let range: SmallVec<[_; 3]> = children.iter().map(|child| (child.ty, child.range)).collect();
                let numbers: Option<SmallVec<[_; 3]>> =
                    children.iter().map(|child| Some((child.ty, child.constant?))).collect();
                let folded = numbers.and_then(|numbers| fold(operator, &numbers));
                (operator.ty, Range::after(operator, &range, graph.analysis.block_size), folded)
            }
        };
        if !ty.is_int() {
            return Class { ty, range, constant, birth: id, is_rounded: false };
        }
        let constant = constant.or(range.constant().map(|number| ty.truncate(number as u64)));
        Class {
            ty,
            range: constant.map_or(range, |bits| Range::exactly(ty, bits)),
            constant,
            birth: id,
            is_rounded: false,
        }
    }

    fn merge(&mut self, class: &mut Class, other: Class) -> DidMerge {
        let before = *class;
        class.range = class.range.intersection(other.range);
        class.constant = class.constant.or(other.constant);
        class.is_rounded |= other.is_rounded;
        class.birth = class.birth.min(other.birth);
        let differs = |old: Class| (old.range, old.constant) != (class.range, class.constant);
        DidMerge(differs(before), differs(other))
    }
}

/// Adds a node, or the constant that it folds to. `b + a` finds `a + b`.
pub(super) fn add(graph: &mut Graph, head: Head, children: &[Id]) -> Id {
    let node = Node { head, children: children.into() };
    let mirrored = match (head, children) {
        (Head::Apply(operator), &[left, right, ref rest @ ..]) if operator.kind.is_commutative() => {
            graph.lookup(Node { head, children: [right, left].iter().chain(rest).copied().collect() })
        }
        _ => None,
    };
    let id = mirrored.unwrap_or_else(|| graph.add(node));
    match graph[id].data {
        Class { ty, constant: Some(bits), .. } => {
            graph.add(Node { head: Head::Constant(ty, bits), children: smallvec![] })
        }
        _ => id,
    }
}

/// Adds a float operation with the type of its first child.
pub(super) fn add_real(graph: &mut Graph, kind: Kind, flags: kopt_dialects::Flags, children: &[Id]) -> Id {
    let operator = Operator { kind, ty: graph[children[0]].data.ty, flags, detail: 0 };
    add(graph, Head::Apply(operator), children)
}

/// Lets `replacement` stand in for `class`. Returns whether the e-graph changed.
pub(super) fn allow(graph: &mut Graph, class: Id, replacement: Id) -> bool {
    graph.find(class) != graph.find(replacement) && {
        let stand_in =
            graph.add(Node { head: Head::StandIn(graph[class].data.birth), children: smallvec![replacement] });
        graph.union(class, stand_in)
    }
}
