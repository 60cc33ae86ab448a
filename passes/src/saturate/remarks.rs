//! Remarks on what saturation made of one block, while the block's old operations still give the source lines.

use egg::{EClass, Id};
use indexmap::IndexMap;
use kopt_dialects::{Axis, ENode, Keyword, Kind, Op, Place, Saturation, Scalar};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    extract::Extraction,
    graph::{Head, Node},
    import::{Imported, Replaced},
    places::expression_place,
    rewrite::Outcome,
};
use crate::{
    analysis::{address::Addresses, operator::Operator},
    source_names::{memory_name, parameter_name},
};

pub(super) struct RemarkEmitter<'a, 't> {
    pub imported: &'t Imported<'a>,
    pub outcome: &'t Outcome<'t>,
    pub extraction: &'t Extraction,
}

impl<'a> RemarkEmitter<'a, '_> {
    /// One remark for each operation in whose place new `fma`s are made.
    pub fn fusions(&self) {
        let mut made = FxHashSet::default();
        for old in &self.imported.replaced {
            let (mut pending, mut fmas) = (vec![self.imported.graph.find(old.class)], 0);
            while let Some(class) = pending.pop() {
                let Some(node) = self.extraction.choices.get(&class).filter(|_| made.insert(class)) else { continue };
                fmas += usize::from(matches!(node.head, Head::Apply(Operator { kind: Kind::Fma, .. })));
                pending.extend(&node.children);
            }
            match fmas.saturating_sub(usize::from(old.op.kind() == Kind::Fma)) {
                0 => {}
                1 => old.op.remark("fusion", || "fused a product and a sum into one fma".to_owned()),
                count => old.op.remark("fusion", || format!("fused products and sums into {count} fmas")),
            }
        }
    }

    pub fn wide_loads(&self, addresses: &Addresses<'a>) {
        for old in &self.imported.replaced {
            let chosen = old.wide.and_then(|wide| self.extraction.choices.get(&self.imported.graph.find(wide)));
            if let Some(Head::Load { ty, .. }) = chosen.map(|node| node.head) {
                let (name, lanes, bytes) = (memory_name(addresses.of(old.op.operand(0)).root), ty.count(), ty.bytes());
                old.op.remark("coalescing", || {
                    format!("coalesced {lanes} elements of {name} into one {bytes}-byte load")
                });
            }
        }
    }

    pub fn summary(&self) {
        let (Some(first), graph) = (self.imported.replaced.first(), &self.imported.graph) else { return };
        let placed = |op: &Op<'a>| op.location().place().is_some_and(|place| place.line > 0);
        let op = self.imported.replaced.iter().map(|old| old.op).find(placed).unwrap_or(first.op);
        if let Some(option) = self.outcome.exhausted {
            op.missed("budget", || {
                format!(
                    "saturation of this block stopped at its budget, with {} nodes, so some rewrites were not tried; \
                     raise `{option}` of spmd-saturate",
                    graph.total_number_of_nodes()
                )
            });
        }
        let Extraction { cost_before, cost, .. } = *self.extraction;
        if cost < cost_before {
            let mut rules = IndexMap::<String, usize>::new();
            self.outcome.fired.iter().for_each(|&name| *rules.entry(name.to_owned()).or_default() += 1);
            rules.sort_by(|_, one, _, other| other.cmp(one));
            let mut classes: Vec<_> = graph.classes().collect();
            classes.sort_by_key(|class| class.data.birth);
            op.saturated(Saturation {
                rules: rules.into_iter().collect(),
                cost_before: cost_before as u64,
                cost_after: cost as u64,
                node_count: graph.total_number_of_nodes(),
                classes: self.nodes(&classes),
                places: self.places(&classes),
            });
        }
    }

    /// A class has the place of the first operation that it replaces, or else that of an input in it.
    fn places<D>(&self, classes: &[&EClass<Node, D>]) -> Vec<Option<Place>> {
        let Imported { graph, replaced, inputs, .. } = self.imported;
        let place_of = |old: &Replaced<'a>| Some((graph.find(old.class), expression_place(old.op.result())?));
        let mut places: FxHashMap<_, _> = replaced.iter().rev().filter_map(place_of).collect();
        let of_input = |node: &Node| match node.head {
            Head::Input(index) => expression_place(inputs[index as usize]),
            _ => None,
        };
        classes.iter().map(|class| places.remove(&class.id).or_else(|| class.nodes.iter().find_map(of_input))).collect()
    }

    fn nodes<D>(&self, classes: &[&EClass<Node, D>]) -> Vec<Vec<ENode>> {
        let graph = &self.imported.graph;
        let positions: FxHashMap<Id, usize> = classes.iter().map(|class| class.id).zip(0..).collect();
        let drawn = |class: Id, node: &Node| ENode {
            label: self.label(node.head),
            children: node.children.iter().map(|&child| positions[&graph.find(child)]).collect(),
            is_extracted: self.extraction.choices.get(&class) == Some(node),
        };
        let nodes = |class: &EClass<Node, D>| {
            // A class that has become a constant is written as one, which need not be among its nodes.
            let constant = self.extraction.choices.get(&class.id).filter(|chosen| !class.nodes.contains(chosen));
            class.nodes.iter().chain(constant).map(|node| drawn(class.id, node)).collect()
        };
        classes.iter().copied().map(nodes).collect()
    }

    fn label(&self, head: Head) -> String {
        match head {
            Head::Constant(Scalar::F32, bits) => format!("{:?}", f32::from_bits(bits as u32)),
            Head::Constant(Scalar::F64, bits) => format!("{:?}", f64::from_bits(bits)),
            Head::Constant(ty, bits) if ty.is_int() => ty.signed(bits).to_string(),
            Head::Constant(_, bits) => format!("{bits:#x}"),
            Head::Input(index) => match self.imported.inputs[index as usize] {
                value
                    if value.def().is_none()
                        && value.block().and_then(|block| block.parent()).is_some_and(is_function) =>
                {
                    parameter_name(value).replace('`', "")
                }
                _ => format!("input {index}"),
            },
            Head::Apply(operator) => {
                let name = operator.kind.name().split_once('.').map_or("", |(_, name)| name);
                match operator.kind {
                    Kind::CmpI => format!("{name} {}", operator.predicate().word()),
                    kind if kind.is_launch_id() => format!("{name} {}", Axis::ALL[usize::from(operator.detail)].word()),
                    _ => name.to_owned(),
                }
            }
            Head::Load { ty, .. } => ty.length.map_or_else(|| "load".to_owned(), |lanes| format!("vload {lanes}")),
            Head::Element(lane) => format!("lane {lane}"),
            Head::StandIn(_) => "stand-in".to_owned(),
        }
    }
}

fn is_function(op: Op<'_>) -> bool {
    op.kind() == Kind::Func
}
