//! Saturates random integer programs, and checks every node and fact of every class by its value.

use egg::Id;
use fastrand::Rng;
use kopt_dialects::{Flags, Kind, Scalar};
use rustc_hash::FxHashMap;

use super::{
    graph::{self, Graph, Head, Node},
    rewrite::{self, Budget},
    rules,
};
use crate::analysis::{fold::fold, operator::Operator, range::Range};

const TYPES: [Scalar; 4] = [Scalar::BOOL, Scalar::I8, Scalar::I32, Scalar::I64];

/// Mostly small numbers and those next to the type's limits, where rules go wrong.
fn number(random: &mut Rng, ty: Scalar) -> u64 {
    let anchor = [0, 0, 1 << (ty.bits() - 1), 1 << random.u32(..ty.bits()), random.u64(..)][random.usize(..5)];
    ty.truncate(anchor.wrapping_add_signed(random.i64(-2..=2)))
}

fn program(random: &mut Rng) -> Graph {
    use Kind::*;
    let mut graph = Graph::default();
    let mut pool = Vec::new();
    for (index, ty) in (0..).zip(TYPES.repeat(2)) {
        graph.analysis.inputs.push((ty, Range::unknown(ty)));
        pool.push((ty, graph::add(&mut graph, Head::Input(index), &[])));
    }
    for _ in 0..40 {
        let (ty, first) = pool[pool.len() - 1 - random.usize(..4).pow(2).min(pool.len() - 1)];
        let mut pick = |random: &mut Rng, ty, may_be_constant| match may_be_constant && random.bool() {
            true => graph::add(&mut graph, Head::Constant(ty, number(random, ty)), &[]),
            false => {
                random.choice(pool.iter().rev().filter(|entry| entry.0 == ty).take(3).collect::<Vec<_>>()).unwrap().1
            }
        };
        let (second, condition) = (pick(random, ty, true), pick(random, Scalar::BOOL, false));
        let other = TYPES[random.usize(..4)];
        let kinds = [
            AddI, AddI, SubI, MulI, AndI, OrI, XOrI, ShLI, ShRSI, ShRUI, DivSI, DivUI, RemSI, RemUI, MinSI, MaxSI,
            MinUI,
        ];
        let (kind, result, children) = match random.u8(..10) {
            0 => (CmpI, Scalar::BOOL, vec![first, second]),
            1 => (Select, ty, vec![condition, first, second]),
            2..5 if other.bits() < ty.bits() => (TruncI, other, vec![first]),
            2..5 if other != ty => ([ExtSI, ExtUI][random.usize(..2)], other, vec![first]),
            _ => (kinds[random.usize(..kinds.len())], ty, vec![first, second]),
        };
        let overflows = matches!(kind, AddI | SubI | MulI);
        let flags = [Flags::empty(), Flags::NSW, Flags::NUW][if overflows { random.usize(..3) } else { 0 }];
        let operator = Operator { kind, ty: result, flags, detail: if kind == CmpI { random.u8(..10) } else { 0 } };
        pool.push((result, graph::add(&mut graph, Head::Apply(operator), &children)));
    }
    graph
}

/// A node's value, or nothing for poison and for a division that faults.
fn evaluate(graph: &Graph, node: &Node, inputs: &[u64], values: &FxHashMap<Id, Option<u64>>) -> Option<u64> {
    let child = |index: usize| values[&graph.find(node.children[index])];
    let operator = match node.head {
        Head::Constant(_, bits) => return Some(bits),
        Head::Input(index) => return Some(inputs[index as usize]),
        Head::Apply(operator) if operator.kind == Kind::Select => return child(if child(0)? != 0 { 1 } else { 2 }),
        Head::Apply(operator) => operator,
        _ => return child(0),
    };
    let operand = |index: usize| Some((graph[node.children[index]].data.ty, child(index)?));
    let operands: Vec<_> = (0..node.children.len()).map(operand).collect::<Option<_>>()?;
    let result = fold(operator, &operands)?;
    let read = |bits| if operator.flags == Flags::NUW { i128::from(bits) } else { operator.ty.signed(bits).into() };
    let exact = match (operator.kind, &operands[..]) {
        (Kind::DivSI, &[(_, x), (_, y)]) => read(x) / read(y),
        _ if operator.flags.is_empty() => return Some(result),
        (Kind::AddI, &[(_, x), (_, y)]) => read(x) + read(y),
        (Kind::SubI, &[(_, x), (_, y)]) => read(x) - read(y),
        _ => read(operands[0].1).checked_mul(read(operands[1].1))?,
    };
    (exact == read(result)).then_some(result)
}

#[test]
fn every_form_of_a_class_has_its_value() {
    let mut alternatives = 0;
    for seed in 0..2000 {
        let random = &mut Rng::with_seed(seed);
        let mut graph = program(random);
        rewrite::saturate(&mut graph, rules::all(), Budget { iterations: 8, growth: 8 });
        let mut classes: Vec<_> = graph.classes().collect();
        classes.sort_by_key(|class| class.data.birth);
        for _ in 0..12 {
            let inputs: Vec<_> = graph.analysis.inputs.iter().map(|&(ty, _)| number(random, ty)).collect();
            let mut values = FxHashMap::default();
            for class in &classes {
                let value = evaluate(&graph, graph.id_to_node(class.data.birth), &inputs, &values);
                values.insert(class.id, value);
            }
            // A class with a constant is written as that, even where it was poison.
            let written = classes.iter().map(|class| (class.id, class.data.constant.or(values[&class.id]))).collect();
            for (class, bits) in classes.iter().filter_map(|class| Some((class, values[&class.id]?))) {
                let (data, signed) = (class.data, class.data.ty.signed(bits));
                let fits =
                    (data.range.min..=data.range.max).contains(&signed) && signed.trailing_zeros() >= data.range.zeros;
                assert!(fits && data.constant.is_none_or(|known| known == bits), "seed {seed}: {signed} in {class:?}");
                for node in class.nodes.iter().filter(|_| data.constant.is_none()) {
                    assert_eq!(
                        evaluate(&graph, node, &inputs, &written),
                        Some(bits),
                        "seed {seed}: {node:?} in {class:?}"
                    );
                    alternatives += usize::from(class.nodes.len() > 1);
                }
            }
        }
    }
    assert!(alternatives > 10_000, "the programs gave the rules too little to do: {alternatives}");
}
