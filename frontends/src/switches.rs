//! `cf-chain-switches`: turns a `switch` whose cases fall through into a chain of tests.
//!
//! Structuring such a switch repeats its remaining cases at each one, which is quadratic. In the chain each case has
//! a gate, which opens if the case matches or the one before falls into it.

use kopt_dialects::{Block, Builder, Function, Kind, Op, PassContext, Predicate, Result, Scalar, Value, Values};
use petgraph::{
    algo::dominators,
    graph::{DiGraph, NodeIndex},
    visit::DfsPostOrder,
};
use rustc_hash::FxHashMap;

/// With fewer cases that are entered from others, the switch is better left whole.
const MIN_FALLS: usize = 4;

pub(crate) fn run(module: Op<'_>, _: &PassContext<'_>) -> Result<()> {
    for function in Function::all(module) {
        let switches = function.0.blocks().into_iter().filter(|block| block.terminator().name() == "cf.switch");
        for block in switches.collect::<Vec<_>>() {
            narrow(block.terminator());
            chain(function, block);
        }
    }
    Ok(())
}

/// Structuring keeps 64 bits of a switch's value, and its verifier reserves the extremes of those. So a switch that
/// needs more goes by the number of its case.
fn narrow(switch: Op<'_>) {
    let (builder, mut operands) = (Builder::before(switch), switch.operands());
    let Some(cases) = switch.attr("case_values") else { return };
    let (value, count) = (operands[0], switch.successors().len() - 1);
    let is_extreme = |bits: u64| [i64::MIN, i64::MAX - 1, i64::MAX].contains(&(bits as i64));
    if value.scalar().bits() <= 64 && !(0..count).filter_map(|number| cases.element(number)?.bits()).any(is_extreme) {
        return;
    }
    let numbered = (0..count).filter_map(|number| Some((number as i64, cases.element(number)?)));
    operands[0] = numbered.fold(builder.int(Scalar::I32, -1), |otherwise, (number, case)| {
        let matches = builder.compare(Predicate::Eq, value, builder.constant_of(value.ty(), case));
        builder.select(matches, builder.int(Scalar::I32, number), otherwise)
    });
    switch.set_operands(&operands);
    let numbers: Vec<_> = (0..count).collect();
    switch.set_attr("case_values", builder.parse_attr(&format!("dense<{numbers:?}> : vector<{count}xi32>")));
}

/// A branch's targets, each with the values that it passes there. A switch's default comes first.
fn edges(branch: Op<'_>) -> Vec<(Block<'_>, Values<'_>)> {
    let mut operands = branch.operands().into_iter().skip(usize::from(branch.name() != "cf.br"));
    branch
        .successors()
        .into_iter()
        .map(|target| (target, operands.by_ref().take(target.arguments().len()).collect()))
        .collect()
}

fn branch<'a>(builder: Builder<'a>, condition: Option<Value<'a>>, edges: &[(Block<'a>, Values<'a>)]) {
    let operands: Values<'a> = condition.into_iter().chain(edges.iter().flat_map(|edge| edge.1.clone())).collect();
    let targets: Vec<_> = edges.iter().map(|edge| edge.0).collect();
    let sizes: Vec<_> = [1].into_iter().chain(edges.iter().map(|edge| edge.1.len() as i32)).collect();
    (builder.named(if condition.is_some() { "cf.cond_br" } else { "cf.br" }, &operands).successors(&targets))
        .attrs(condition.map(|_| ("operandSegmentSizes", builder.i32s_attr(&sizes))))
        .build();
}

/// Each reachable block's place in reverse postorder, and the blocks that `start` dominates.
fn dominated_order<'a>(function: Function<'a>, start: Block<'a>) -> (FxHashMap<Block<'a>, usize>, Vec<Block<'a>>) {
    let (blocks, mut graph) = (function.0.blocks(), DiGraph::<Block<'a>, ()>::new());
    let nodes: FxHashMap<_, _> = blocks.iter().map(|&block| (block, graph.add_node(block))).collect();
    for from in &blocks {
        for to in from.terminator().successors() {
            graph.add_edge(nodes[from], nodes[&to], ());
        }
    }
    let entry = nodes[&function.body()];
    let (tree, mut search) = (dominators::simple_fast(&graph, entry), DfsPostOrder::new(&graph, entry));
    let mut order: Vec<_> = std::iter::from_fn(|| search.next(&graph)).collect();
    order.reverse();
    let is_dominated =
        |&&node: &&NodeIndex| tree.dominators(node).is_some_and(|mut above| above.any(|it| it == nodes[&start]));
    let dominated = order.iter().filter(is_dominated).map(|&node| graph[node]).collect();
    (order.iter().map(|&node| graph[node]).zip(0..).collect(), dominated)
}

