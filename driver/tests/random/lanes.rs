//! The library: votes, moves, reductions and scans under whatever mask holds, its accesses, `foreach` and tasks.

use crate::{
    kernel::{Kernel, Statement},
    values::{FLOATS, INTEGERS, NUMBERS, Ty, Value},
};

pub const STATEMENTS: &[(u64, Statement)] = &[
    (5, |kernel| any_of(kernel, &[combination, vote, movement, combination, query, comparison, safe_movement])),
    (2, |kernel| any_of(kernel, &[conditional_access, packed_load, packed_store, structs, exchange_in_gang])),
    (1, |kernel| any_of(kernel, &[foreach, launch])),
    (1, |kernel| any_of(kernel, &[saturation, reciprocal])),
];

const POINTER: &str = "!spmd.ptr<global>";

fn any_of(kernel: &mut Kernel, statements: &[Statement]) {
    kernel.dice.pick(statements)(kernel);
}

fn offer(kernel: &mut Kernel, ty: Ty, is_firm: bool, operation: String) {
    let value = kernel.define(ty, is_firm, operation);
    kernel.offer(value);
}

fn any_type(kernel: &mut Kernel) -> Ty {
    if kernel.dice.chance(8) { Ty::I1 } else { kernel.dice.pick(NUMBERS) }
}

fn vote(kernel: &mut Kernel) {
    let votes = [("any", Ty::I1), ("all", Ty::I1), ("none", Ty::I1), ("ballot", Ty::I32), ("count_below", Ty::I32)];
    let ((name, ty), condition) = (kernel.dice.pick(&votes), kernel.firm_operand(Ty::I1));
    offer(kernel, ty, true, format!("spmd.{name} {condition}"));
}

fn query(kernel: &mut Kernel) {
    let names = ["active_mask", "lanes_below", "lane_id", "gang_id", "gang_count", "gang_size", "task_index : i32"];
    let name = kernel.dice.pick(&names);
    offer(kernel, Ty::I32, true, format!("spmd.{name}"));
}

/// A NaN may have any bits, so only integers are matched.
fn comparison(kernel: &mut Kernel) {
    let ty = any_type(kernel);
    let value = kernel.firm_operand(ty);
    let (name, outcome) =
        if ty.is_float() || kernel.dice.chance(50) { ("all_equal", Ty::I1) } else { ("match", Ty::I32) };
    offer(kernel, outcome, true, format!("spmd.{name} {value} : {ty}"));
}

/// Its source may be inactive.
fn movement(kernel: &mut Kernel) {
    let ty = any_type(kernel);
    let [value, other] = [(); 2].map(|()| kernel.operand(ty));
    let selector = if kernel.dice.chance(50) { kernel.firm_operand(Ty::I32) } else { kernel.literal(Ty::I32) };
    let names = ["shuffle xor", "shuffle idx", "shuffle up", "shuffle down", "rotate", "shift", "extract", "broadcast"];
    let operation = match kernel.dice.below(10) {
        8 => format!("shuffle2 {value}, {other}, {selector}"),
        9 => format!("insert {value}, {selector}, {other}"),
        name => format!("{} {value}, {selector}", names[name as usize]),
    };
    offer(kernel, ty, false, format!("spmd.{operation} : {ty}"));
}

fn safe_movement(kernel: &mut Kernel) {
    let ty = any_type(kernel);
    let value = kernel.operand(ty);
    offer(kernel, ty, value.is_firm, format!("spmd.broadcast {value} : {ty}"));
}

fn combination(kernel: &mut Kernel) {
    let ty = any_type(kernel);
    let combiners: &[_] = match ty.is_float() {
        true => &["add", "add", "mul", "min", "max", "minimum", "maximum"],
        false => &["add", "add", "mul", "min", "max", "umin", "umax", "and", "or", "xor"],
    };
    let (combiner, value) = (kernel.dice.pick(combiners), kernel.operand(ty));
    let (form, clusters) = kernel.dice.pick(&[
        ("reduce", ""),
        ("reduce", ""),
        ("inclusive_scan", ""),
        ("exclusive_scan", ""),
        ("reduce", " cluster 8"),
        ("reduce", " cluster 4 stride 2"),
    ]);
    offer(kernel, ty, value.is_firm && !ty.is_float(), format!("spmd.{form} {combiner} {value}{clusters} : {ty}"));
}

