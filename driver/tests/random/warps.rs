//! What plans do with atomics, warp operations and rows. Few random kernels reach those steps by themselves, so each
//! family also has kernels of its own, in which every entry is checked.

use crate::{
    dice::Dice,
    kernel::{self, Kernel, Statement},
    trial,
    values::{Ty, Value},
};

pub const STATEMENTS: &[(u64, Statement)] =
    &[(3, |kernel| kernel.dice.pick(&[gather, draw, exchange, reduce_row, map_row, read_fields])(kernel))];

const POINTER: &str = "!spmd.ptr<global>";

const WORDS: &[Ty] = &[Ty::I32, Ty::F32, Ty::I32, Ty::F32, Ty::I64, Ty::F64];

fn buffer(kernel: &mut Kernel, ty: Ty, length: u64) -> String {
    let name = format!("%own{}", kernel.arguments.len());
    kernel.parameter(format!("{name}: {POINTER}"), format!("iota:{ty}:{length}"));
    name
}

fn compare(kernel: &mut Kernel, predicate: &str, left: Value, right: Value) -> Value {
    kernel.define(Ty::I1, true, format!("arith.cmpi {predicate}, {left}, {right} : {}", left.ty))
}

/// Writes something for all the instances, or for those that pass a test.
fn perhaps(kernel: &mut Kernel, write: impl FnOnce(&mut Kernel)) {
    if !kernel.dice.chance(40) {
        return write(kernel);
    }
    let condition = kernel.firm_operand(Ty::I1);
    kernel.line(format!("scf.if {condition} {{"));
    kernel.nested(true, write);
    kernel.line("}");
}

fn own_input(kernel: &mut Kernel, ty: Ty) -> Value {
    kernel.read_input_at(ty, kernel.instance())
}

/// Atomics whose results are unused: on one address, on a few bins, or on more than a window holds.
fn gather(kernel: &mut Kernel) {
    let (ty, bins) = (kernel.dice.pick(WORDS), kernel.dice.pick(&[1, 1, 7, 256, 5000]));
    let combiners: &[_] =
        if ty.is_float() { &["add", "sub", "min", "max"] } else { &["add", "sub", "min", "umax", "and", "or", "xor"] };
    let (combiner, base) = (kernel.dice.pick(combiners), buffer(kernel, ty, bins));
    for _ in 0..=kernel.dice.below(2) {
        perhaps(kernel, |kernel| {
            let (value, key) = (own_input(kernel, ty), own_input(kernel, Ty::I32));
            let index = if bins == 1 { kernel.constant(Ty::I32, 0) } else { kernel.reduce(key, bins) };
            let address = kernel.address(&base, "global", ty, index);
            kernel.name(format!("spmd.atomic {combiner} {address}, {value} : {POINTER}, {ty}"));
        });
    }
}

/// Draws from a counter, and marks what it drew, which any order leaves the same.
fn draw(kernel: &mut Kernel) {
    let ty = kernel.dice.pick(&[Ty::I32, Ty::I64]);
    let (counter, marks) = (buffer(kernel, ty, 1), buffer(kernel, Ty::I32, 61));
    perhaps(kernel, |kernel| {
        let (combiner, step) = (kernel.dice.pick(&["add", "sub", "xor"]), kernel.dice.pick(&[1, 3, 0]));
        let step = kernel.size(ty, step);
        let old = kernel.define(ty, true, format!("spmd.atomic {combiner} {counter}, {step} : {POINTER}, {ty}"));
        let (index, one) = (kernel.reduce(old, 61), kernel.constant(Ty::I32, 1));
        let address = kernel.address(&marks, "global", Ty::I32, index);
        kernel.name(format!("spmd.atomic add {address}, {one} : {POINTER}, i32"));
    });
}

/// Operations of a whole warp, each on the last one's result.
fn exchange(kernel: &mut Kernel) {
    if kernel.scope.is_divergent || !kernel.block_size().is_multiple_of(32) {
        return;
    }
    let (mut value, all) = (own_input(kernel, Ty::I32), kernel.constant(Ty::I32, -1));
    for _ in 0..=kernel.dice.below(3) {
        let (mode, width) = (kernel.dice.pick(&["xor", "down", "up", "idx"]), kernel.dice.pick(&[32, 32, 16, 4]));
        let distance = kernel.dice.below(if mode == "xor" { width } else { 32 });
        let selector = if kernel.dice.chance(10) { value } else { kernel.size(Ty::I32, distance) };
        let zero = kernel.constant(Ty::I32, 0);
        let holds = compare(kernel, "slt", value, zero);
        let operation = match kernel.dice.below(10) {
            0..=3 => {
                let clamp = kernel.constant(Ty::I32, (32 - width as i64) << 8 | if mode == "up" { 0 } else { 31 });
                format!("spmd.warp_shuffle {mode} [{all}] {value}, {selector} clamp {clamp}")
            }
            4 | 5 => format!("spmd.shuffle {mode} {value}, {selector} : i32"),
            6 => format!("spmd.reduce {} {value} cluster {width} : i32", kernel.dice.pick(&["add", "umax", "xor"])),
            7 => format!("spmd.{} add {value} : i32", kernel.dice.pick(&["inclusive_scan", "exclusive_scan"])),
            8 => kernel.dice.pick(&[format!("spmd.warp_ballot [{all}] {holds}"), format!("spmd.ballot {holds}")]),
            _ => {
                let votes = [format!("warp_any [{all}]"), format!("warp_all [{all}]"), "any".into(), "all".into()];
                let vote = kernel.dice.pick(&votes);
                let outcome = kernel.define(Ty::I1, true, format!("spmd.{vote} {holds}"));
                let lane = kernel.define(Ty::I32, true, "spmd.lane_id");
                format!("arith.select {outcome}, {lane}, {zero} : i32")
            }
        };
        let other = kernel.define(Ty::I32, true, operation);
        let combiner = kernel.dice.pick(&["arith.addi", "arith.subi", "arith.maxsi"]);
        value = kernel.flagged(combiner, &[value, other], "");
    }
    kernel.keep(value);
}

