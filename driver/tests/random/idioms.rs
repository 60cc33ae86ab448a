//! The idioms that the optimiser and the plans look for, and their near misses.

use crate::{
    kernel::{Kernel, Statement},
    memory::Usage,
    values::{NUMBERS, Ty, Value},
};

pub const STATEMENTS: &[(u64, Statement)] = &[
    (3, sum_in_memory),
    (3, walk_along_row),
    (2, tree),
    (4, stencil),
    (2, store_in_both_arms),
    (1, walk_down_column),
    (1, shared_divisor),
];

/// `for (k = 0; k < n; k++) *sum += terms[k]`, where the sum may be one of the terms.
fn sum_in_memory(kernel: &mut Kernel) {
    let (ty, count) = (kernel.dice.pick(&NUMBERS[..8]), kernel.dice.pick(&[4, 8, 1]));
    let array = kernel.array(ty, Usage::Slots(count));
    let slots: Vec<_> = (0..=kernel.dice.below(2)).map(|_| kernel.dice.below(count)).collect();
    let sums: Vec<_> = slots.into_iter().map(|slot| kernel.slot_address(array, count, slot)).collect();
    let (terms, distance) = kernel.last_view(array);
    let (iterations, first) = (kernel.dice.below(count - distance + 1), kernel.times(kernel.instance(), count));
    let (end, step) = (kernel.argument(kernel.index_ty, iterations), kernel.dice.pick(&[1, 1, 2, 3]));
    let start = kernel.constant(kernel.index_ty, 0);
    kernel.counting([start, end], step, iterations.saturating_sub(1), |kernel, mut k| {
        if kernel.dice.chance(30) {
            let last = kernel.size(k.ty, k.bound());
            k = kernel.exact("subi", last, k, k.bound());
        }
        for sum in &sums {
            let index = kernel.add(first, k);
            let term = if kernel.dice.chance(30) {
                kernel.read_input_at(ty, index)
            } else {
                let address = kernel.address(&terms, "global", ty, index);
                kernel.load(&address, "global", ty)
            };
            let old = kernel.load(sum, "global", ty);
            let new = kernel.firm_sum(old, term);
            kernel.store(sum, "global", new);
        }
    });
}

/// A loop along a row, or one in which the threads of a block take turns.
fn walk_along_row(kernel: &mut Kernel) {
    let (ty, index_ty) = (kernel.dice.pick(NUMBERS), kernel.index_ty);
    let (length, takes_turns) = (kernel.dice.pick(&[8, 4, 16, 7, 13, 0]), kernel.dice.chance(35));
    let (start, step, length, row) = if takes_turns {
        (kernel.id("thread_id", 0), kernel.block[0].into(), 8 * length, kernel.id("block_id", 0))
    } else {
        let first = kernel.dice.pick(&[0, 0, 0, 1, 4]);
        let row = if kernel.dice.chance(30) { kernel.id("global_id", 1) } else { kernel.instance() };
        (kernel.size(index_ty, first), kernel.dice.pick(&[1, 1, 1, 2]), length, row)
    };
    let (width, array) = (kernel.argument(index_ty, length).at_most(length), kernel.new_array(ty, Usage::Slots(1)));
    let (sum, is_down) = (kernel.slot_address(array, 1, 0), kernel.dice.chance(25));
    let across = kernel.size(index_ty, kernel.instances());
    kernel.counting([start, width], step, length.saturating_sub(1), |kernel, k| {
        let index = if is_down { kernel.multiply_add(k, across, row) } else { kernel.multiply_add(row, width, k) };
        let (term, old) = (kernel.read_input_at(ty, index), kernel.load(&sum, "global", ty));
        let new = kernel.firm_sum(old, term);
        kernel.store(&sum, "global", new);
    });
}