fn saturation(kernel: &mut Kernel) {
    let (ty, name) = (kernel.dice.pick(INTEGERS), kernel.dice.pick(&["add_sat", "sub_sat", "avg_up", "avg_down"]));
    let (sign, operands) = (kernel.dice.pick(&["signed", "unsigned"]), [(); 2].map(|()| kernel.operand(ty)));
    let value = kernel.flagged(&format!("spmd.{name} {sign}"), &operands, "");
    kernel.offer(value);
}

fn reciprocal(kernel: &mut Kernel) {
    let ty = kernel.dice.pick(FLOATS);
    let (operand, flags) = (kernel.operand(ty), kernel.float_flags());
    let value = kernel.flagged("spmd.rcp", &[operand], &flags);
    kernel.offer(value);
}

/// A buffer that no other statement touches.
fn buffer(kernel: &mut Kernel, ty: Ty, length: u64) -> String {
    let name = format!("%p{}", kernel.arguments.len());
    let facts = kernel.dice.pick(&["", " {spmd.noalias}", " {spmd.align = 16}"]);
    kernel.parameter(format!("{name}: {POINTER}{facts}"), format!("iota:{ty}:{length}"));
    name
}

/// The address of this gang's own `length` elements.
fn gang_array(kernel: &mut Kernel, ty: Ty, length: u64) -> String {
    let gangs = kernel.instances() / kernel.block_size() * kernel.block_size().div_ceil(32);
    let base = buffer(kernel, ty, gangs * length);
    let gang = kernel.define(Ty::I64, true, "spmd.task_index : i64").at_most(gangs - 1);
    let first = kernel.times(gang, length);
    kernel.address(&base, "global", ty, first)
}

fn optional_condition(kernel: &mut Kernel) -> String {
    if kernel.dice.chance(60) { format!(" if {}", kernel.firm_operand(Ty::I1)) } else { String::new() }
}

fn conditional_access(kernel: &mut Kernel) {
    let (ty, own) = (kernel.dice.pick(NUMBERS), kernel.instance());
    let (base, value) = (buffer(kernel, ty, own.bound() + 1), kernel.firm_operand(ty));
    let (address, condition) = (kernel.address(&base, "global", ty, own), kernel.firm_operand(Ty::I1));
    let other = optional_condition(kernel);
    if kernel.dice.chance(50) {
        kernel.line(format!("spmd.masked_store {address}, {value} if {condition} : {POINTER}, {ty}"));
        offer(kernel, ty, true, format!("spmd.gather {base}[{own}]{other} : {POINTER}, {} -> {ty}", own.ty));
    } else {
        kernel.line(format!("spmd.scatter {base}[{own}], {value}{other} : {POINTER}, {}, {ty}", own.ty));
        offer(kernel, ty, true, format!("spmd.masked_load {address} if {condition} else {value} : {POINTER} -> {ty}"));
    }
}

fn packed_load(kernel: &mut Kernel) {
    let ty = kernel.dice.pick(NUMBERS);
    let (base, condition) = (buffer(kernel, ty, 32), optional_condition(kernel));
    let [element, count] = [ty, Ty::I32].map(|ty| kernel.fresh(ty, true));
    kernel.line(format!("{element}, {count} = spmd.packed_load {base}{condition} : {POINTER} -> {ty}"));
    kernel.scope.values.extend([element, count]);
}

/// In a loop, other lanes write the same elements next, so all must meet between.
fn packed_store(kernel: &mut Kernel) {
    if kernel.scope.is_divergent {
        return;
    }
    let ty = kernel.dice.pick(NUMBERS);
    let (array, value, condition) = (gang_array(kernel, ty, 32), kernel.operand(ty), optional_condition(kernel));
    offer(kernel, Ty::I32, true, format!("spmd.packed_store {array}, {value}{condition} : {POINTER}, {ty}"));
    kernel.line("spmd.barrier gang");
}

