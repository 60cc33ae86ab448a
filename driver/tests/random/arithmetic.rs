//! Operations on numbers, with mixed flags.

use crate::{
    kernel::{Kernel, Statement},
    values::{self, FLOATS, INTEGERS, NUMBERS, Ty, Value},
};

pub const STATEMENTS: &[(u64, Statement)] = &[
    (8, |kernel| offer(kernel, INTEGERS, Kernel::integer_operation)),
    (8, |kernel| offer(kernel, FLOATS, Kernel::float_operation)),
    (5, |kernel| offer(kernel, FLOATS, Kernel::sum_of_products)),
    (2, |kernel| offer(kernel, FLOATS, Kernel::polynomial)),
    (2, |kernel| offer(kernel, INTEGERS, Kernel::division)),
    (1, |kernel| offer(kernel, FLOATS, Kernel::function)),
    (3, |kernel| offer(kernel, NUMBERS, Kernel::conversion)),
    (3, |kernel| offer(kernel, NUMBERS, Kernel::selection)),
    (2, twins),
];

const FLAGS: &[&str] = &[
    "",
    "",
    "contract",
    "contract",
    "contract",
    "reassoc,contract",
    "reassoc,nsz,arcp,contract,afn",
    "nsz",
    "fast",
    "arcp",
];

fn offer(kernel: &mut Kernel, types: &[Ty], make: fn(&mut Kernel, Ty) -> Value) {
    let ty = kernel.dice.pick(types);
    let value = make(kernel, ty);
    kernel.offer(value);
}

/// The same expression with flags and without: the first must not lend its freedom to the second.
fn twins(kernel: &mut Kernel) {
    let ty = kernel.dice.pick(NUMBERS);
    let [a, b, c] = [(); 3].map(|()| kernel.operand(ty));
    let names: &[_] = if ty.is_float() { &["mulf", "addf", "subf"] } else { &["addi", "muli", "subi"] };
    let [inner, outer] = [(); 2].map(|()| kernel.dice.pick(names));
    let loose = if ty.is_float() { kernel.float_flags() } else { " overflow<nsw>".to_owned() };
    let predicate = kernel.dice.pick(&["sgt", "sle", "ult"]);
    for flags in [&loose, ""] {
        let first = kernel.flagged(&format!("arith.{inner}"), &[a, b], flags);
        let second = kernel.flagged(&format!("arith.{outer}"), &[first, c], flags);
        kernel.offer(second);
        if !ty.is_float() {
            let order = kernel.define(Ty::I1, first.is_firm, format!("arith.cmpi {predicate}, {first}, {a} : {ty}"));
            kernel.offer(order);
        }
    }
}

impl Kernel {
    pub fn literal(&mut self, ty: Ty) -> Value {
        if !ty.is_float() {
            let number = values::number(ty, !self.dice.chance(30), &mut self.random());
            return Value { most: None, ..self.constant(ty, number.parse().unwrap()) };
        }
        let tame = ["1.0", "0.0", "2.0", "-1.0", "-0.0", "3.0", "-2.0", "4.0"];
        let wild = ["0.5", "0.1", "60000.0", "-60000.0", "1.0e-7", "1.0009765625"];
        let is_wild = !self.is_tame && self.dice.chance(40);
        let number = self.dice.pick(if is_wild { &wild } else { &tame });
        self.define(ty, true, format!("arith.constant {number} : {ty}"))
    }

    pub fn float_flags(&mut self) -> String {
        let flags = self.dice.pick(FLAGS);
        if flags.is_empty() { String::new() } else { format!(" fastmath<{flags}>") }
    }

    /// An operation whose operands and result have one type.
    pub fn flagged(&mut self, operation: &str, operands: &[Value], flags: &str) -> Value {
        let ty = operands[0].ty;
        let is_loosened = ty.is_float() && (matches!(self.fp, Some("contract" | "fast")) || operation == "spmd.mad");
        let is_firm = flags.is_empty() && !is_loosened && operands.iter().all(|operand| operand.is_firm);
        let names: Vec<_> = operands.iter().map(Value::to_string).collect();
        self.define(ty, is_firm, format!("{operation} {}{flags} : {ty}", names.join(", ")))
    }