/// `barrier; if (l < s) a[l] = f(a[l], a[l + s]);` for `s` from half the leaves down.
fn tree(kernel: &mut Kernel) {
    if kernel.scope.is_divergent || kernel.block[1..] != [1, 1] {
        return;
    }
    let (ty, leaves) = (kernel.dice.pick(NUMBERS), kernel.dice.pick(&[64, 32, 128]));
    let (value, thread) = (kernel.firm_operand(ty), kernel.id("thread_id", 0));
    kernel.preamble += &format!("spmd.global shared @tree{} size {} align 16\n", thread.number, leaves * ty.bytes());
    let base = kernel.name(format!("spmd.address_of @tree{} : !spmd.ptr<shared>", thread.number));
    let end = kernel.constant(thread.ty, leaves as i64);
    kernel.counting([thread, end], kernel.block[0].into(), leaves - 1, |kernel, leaf| {
        let (address, other) = (kernel.address(&base, "shared", ty, leaf), kernel.read_input_at(ty, leaf));
        let sum = kernel.firm_sum(value, other);
        kernel.store(&address, "shared", sum);
    });

    let names: &[_] =
        if ty.is_float() { &["addf", "subf", "maximumf"] } else { &["addi", "subi", "maxsi", "xori", "minui"] };
    let (name, last, mut is_firm) = (kernel.dice.pick(names), kernel.dice.pick(&[0, 0, 0, 1]), true);
    for half in (last..leaves.ilog2()).rev().map(|level| 1 << level) {
        kernel.line("spmd.barrier block");
        let bound = kernel.constant(thread.ty, half as i64);
        let works = kernel.compare("ult", thread, bound);
        kernel.when(works, |kernel| {
            let upper = kernel.plus(thread, half);
            let addresses = [thread, upper].map(|index| kernel.address(&base, "shared", ty, index));
            let pair = addresses.each_ref().map(|address| kernel.load(address, "shared", ty));
            let combined = kernel.flagged(&format!("arith.{name}"), &pair, "");
            is_firm &= combined.is_firm;
            kernel.store(&addresses[0], "shared", combined);
        });
    }

    let zero = kernel.constant(thread.ty, 0);
    let read = |kernel: &mut Kernel, index| {
        let address = kernel.address(&base, "shared", ty, index);
        let result = kernel.load(&address, "shared", ty);
        kernel.offer(Value { is_firm, ..result });
    };
    kernel.line("spmd.barrier block");
    match kernel.dice.below(3) {
        0 => {
            let is_first = kernel.compare("eq", thread, zero);
            kernel.when(is_first, |kernel| read(kernel, zero));
        }
        1 => read(kernel, zero),
        _ => {
            let index = kernel.reduce(thread, leaves);
            read(kernel, index);
        }
    }
    // A loop may come back to the first stores again.
    if kernel.scope.depth > 0 {
        kernel.line("spmd.barrier block");
    }
}

/// Reads the neighbours along x that lie in a row, with each usual way of keeping to the row.
fn stencil(kernel: &mut Kernel) {
    let (ty, x, y) = (kernel.dice.pick(NUMBERS), kernel.id("global_id", 0), kernel.id("global_id", 1));
    let length = x.bound() + 1 - kernel.dice.pick(&[0, 0, 4, 1, 3]).min(x.bound());
    let (width, zero) = (kernel.argument(x.ty, length).at_most(length), kernel.constant(x.ty, 0));
    let (way, reach) = (kernel.dice.below(3), kernel.dice.pick(&[1, 1, 2]));
    let moved = |kernel: &mut Kernel, value: Value, by: i64| {
        let (by, flags) = (kernel.constant(x.ty, by), kernel.dice.pick(&[" overflow<nsw>", " overflow<nsw>", ""]));
        kernel.define(x.ty, true, format!("arith.addi {value}, {by}{flags} : {}", x.ty)).at_most(length - 1)
    };
    let read = |kernel: &mut Kernel, column: Value| {
        let index = kernel.multiply_add(y, width, column.at_most(length - 1));
        kernel.read_input_at(ty, index)
    };
    let inside = if way == 0 {
        let (low, high) = (kernel.constant(x.ty, reach), moved(kernel, width, -reach));
        let is_past_start = if reach == 1 && kernel.dice.chance(40) {
            kernel.compare("ne", x, zero)
        } else {
            kernel.compare("sge", x, low)
        };
        let is_before_end = kernel.compare("slt", x, high);
        kernel.both(is_past_start, is_before_end)
    } else {
        kernel.compare("slt", x, width)
    };
    kernel.when(inside, |kernel| {
        let mut sum = read(kernel, x);
        let is_wanted = kernel.dice.chance(30).then(|| kernel.condition());
        for by in (-reach..=reach).filter(|&by| by != 0) {
            let column = moved(kernel, x, by);
            let neighbour = match way {
                0 => read(kernel, column),
                1 => {
                    let (last, above) = (moved(kernel, width, -1), kernel.flagged("arith.maxsi", &[column, zero], ""));
                    let clamped = kernel.flagged("arith.minsi", &[above, last], "");
                    read(kernel, clamped)
                }
                _ => {
                    let exists =
                        if by < 0 { kernel.compare("sge", column, zero) } else { kernel.compare("slt", column, width) };
                    let exists = is_wanted.map_or(exists, |is_wanted| kernel.both(exists, is_wanted));
                    let result = kernel.define(ty, sum.is_firm, format!("scf.if {exists} -> {ty} {{"));
                    kernel.nested(true, |kernel| {
                        let value = read(kernel, column);
                        kernel.line(format!("scf.yield {value} : {ty}"));
                    });
                    kernel.line(format!("}} else {{ scf.yield {sum} : {ty} }}"));
                    result
                }
            };
            sum = kernel.flagged(if ty.is_float() { "arith.subf" } else { "arith.subi" }, &[neighbour, sum], "");
        }
        kernel.offer(sum);
    });
}