/// The bounds of a loop along this instance's row, the row's first element, and the loop's index.
fn row(kernel: &mut Kernel) -> (String, Value, Value) {
    let (ty, length) = (kernel.index_ty, kernel.dice.pick(&[40, 8, 33, 136, 1]));
    let first = kernel.dice.pick(&[0, 0, 4, 1]);
    let (width, first, one) =
        (kernel.argument(ty, length).at_most(length), kernel.size(ty, first), kernel.constant(ty, 1));
    let start = kernel.exact("muli", kernel.instance(), width, kernel.instance().bound() * length);
    let index = kernel.fresh(ty, true).at_most(length - 1);
    (format!("scf.for {index} = {first} to {width} step {one}"), start, index)
}

/// Reduces the row, in a way that may be regrouped or nearly so.
fn reduce_row(kernel: &mut Kernel) {
    let ty = kernel.dice.pick(WORDS);
    let (name, flags) = kernel.dice.pick(match ty.is_float() {
        true => &[("addf", " fastmath<reassoc>"), ("subf", " fastmath<reassoc>"), ("maximumf", ""), ("addf", "")],
        false => &[("addi", ""), ("subi", ""), ("minsi", ""), ("xori", "")],
    });
    let ((header, start, index), initial) = (row(kernel), own_input(kernel, ty));
    let (sum, total) = (kernel.fresh(ty, true), kernel.fresh(ty, false));
    kernel.line(format!("{total} = {header} iter_args({sum} = {initial}) -> {ty} : {} {{", index.ty));
    kernel.nested(true, |kernel| {
        let place = kernel.add(start, index);
        let term = kernel.read_input_at(ty, place);
        let operands = if kernel.dice.chance(20) { [term, sum] } else { [sum, term] };
        let next = kernel.flagged(&format!("arith.{name}"), &operands, flags);
        kernel.line(format!("scf.yield {next} : {ty}"));
    });
    kernel.line("}");
    kernel.keep(total);
}

/// Updates the row in place, or from an input.
fn map_row(kernel: &mut Kernel) {
    let (ty, (header, start, index)) = (kernel.dice.pick(&[Ty::I32, Ty::I16, Ty::I8, Ty::I64]), row(kernel));
    let base = buffer(kernel, ty, start.bound() + index.bound() + 1);
    kernel.line(format!("{header} : {} {{", index.ty));
    kernel.nested(true, |kernel| {
        let place = kernel.add(start, index);
        let (address, term) = (kernel.address(&base, "global", ty, place), kernel.read_input_at(ty, place));
        let old = if kernel.dice.chance(50) { kernel.load(&address, "global", ty) } else { term };
        let new = kernel.flagged("arith.addi", &[old, term], "");
        perhaps(kernel, |kernel| kernel.store(&address, "global", new));
    });
    kernel.line("}");
}

/// Reads some fields of a struct of four, from a buffer that may end with the last one read.
fn read_fields(kernel: &mut Kernel) {
    let (ty, fields) =
        (kernel.dice.pick(&[Ty::I32, Ty::I8, Ty::I16]), kernel.dice.pick(&[[0, 1, 2], [0, 2, 2], [1, 3, 2]]));
    let first = kernel.times(kernel.instance(), 4);
    let length = first.bound() + if kernel.dice.chance(15) { fields[1].max(fields[2]) + 1 } else { 4 };
    let base = buffer(kernel, ty, length);
    let values = fields.map(|field| {
        let index = kernel.plus(first, field);
        let address = kernel.address(&base, "global", ty, index);
        kernel.load(&address, "global", ty)
    });
    let part = kernel.flagged("arith.muli", &values[..2], "");
    let whole = kernel.flagged("arith.subi", &[part, values[2]], "");
    kernel.keep(whole);
}

/// Checks each entry of a family's kernels, of the first and every eighth after each pass. It goes on until each of
/// `effects` has been in the remark on an entry that ran, or takes the seeds in `KOPT_FAMILY_SEEDS`.
fn check_family(repertoire: &[Statement], effects: &[&str]) {
    let given = std::env::var("KOPT_FAMILY_SEEDS").ok().map(|seeds| {
        let (first, end) = seeds.split_once("..").expect("KOPT_FAMILY_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let mut missing = effects.to_vec();
    for seed in given.clone().unwrap_or(0..24) {
        let case = kernel::generate_from(Dice::seeded(seed), repertoire);
        let outcome = trial::run_each_entry(&case, seed % 8 != 0);
        let remarks = outcome.unwrap_or_else(|message| panic!("seed {seed}: {message}\n{}", case.as_test()));
        missing.retain(|effect| !remarks.iter().any(|remark| remark.contains(effect)));
        if given.is_none() && missing.is_empty() {
            return;
        }
    }
    assert!(missing.is_empty(), "no entry ran with {missing:?}");
}

#[test]
fn atomics() {
    check_family(&[gather, gather, draw], &["atomics combined", "draws from a counter"]);
}

#[test]
fn lanes() {
    check_family(&[exchange], &["shuffles between them"]);
}

#[test]
fn rows() {
    check_family(&[reduce_row, map_row], &["a warp for each row", "rows staged"]);
}

#[test]
fn gaps() {
    check_family(&[read_fields], &["across gaps"]);
}