    pub fn integer_operation(&mut self, ty: Ty) -> Value {
        let left = self.operand(ty);
        match self.dice.below(10) {
            0..=4 => {
                let (name, right) = (self.dice.pick(&["arith.addi", "arith.muli", "arith.subi"]), self.operand(ty));
                let flags = self.dice.pick(&["", "", "", "", " overflow<nsw>", " overflow<nuw>"]);
                self.flagged(name, &[left, right], flags)
            }
            5..=7 => {
                let name = self.dice.pick(&["andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui"]);
                let right = self.operand(ty);
                self.flagged(&format!("arith.{name}"), &[left, right], "")
            }
            8 => {
                let (name, steps) = (self.dice.pick(&["shli", "shrui", "shrsi"]), self.dice.below(ty.bits()));
                let distance = if self.dice.chance(40) {
                    let any = self.firm_operand(ty);
                    self.reduce(any, ty.bits())
                } else {
                    self.constant(ty, steps as i64)
                };
                self.flagged(&format!("arith.{name}"), &[left, distance], "")
            }
            _ => {
                let name = self.dice.pick(&["math.ctpop", "math.ctlz", "math.cttz", "math.absi"]);
                self.flagged(name, &[left], "")
            }
        }
    }

    /// Its divisor is positive, or tested first.
    fn division(&mut self, ty: Ty) -> Value {
        let name = self.dice.pick(&["arith.divui", "arith.remui", "arith.divsi", "arith.remsi"]);
        let (dividend, zero) = (self.firm_operand(ty), self.constant(ty, 0));
        if !self.dice.chance(40) {
            let number = self.dice.pick(&[2, 3, 1, 4, 7, 16, 100]);
            let divisor = self.size(ty, number);
            return self.flagged(name, &[dividend, divisor], "");
        }
        let divisor = self.firm_operand(ty);
        let is_safe = self.define(Ty::I1, true, format!("arith.cmpi sgt, {divisor}, {zero} : {ty}"));
        let result = self.define(ty, true, format!("scf.if {is_safe} -> {ty} {{"));
        self.nested(true, |kernel| {
            let quotient = kernel.flagged(name, &[dividend, divisor], "");
            kernel.line(format!("scf.yield {quotient} : {ty}"));
        });
        self.line(format!("}} else {{ scf.yield {zero} : {ty} }}"));
        result
    }

    pub fn float_operation(&mut self, ty: Ty) -> Value {
        let (operation, count) = match self.dice.below(12) {
            0..=6 => (self.dice.pick(&["arith.addf", "arith.mulf", "arith.subf"]), 2),
            7 => (self.dice.pick(&["math.fma", "spmd.mad"]), 3),
            8 => (self.dice.pick(&["arith.negf", "math.absf"]), 1),
            9 => ("arith.divf", 2),
            10 => (self.dice.pick(&["arith.maxnumf", "arith.minnumf", "arith.maximumf", "arith.minimumf"]), 2),
            _ => (self.dice.pick(&["math.sqrt", "math.floor", "math.ceil", "math.trunc", "math.roundeven"]), 1),
        };
        let (operands, flags): (Vec<_>, _) = ((0..count).map(|_| self.operand(ty)).collect(), self.float_flags());
        let value = self.flagged(operation, &operands, &flags);
        // These may give either zero.
        Value { is_firm: value.is_firm && !operation.ends_with("numf"), ..value }
    }

    fn function(&mut self, ty: Ty) -> Value {
        let name = self.dice.pick(&["exp", "exp2", "log", "log2", "rsqrt", "tanh", "sin", "cos"]);
        let (operand, flags) = (self.operand(ty), self.float_flags());
        Value { is_firm: false, ..self.flagged(&format!("math.{name}"), &[operand], &flags) }
    }

    /// Mostly one set of flags, as in real code.
    fn vary(&mut self, flags: &str) -> String {
        if self.dice.chance(12) { self.float_flags() } else { flags.to_owned() }
    }

    fn accumulate(&mut self, sum: Value, term: Value, flags: &str) -> Value {
        let (name, flags) = (self.dice.pick(&["arith.addf", "arith.addf", "arith.subf"]), self.vary(flags));
        let operands = if self.dice.chance(40) { [term, sum] } else { [sum, term] };
        self.flagged(name, &operands, &flags)
    }

