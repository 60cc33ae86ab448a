//! Like operations on neighbouring 16-bit floats, which `spmd-pair` joins, and near misses of them.

use crate::{
    kernel::{Kernel, Statement},
    memory::Usage,
    values::{Ty, Value},
};

pub const STATEMENTS: &[(u64, Statement)] = &[(2, map_halves), (1, on_pairs)];

const BINARY: &[&str] = &["addf", "mulf", "subf", "minnumf", "maxnumf", "minimumf", "maximumf"];
const PREDICATES: &[&str] = &["ogt", "olt", "oge", "ole", "oeq", "une", "ugt", "ult", "uge", "ule", "one"];

/// Applies a few operations to each of a run of halves, perhaps in a loop, and stores the results side by side.
fn map_halves(kernel: &mut Kernel) {
    let (ty, count) = (kernel.dice.pick(&[Ty::F16, Ty::BF16]), kernel.dice.pick(&[2, 2, 4, 8]));
    let mut runs = vec![kernel.input_run(ty, Some(count)), kernel.input_run(ty, Some(count))];
    runs.push(vec![kernel.operand(ty); count as usize]);
    runs.push((0..count).map(|_| kernel.literal(ty)).collect());
    for _ in 0..=kernel.dice.below(4) {
        let next = if kernel.dice.chance(15) { in_loop(kernel, &runs) } else { apply(kernel, &runs) };
        runs.insert(0, next);
    }
    if kernel.dice.chance(70) {
        let output = kernel.new_array(ty, Usage::Output(count));
        for (slot, &value) in (0..).zip(&runs[0]) {
            let address = kernel.slot_address(output, count, slot);
            kernel.store(&address, "global", value);
        }
    } else {
        kernel.scope.values.extend(&runs[0]);
    }
    let run = kernel.dice.pick(&runs);
    let shared = kernel.dice.pick(&run);
    kernel.offer(shared);
}

/// One operation for each place in the runs. The first run is always an operand.
fn apply(kernel: &mut Kernel, runs: &[Vec<Value>]) -> Vec<Value> {
    let (ty, flags) = (runs[0][0].ty, kernel.float_flags());
    let [mut second, third] = [(); 2].map(|()| kernel.dice.pick(runs));
    if kernel.dice.chance(15) {
        second.reverse();
    }
    let (form, name, predicate) = (kernel.dice.below(8), kernel.dice.pick(BINARY), kernel.dice.pick(PREDICATES));
    let each = |((&a, b), c): ((&Value, Value), Value)| {
        let name = format!("arith.{}", if kernel.dice.chance(5) { kernel.dice.pick(BINARY) } else { name });
        let result = match form {
            0..=2 => kernel.flagged(&name, &[a, b], &flags),
            3 => kernel.flagged("math.fma", &[a, b, c], &flags),
            4 => kernel.flagged(if predicate < "ole" { "arith.negf" } else { "math.absf" }, &[a], ""),
            5 => {
                let holds = kernel.define(Ty::I1, false, format!("arith.cmpf {predicate}, {a}, {b} : {ty}"));
                kernel.define(ty, false, format!("arith.select {holds}, {a}, {c} : {ty}"))
            }
            _ => {
                let wide = [a, b].map(|it| kernel.define(Ty::F32, false, format!("arith.extf {it} : {ty} to f32")));
                let wide = kernel.flagged(&name, &wide, &flags);
                kernel.define(ty, false, format!("arith.truncf {wide} : f32 to {ty}"))
            }
        };
        Value { is_firm: false, ..result }
    };
    runs[0].iter().zip(second).zip(third).map(each).collect()
}

fn in_loop(kernel: &mut Kernel, runs: &[Vec<Value>]) -> Vec<Value> {
    let (ty, count) = (runs[0][0].ty, runs[0].len());
    let [results, carried] = [(); 2].map(|()| (0..count).map(|_| kernel.fresh(ty, false)).collect::<Vec<_>>());
    let list = |values: &[Value]| values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ");
    let (zero, one, end) = (kernel.constant(Ty::I32, 0), kernel.constant(Ty::I32, 1), kernel.argument(Ty::I32, 3));
    let bindings: Vec<_> = carried.iter().zip(&runs[0]).map(|(inside, start)| format!("{inside} = {start}")).collect();
    let (index, types, bindings) =
        (kernel.fresh(Ty::I32, true), vec![ty.to_string(); count].join(", "), bindings.join(", "));
    kernel.line(format!(
        "{} = scf.for {index} = {zero} to {end} step {one} iter_args({bindings}) -> ({types}) : i32 {{",
        list(&results)
    ));
    kernel.nested(false, |kernel| {
        let next = apply(kernel, &[&[carried], runs].concat());
        kernel.line(format!("scf.yield {} : {types}", list(&next)));
    });
    kernel.line("}");
    results
}

/// The operations on pairs themselves.
fn on_pairs(kernel: &mut Kernel) {
    let ty = if kernel.chip == "sm_90" { kernel.dice.pick(&[Ty::F16, Ty::BF16]) } else { Ty::F16 };
    let (function, count) =
        kernel.dice.pick(&[("add", 2), ("sub", 2), ("mul", 2), ("fma", 3), ("neg", 1), ("abs", 1), ("max", 2)]);
    let pack = |_| {
        let [low, high] = [(); 2].map(|()| kernel.operand(ty));
        kernel.name(format!("spmd.pack {low}, {high} : {ty}"))
    };
    let words: Vec<_> = (0..count).map(pack).collect();
    let word = kernel.name(format!("spmd.{ty}x2 {function} {} : {}", words.join(", "), vec!["i32"; count].join(", ")));
    for side in ["low", "high"] {
        let half = kernel.define(ty, false, format!("spmd.{side}_half {word} : {ty}"));
        kernel.offer(half);
    }
}
