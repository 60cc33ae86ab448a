//! Guards, branches and loops, uniform and divergent.

use crate::{
    kernel::{Kernel, Statement},
    values::{NUMBERS, Ty, Value},
};

pub const STATEMENTS: &[(u64, Statement)] = &[(3, branch), (1, guard), (4, counted_loop), (2, open_loop)];

const MAX_DEPTH: usize = 3;

/// The chance of one more statement in a region.
const FULLNESS: u64 = 70;

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn types(values: &[Value]) -> String {
    list(values.iter().map(|value| value.ty))
}

/// As in `%a, %b = `, or nothing.
fn assigned(results: &[Value]) -> String {
    if results.is_empty() { String::new() } else { format!("{} = ", list(results)) }
}

fn bindings(names: &[Value], starts: &[Value]) -> String {
    list(names.iter().zip(starts).map(|(name, start)| format!("{name} = {start}")))
}

fn guard(kernel: &mut Kernel) {
    if kernel.scope.depth < MAX_DEPTH {
        kernel.guarded(|kernel| kernel.statements(FULLNESS));
    }
}

fn branch(kernel: &mut Kernel) {
    if kernel.scope.depth >= MAX_DEPTH {
        return;
    }
    let (condition, results) = (kernel.firm_operand(Ty::I1), kernel.carried());
    let arrow = if results.is_empty() { String::new() } else { format!(" -> ({})", types(&results)) };
    kernel.line(format!("{}scf.if {condition}{arrow} {{", assigned(&results)));
    kernel.nested(true, |kernel| kernel.body(&[], &results, &[]));
    if !results.is_empty() || kernel.dice.chance(40) {
        kernel.line("} else {");
        kernel.nested(true, |kernel| kernel.body(&[], &results, &[]));
    }
    kernel.line("}");
    kernel.scope.values.extend(results);
}

fn counted_loop(kernel: &mut Kernel) {
    if kernel.scope.depth >= MAX_DEPTH {
        return;
    }
    let (ty, is_divergent) = (kernel.index_ty, kernel.dice.chance(30));
    let most = kernel.dice.pick(if kernel.scope.depth < 2 { &[2, 4, 8, 0, 3, 5, 9, 16] } else { &[2, 4, 3] });
    let end = if is_divergent { kernel.trip_count(most + 1) } else { kernel.size(ty, most) };
    let [start, step] = [[0, 0, 0, 1, 3], [1, 1, 1, 2, 4]].map(|numbers| {
        let number = kernel.dice.pick(&numbers);
        if kernel.dice.chance(15) { kernel.argument(ty, number) } else { kernel.constant(ty, number) }
    });
    let (results, counter) = (kernel.carried(), kernel.fresh(ty, true).at_most(most.saturating_sub(1)));
    let (starts, inside) = (kernel.operands_for(&results), kernel.others_like(&results));
    let carried = format!(" iter_args({}) -> ({})", bindings(&inside, &starts), types(&results));
    let carried = if results.is_empty() { "" } else { &carried };
    kernel.line(format!("{}scf.for {counter} = {start} to {end} step {step}{carried} : {ty} {{", assigned(&results)));
    kernel.nested(is_divergent, |kernel| {
        kernel.scope.values.push(counter);
        kernel.body(&inside, &results, &[]);
    });
    kernel.line("}");
    kernel.scope.values.extend(results);
}