/// Two branches on one condition, whose arms end in stores to the same places, or nearly.
fn store_in_both_arms(kernel: &mut Kernel) {
    let (ty, count) = (kernel.dice.pick(&NUMBERS[..8]), kernel.dice.pick(&[1, 2, 4]));
    let (array, condition) = (kernel.array(ty, Usage::Slots(count)), kernel.firm_operand(Ty::I1));
    let places = [(); 2].map(|()| {
        let slot = kernel.dice.below(count);
        kernel.slot_address(array, count, slot)
    });
    for _ in 0..=kernel.dice.below(2) {
        for opening in [format!("scf.if {condition} {{"), "} else {".to_owned()] {
            kernel.line(opening);
            kernel.nested(true, |kernel| {
                for _ in 0..=kernel.dice.below(2) {
                    let [from, to] = [(); 2].map(|()| kernel.dice.pick(&places));
                    let (old, other) = (kernel.load(&from, "global", ty), kernel.firm_operand(ty));
                    let new = kernel.firm_sum(old, other);
                    kernel.store(&to, "global", new);
                }
            });
        }
        kernel.line("}");
    }
}

/// Threads along x read a row apart, which makes a plan swap the axes.
fn walk_down_column(kernel: &mut Kernel) {
    let (x, y) = (kernel.id("global_id", 0), kernel.id("global_id", 1));
    let height = kernel.argument(x.ty, y.bound() + 1).at_most(y.bound() + 1);
    let index = kernel.multiply_add(x, height, y);
    let mut sum = kernel.read_input_at(Ty::I32, index);
    for plane in 1..8 {
        let next = kernel.plus(index, 64 * plane);
        let term = kernel.read_input_at(Ty::I32, next);
        sum = kernel.firm_sum(sum, term);
    }
    kernel.offer(sum);
}

fn shared_divisor(kernel: &mut Kernel) {
    let (divisor, flags) = (kernel.operand(Ty::F32), kernel.float_flags());
    for _ in 0..2 {
        let dividend = kernel.operand(Ty::F32);
        let quotient = kernel.flagged("arith.divf", &[dividend, divisor], &flags);
        kernel.offer(quotient);
    }
}

impl Kernel {
    /// Something firm that depends on the order of the two, or the second alone where floats may be regrouped.
    fn firm_sum(&mut self, old: Value, term: Value) -> Value {
        let sum = self.flagged(if old.ty.is_float() { "arith.subf" } else { "arith.subi" }, &[term, old], "");
        if sum.is_firm { sum } else { term }
    }

    fn compare(&mut self, predicate: &str, left: Value, right: Value) -> Value {
        self.define(Ty::I1, true, format!("arith.cmpi {predicate}, {left}, {right} : {}", left.ty))
    }

    fn both(&mut self, one: Value, other: Value) -> Value {
        if self.dice.chance(50) {
            return self.flagged("arith.andi", &[one, other], "");
        }
        let no = self.define(Ty::I1, true, "arith.constant false");
        self.define(Ty::I1, true, format!("arith.select {one}, {other}, {no} : i1"))
    }

    fn when(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        self.line(format!("scf.if {condition} {{"));
        self.nested(true, |kernel| {
            let start = kernel.scope.values.len();
            write(kernel);
            kernel.keep_unused(start);
        });
        self.line("}");
    }

    /// A loop whose counter is at most `most`.
    fn counting(&mut self, [start, end]: [Value; 2], step: u64, most: u64, write: impl FnOnce(&mut Self, Value)) {
        let (step, counter) = (self.constant(start.ty, step as i64), self.fresh(start.ty, true).at_most(most));
        self.line(format!("scf.for {counter} = {start} to {end} step {step} : {} {{", start.ty));
        self.nested(true, |kernel| write(kernel, counter));
        self.line("}");
    }
}