    fn sum_of_products(&mut self, ty: Ty) -> Value {
        let flags = self.float_flags();
        let product = |kernel: &mut Self| {
            let (factors, flags) = ([(); 2].map(|()| kernel.operand(ty)), kernel.vary(&flags));
            let name = kernel.dice.pick(&["mulf", "mulf", "mulf", "mulf", "mulf", "divf"]);
            let product = kernel.flagged(&format!("arith.{name}"), &factors, &flags);
            if kernel.dice.chance(15) { kernel.offer(product) } else { product }
        };
        let mut sum = if self.dice.chance(50) { product(self) } else { self.operand(ty) };
        for _ in 0..=self.dice.below(4) {
            let term = product(self);
            sum = self.accumulate(sum, term, &flags);
        }
        sum
    }

    fn polynomial(&mut self, ty: Ty) -> Value {
        let (flags, x, mut sum) = (self.float_flags(), self.operand(ty), self.operand(ty));
        for degree in 1..=1 + self.dice.below(4) {
            let coefficient = if self.dice.chance(30) { self.operand(ty) } else { self.literal(ty) };
            let term = (0..degree).fold(coefficient, |term, _| self.flagged("arith.mulf", &[term, x], &flags));
            sum = self.accumulate(sum, term, &flags);
        }
        sum
    }

    fn conversion(&mut self, to: Ty) -> Value {
        let from = if self.dice.chance(10) { Ty::I1 } else { self.dice.pick(NUMBERS) };
        let (source, is_signed) = (self.operand(from), self.dice.chance(50));
        let by_sign = |signed, unsigned| if is_signed { signed } else { unsigned };
        let name = match (from.is_float(), to.is_float()) {
            _ if from == to => return self.operand(to),
            (false, false) if from.bits() < to.bits() => by_sign("extsi", "extui"),
            (false, false) => "trunci",
            (true, true) if from.bits() < to.bits() => "extf",
            (true, true) if from.bits() > to.bits() => "truncf",
            (true, true) => "bitcast",
            _ if from.bits() == to.bits() && self.dice.chance(25) => "bitcast",
            (false, true) => by_sign("sitofp", "uitofp"),
            (true, false) => by_sign("fptosi", "fptoui"),
        };
        // A float may be out of range, a NaN of any bits, or flushed.
        let is_firm = source.is_firm && !from.is_float() && (name != "bitcast" || self.fp != Some("fast"));
        self.define(to, is_firm, format!("arith.{name} {source} : {from} to {to}"))
    }

    fn selection(&mut self, ty: Ty) -> Value {
        let condition = if self.dice.chance(50) { self.comparison(Self::operand) } else { self.operand(Ty::I1) };
        let [yes, no] = [(); 2].map(|()| self.operand(ty));
        let is_firm = condition.is_firm && yes.is_firm && no.is_firm;
        self.define(ty, is_firm, format!("arith.select {condition}, {yes}, {no} : {ty}"))
    }

    fn comparison(&mut self, operand: fn(&mut Self, Ty) -> Value) -> Value {
        let ty = self.dice.pick(NUMBERS);
        let [left, right] = [(); 2].map(|()| operand(self, ty));
        let (name, predicate) = match ty.is_float() {
            true => ("cmpf", self.dice.pick(&["olt", "oge", "oeq", "une", "ult", "one", "ogt", "ule", "uno"])),
            false => ("cmpi", self.dice.pick(&["slt", "eq", "ne", "sge", "ult", "ugt", "sle", "uge"])),
        };
        self.define(Ty::I1, left.is_firm && right.is_firm, format!("arith.{name} {predicate}, {left}, {right} : {ty}"))
    }

    /// A firm `i1`.
    pub fn condition(&mut self) -> Value {
        match self.dice.below(8) {
            0..=3 => self.comparison(Self::firm_operand),
            4..=6 => {
                let (index, predicate) = (self.index(), self.dice.pick(&["slt", "ult", "sge", "eq", "ne", "ule"]));
                let limit = self.dice.below(index.bound() + 2);
                let limit = self.size(index.ty, limit);
                self.define(Ty::I1, true, format!("arith.cmpi {predicate}, {index}, {limit} : {}", index.ty))
            }
            _ => {
                let (name, operands) = (self.dice.pick(&["andi", "ori", "xori"]), [(); 2].map(|()| self.condition()));
                self.flagged(&format!("arith.{name}"), &operands, "")
            }
        }
    }
}