fn structs(kernel: &mut Kernel) {
    let (ty, count) = (kernel.dice.pick(NUMBERS), kernel.dice.pick(&[3, 4, 2]));
    let (array, types) = (gang_array(kernel, ty, 32 * count as u64), vec![ty.to_string(); count].join(", "));
    let names = |values: &[Value]| values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ");
    let (reads, writes) = kernel.dice.pick(&[(true, false), (false, true), (true, true)]);
    if reads {
        let fields: Vec<_> = (0..count).map(|_| kernel.fresh(ty, true)).collect();
        kernel.line(format!("{} = spmd.aos_to_soa {array} : {POINTER} -> {types}", names(&fields)));
        kernel.scope.values.extend(fields);
    }
    if writes {
        let fields: Vec<_> = (0..count).map(|_| kernel.firm_operand(ty)).collect();
        kernel.line(format!("spmd.soa_to_aos {array}, {} : {POINTER}, {types}", names(&fields)));
    }
}

/// Each lane reads what the first active one wrote.
fn exchange_in_gang(kernel: &mut Kernel) {
    let (ty, own) = (kernel.dice.pick(NUMBERS), kernel.instance());
    let (base, value) = (buffer(kernel, ty, own.bound() + 1), kernel.firm_operand(ty));
    let address = kernel.address(&base, "global", ty, own);
    let first = kernel.name(format!("spmd.broadcast {address} : {POINTER}"));
    kernel.store(&address, "global", value);
    kernel.line("spmd.barrier gang");
    let seen = kernel.load(&first, "global", ty);
    kernel.offer(seen);
    kernel.line("spmd.barrier gang");
}

fn foreach(kernel: &mut Kernel) {
    if kernel.scope.depth >= 2 {
        return;
    }
    let (ty, [lower, upper]) = (kernel.index_ty, kernel.dice.pick(&[[0, 5], [3, 40], [0, 32], [7, 2], [1, 70]]));
    let [from, to] = [lower, upper].map(|bound| kernel.size(ty, bound));
    let start = kernel.firm_operand(Ty::I32);
    let [result, sum] = [(); 2].map(|()| kernel.fresh(Ty::I32, true));
    let index = kernel.fresh(ty, true).at_most(upper - 1);
    kernel.line(format!(
        "{result} = spmd.foreach {index} = {from} to {to} iter_args({sum} = {start}) -> (i32) : {ty} {{"
    ));
    kernel.nested(true, |kernel| {
        let first = kernel.scope.values.len();
        kernel.offer(index);
        kernel.statements(65);
        let term = kernel.firm_operand(Ty::I32);
        let next = kernel.flagged("arith.addi", &[sum, term], "");
        kernel.keep_unused(first);
        kernel.line(format!("spmd.yield {next} : i32"));
    });
    kernel.line("}");
    kernel.offer(result);
}

/// The tasks fold their indices, and a scan, into each instance's element.
fn launch(kernel: &mut Kernel) {
    let own = kernel.instance();
    let (base, value) = (buffer(kernel, Ty::I32, own.bound() + 1), kernel.firm_operand(Ty::I32));
    let (address, axis) = (kernel.address(&base, "global", Ty::I32, own), kernel.dice.pick(&["", "x", "y", "z"]));
    let task = base.replace("%p", "@task");
    kernel.preamble += &format!(
        "func.func private {task}(%p: {POINTER}, %x: i32) attributes {{spmd.task}} {{
  %index = spmd.task_index {axis} : i32
  %count = spmd.task_count {axis} : i32
  %old = spmd.load %p : {POINTER} -> i32
  %scaled = arith.muli %old, %count : i32
  %mixed = arith.xori %x, %index : i32
  %scan = spmd.inclusive_scan add %mixed : i32
  %new = arith.addi %scaled, %scan : i32
  spmd.store %p, %new : {POINTER}, i32
  return
}}\n"
    );
    let sides = kernel.dice.pick(&[&[2][..], &[3, 2], &[2, 1, 2], &[2, 0]]);
    let counts: Vec<_> = sides.iter().map(|&side| kernel.size(Ty::I32, side).to_string()).collect();
    kernel.line(format!("spmd.launch {task}[{}]({address}, {value}) : {POINTER}, i32", counts.join(", ")));
    kernel.line("spmd.sync");
    let outcome = kernel.load(&address, "global", Ty::I32);
    kernel.offer(outcome);
}