fn chain<'a>(function: Function<'a>, start: Block<'a>) {
    let switch = start.terminator();
    if switch.successors().len() <= MIN_FALLS {
        return;
    }
    let (order, dominated) = dominated_order(function, start);
    let is_reachable = order.contains_key(&start);
    if !is_reachable {
        return;
    }
    let cases = edges(switch);
    let mut targets = cases.clone();
    targets.sort_by_key(|(target, _)| order[target]);
    targets.dedup();
    // Only forward edges lead to gates, so that the chain makes no new loop.
    let falls_into =
        |from: Block<'a>, to: Block<'a>| order[&from] < order[&to] && targets.iter().any(|(target, _)| *target == to);
    let sources = dominated.into_iter().filter(|&block| matches!(block.terminator().name(), "cf.br" | "cf.cond_br"));
    let sources: Vec<_> =
        sources.filter(|&from| from.terminator().successors().into_iter().any(|to| falls_into(from, to))).collect();
    let is_entered =
        |target: Block<'a>| sources.iter().any(|source| source.terminator().successors().contains(&target));
    let is_ambiguous = targets.windows(2).any(|pair| pair[0].0 == pair[1].0);
    let loops_back = targets.iter().any(|(target, _)| order[target] <= order[&start]);
    let numbers: Option<Vec<_>> =
        (0..cases.len() - 1).map(|index| switch.attr("case_values")?.element(index)).collect();
    let is_worthwhile = targets.iter().filter(|(target, _)| is_entered(*target)).count() >= MIN_FALLS;
    let Some(numbers) = numbers.filter(|_| is_worthwhile && !is_ambiguous && !loops_back) else { return };

    let builder = Builder::before(switch);
    let (value, no, yes) = (switch.operand(0), builder.int(Scalar::BOOL, 0), builder.int(Scalar::BOOL, 1));
    let gates: FxHashMap<_, _> = targets.iter().map(|(target, _)| (*target, function.0.add_block(0))).collect();
    let enter = |(target, passed): &(Block<'a>, Values<'a>), is_open| {
        (gates[target], [&[is_open], &passed[..]].concat().into())
    };
    for (position, (target, _)) in targets.iter().enumerate() {
        let (gate, inside) = (gates[target], builder.within(gates[target]));
        let fell = gate.add_argument(no.type_(), builder.location());
        let passed =
            target.arguments().iter().map(|argument| gate.add_argument(argument.type_(), builder.location())).collect();
        let Some(next) = targets.get(position + 1) else {
            branch(inside, None, &[(*target, passed)]);
            break;
        };
        // The default is taken if no case that leads elsewhere is.
        let is_default = cases[0].0 == *target;
        let tested = cases[1..].iter().zip(&numbers).filter(|(case, _)| (case.0 == *target) != is_default);
        let tests =
            tested.map(|(_, &number)| inside.compare(Predicate::Eq, value, inside.constant_of(value.ty(), number)));
        let any = tests.fold(no, |any, test| inside.apply(Kind::OrI, &[any, test]));
        let matches = if is_default { inside.apply(Kind::XOrI, &[any, yes]) } else { any };
        branch(inside, Some(inside.apply(Kind::OrI, &[fell, matches])), &[(*target, passed), enter(next, no)]);
    }

    for source in sources {
        let old = source.terminator();
        let redirect =
            |edge: (Block<'a>, Values<'a>)| if falls_into(source, edge.0) { enter(&edge, yes) } else { edge };
        let condition = (old.name() == "cf.cond_br").then(|| old.operand(0));
        branch(Builder::before(old), condition, &edges(old).into_iter().map(redirect).collect::<Vec<_>>());
        old.erase();
    }
    branch(builder, None, &[enter(&targets[0], no)]);
    switch.erase();
}