/// An `scf.while` that counts up or down, and may leave early.
fn open_loop(kernel: &mut Kernel) {
    if kernel.scope.depth >= MAX_DEPTH {
        return;
    }
    let (ty, is_down) = (kernel.index_ty, kernel.dice.chance(30));
    let count = if kernel.dice.chance(50) { kernel.trip_count(6) } else { kernel.size(ty, 5) };
    let (zero, step) = (kernel.constant(ty, 0), kernel.dice.pick(&[1, 1, 2]));
    let (start, end, step) = if is_down { (count, zero, -step) } else { (zero, count, step) };
    let predicate = kernel.dice.pick(if is_down { &["sgt", "sge"] } else { &["slt", "ult", "sle"] });
    let results = [vec![kernel.fresh(ty, true)], kernel.carried()].concat();
    let starts = [vec![start], kernel.operands_for(&results[1..])].concat();
    let ([before, inside], all) = ([(); 2].map(|()| kernel.others_like(&results)), types(&results));
    kernel.line(format!("{}scf.while ({}) : ({all}) -> ({all}) {{", assigned(&results), bindings(&before, &starts)));
    kernel.nested(true, |kernel| {
        let mut goes_on = kernel.define(Ty::I1, true, format!("arith.cmpi {predicate}, {}, {end} : {ty}", before[0]));
        if kernel.dice.chance(40) {
            kernel.scope.values.extend(&before);
            let also = kernel.condition();
            goes_on = kernel.flagged("arith.andi", &[goes_on, also], "");
        }
        kernel.line(format!("scf.condition({goes_on}) {} : {all}", list(&before)));
    });
    kernel.line(format!("}} do {{ ^iteration({}):", list(inside.iter().map(|value| format!("{value}: {}", value.ty)))));
    kernel.nested(true, |kernel| {
        let (step, flags) = (kernel.constant(ty, step), kernel.dice.pick(&["", " overflow<nsw>"]));
        let next = kernel.flagged("arith.addi", &[inside[0], step], flags);
        kernel.scope.values.push(inside[0].at_most(5));
        kernel.body(&inside[1..], &results[1..], &[next]);
    });
    kernel.line("}");
    kernel.scope.values.extend(results);
}

impl Kernel {
    /// `if (instance < n)`. Inputs end where the guard lets them, so an access beyond it faults.
    pub fn guarded(&mut self, write: impl FnOnce(&mut Self)) {
        let instance = self.instance();
        let left_out = self.dice.pick(&[0, 0, 1, 3, 4, 8]).min(instance.bound());
        let count = instance.bound() + 1 - left_out;
        let (limit, predicate) = (self.argument(instance.ty, count), self.dice.pick(&["slt", "ult"]));
        let inside =
            self.define(Ty::I1, true, format!("arith.cmpi {predicate}, {instance}, {limit} : {}", instance.ty));
        self.line(format!("scf.if {inside} {{"));
        self.nested(true, |kernel| {
            let start = kernel.scope.values.len();
            kernel.scope.instance = Some(instance.at_most(count - 1));
            write(kernel);
            kernel.keep_unused(start);
        });
        self.line("}");
    }

    fn trip_count(&mut self, bound: u64) -> Value {
        let index = self.index();
        self.reduce(index, bound)
    }

    /// The results of a branch or loop, not yet defined.
    fn carried(&mut self) -> Vec<Value> {
        let result = |_| {
            let (ty, is_firm) = (self.dice.pick(NUMBERS), self.dice.chance(30));
            self.fresh(ty, is_firm)
        };
        [(); 2].map(result)[..self.dice.pick(&[0, 1, 1, 2])].to_vec()
    }

    fn others_like(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|value| self.fresh(value.ty, value.is_firm)).collect()
    }

    fn operands_for(&mut self, results: &[Value]) -> Vec<Value> {
        results.iter().map(|it| if it.is_firm { self.firm_operand(it.ty) } else { self.operand(it.ty) }).collect()
    }

    /// Statements that see `carried`, and yield `first` and then values that fit `results`.
    fn body(&mut self, carried: &[Value], results: &[Value], first: &[Value]) {
        let start = self.scope.values.len();
        self.scope.values.extend(carried);
        self.statements(FULLNESS);
        let mut yielded = self.operands_for(results);
        for (next, &last) in yielded.iter_mut().zip(carried) {
            if !self.dice.chance(30) {
                let is_loose = last.ty.is_float() && !last.is_firm;
                let flags = if is_loose { self.float_flags() } else { String::new() };
                let sum =
                    self.flagged(if last.ty.is_float() { "arith.addf" } else { "arith.addi" }, &[last, *next], &flags);
                *next = if last.is_firm && !sum.is_firm { *next } else { sum };
            }
        }
        self.keep_unused(start);
        let yielded = [first, &yielded].concat();
        if !yielded.is_empty() {
            self.line(format!("scf.yield {} : {}", list(&yielded), types(&yielded)));
        }
    }
}
