//! A kernel being written: its text, its parameters, and the values in scope.

use std::fmt::{Display, Write};

use crate::{
    arithmetic, control,
    dice::Dice,
    idioms, indices, lanes, matrices,
    memory::{self, Arrays},
    pairs,
    values::{self, Ty, Value},
    warps,
};

/// Writes a few operations. The number beside it in a table is its weight.
pub type Statement = fn(&mut Kernel);

/// Each file's statements, with weights from 1 to 10. A new operation or pass adds its own.
const STATEMENTS: &[&[(u64, Statement)]] = &[
    arithmetic::STATEMENTS,
    indices::STATEMENTS,
    memory::STATEMENTS,
    control::STATEMENTS,
    lanes::STATEMENTS,
    idioms::STATEMENTS,
    warps::STATEMENTS,
    pairs::STATEMENTS,
    matrices::STATEMENTS,
];

/// A kernel and a launch of it that has no race and no undefined behaviour.
pub struct Case {
    pub text: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// As `kopt check` takes them.
    pub arguments: Vec<String>,
    pub chip: &'static str,
    pub fp: Option<&'static str>,
    pub is_planned: bool,
}

impl Case {
    /// The kernel, under a `RUN:` line that checks this launch.
    pub fn as_test(&self) -> String {
        let [grid, block] = [self.grid, self.block].map(|[x, y, z]| format!("{x},{y},{z}"));
        let fp = self.fp.map_or(String::new(), |mode| format!(" --fp={mode}"));
        let (chip, arguments, text) = (self.chip, self.arguments.join(" "), &self.text);
        format!("// RUN: kopt check %s --chip={chip}{fp} --grid={grid} --block={block} {arguments}\n{text}")
    }
}

/// What holds at one point of the kernel.
#[derive(Clone, Default)]
pub struct Scope {
    pub values: Vec<Value>,
    /// This instance's position in the whole launch. A guard may lower its bound.
    pub instance: Option<Value>,
    pub depth: usize,
    /// Some instances of a block may not be here.
    pub is_divergent: bool,
}

pub struct Kernel {
    pub dice: Dice,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub chip: &'static str,
    pub fp: Option<&'static str>,
    /// Its data are small whole numbers.
    pub is_tame: bool,
    /// The type of its indices.
    pub index_ty: Ty,
    /// How likely a pointer is to be misaligned.
    pub skew_chance: u64,
    pub scope: Scope,
    pub arrays: Arrays,
    /// What stands in the module before the kernel.
    pub preamble: String,
    parameters: Vec<String>,
    pub arguments: Vec<String>,
    body: String,
    is_used: Vec<bool>,
    /// Each kernel has only some kinds of statement, since one kind can keep a pass from seeing another.
    repertoire: Vec<Statement>,
    /// No statement starts after this many.
    most_values: usize,
}

const BLOCKS: &[[u32; 3]] = &[
    [4, 1, 1],
    [32, 1, 1],
    [32, 1, 1],
    [64, 1, 1],
    [45, 1, 1],
    [96, 1, 1],
    [1, 1, 1],
    [8, 4, 1],
    [4, 3, 2],
    [16, 1, 1],
];

pub fn generate(mut dice: Dice) -> (Case, Dice) {
    let block = dice.pick(BLOCKS);
    let mut kernel = start(dice, block);
    let (declares_block, is_planned) = (kernel.dice.chance(30), kernel.dice.chance(75));
    kernel.write_body(|kernel| kernel.statements(96));
    kernel.finish(declares_block, is_planned)
}

/// A planned kernel with one or two of these statements, and no other.
pub fn generate_from(mut dice: Dice, statements: &[Statement]) -> Case {
    let block = dice.pick(&[[64, 1, 1], [32, 1, 1], [96, 1, 1], [128, 1, 1], [45, 1, 1], [32, 2, 1], [8, 4, 1]]);
    let mut kernel = Kernel { skew_chance: 0, ..start(dice, block) };
    let declares_block = kernel.dice.chance(20);
    kernel.write_body(|kernel| (0..=kernel.dice.below(2)).for_each(|_| kernel.dice.pick(statements)(kernel)));
    kernel.finish(declares_block, true).0
}

fn start(mut dice: Dice, block: [u32; 3]) -> Kernel {
    let grids: &[_] = match block.iter().product() {
        1 => &[[1, 1, 1], [32, 1, 1], [8, 8, 1]],
        ..=32 => &[[1, 1, 1], [2, 1, 1], [3, 1, 1], [1, 2, 1], [2, 1, 2]],
        _ => &[[1, 1, 1], [1, 1, 1], [2, 1, 1]],
    };
    let mut repertoire = Vec::new();
    for &(weight, statement) in STATEMENTS.iter().copied().flatten() {
        if !dice.chance(70 - 6 * weight.min(10)) {
            repertoire.extend(vec![statement; weight as usize]);
        }
    }
    Kernel {
        grid: dice.pick(grids),
        block,
        chip: dice.pick(&["sm_75", "sm_90", "sm_80", "sm_70", "sm_120"]),
        fp: dice.pick(&[None, None, None, Some("strict"), Some("contract"), Some("fast")]),
        is_tame: !dice.chance(40),
        index_ty: dice.pick(&[Ty::I64, Ty::I32]),
        skew_chance: dice.pick(&[0, 0, 10, 50]),
        // Most faults need few operations, and small kernels are quick.
        most_values: dice.pick(&[25, 25, 25, 25, 25, 25, 50, 50, 50, 50, 100, 300]),
        repertoire,
        dice,
        scope: Scope::default(),
        arrays: Arrays::default(),
        preamble: String::new(),
        parameters: Vec::new(),
        arguments: Vec::new(),
        body: String::new(),
        is_used: Vec::new(),
    }
}

impl Kernel {
    fn write_body(&mut self, write: impl FnOnce(&mut Self)) {
        self.scope.instance = Some(self.number_instances());
        if self.dice.chance(35) {
            self.guarded(write);
        } else {
            write(self);
        }
        self.keep_unused(0);
    }

    fn finish(mut self, declares_block: bool, is_planned: bool) -> (Case, Dice) {
        self.fill_arrays();
        let [x, y, z] = self.block;
        let size =
            if declares_block { format!(", spmd.block_size = array<i32: {x}, {y}, {z}>") } else { String::new() };
        let Self { preamble, body, grid, block, chip, fp, arguments, .. } = self;
        let parameters = self.parameters.join(", ");
        let text = format!(
            "{preamble}func.func @random({parameters}) attributes {{spmd.kernel{size}}} {{\n{body}  return\n}}\n"
        );
        (Case { text, grid, block, arguments, chip, fp, is_planned }, self.dice)
    }

    /// Writes statements for as long as a chance of `percent` comes up.
    pub fn statements(&mut self, percent: u64) {
        loop {
            let start = self.dice.position();
            if !self.dice.chance(percent) || self.is_used.len() > self.most_values || self.repertoire.is_empty() {
                return;
            }
            self.dice.pick(&self.repertoire)(self);
            self.dice.close_span(start);
        }
    }

    pub fn block_size(&self) -> u64 {
        self.block.iter().product::<u32>().into()
    }

    pub fn instances(&self) -> u64 {
        self.block_size() * u64::from(self.grid.iter().product::<u32>())
    }

    pub fn instance(&self) -> Value {
        self.scope.instance.expect("it is the first value")
    }

    pub fn line(&mut self, text: impl Display) {
        writeln!(self.body, "{:indent$}{text}", "", indent = 2 + 2 * self.scope.depth).unwrap();
    }

    /// A value that nothing defines yet.
    pub fn fresh(&mut self, ty: Ty, is_firm: bool) -> Value {
        self.is_used.push(false);
        Value { number: self.is_used.len() - 1, ty, is_firm, most: None }
    }

    /// Writes `%value = operation`. Other statements do not see the value.
    pub fn define(&mut self, ty: Ty, is_firm: bool, operation: impl Display) -> Value {
        let value = self.fresh(ty, is_firm);
        self.line(format_args!("{value} = {operation}"));
        value
    }

    /// The same for a pointer or a vector.
    pub fn name(&mut self, operation: impl Display) -> String {
        self.define(Ty::I64, false, operation).to_string()
    }

    /// Lets later statements use the value. If none does, it is stored.
    pub fn offer(&mut self, value: Value) -> Value {
        self.scope.values.push(value);
        value
    }

    pub fn constant(&mut self, ty: Ty, number: i64) -> Value {
        let point = if ty.is_float() { ".0" } else { "" };
        let value = self.define(ty, true, format!("arith.constant {number}{point} : {ty}"));
        Value { most: u64::try_from(number).ok().filter(|_| !ty.is_float()), ..value }
    }

    /// Adds a parameter, and gives its position.
    pub fn parameter(&mut self, declaration: String, argument: String) -> usize {
        self.parameters.push(declaration);
        self.arguments.push(argument);
        self.arguments.len() - 1
    }

    /// A number that the compiler cannot see.
    pub fn argument(&mut self, ty: Ty, number: impl Display) -> Value {
        let value = self.fresh(ty, true);
        self.parameter(format!("{value}: {ty}"), number.to_string());
        value
    }

    /// A number, as a constant or an argument.
    pub fn size(&mut self, ty: Ty, number: u64) -> Value {
        let is_hidden = self.dice.chance(35);
        if is_hidden { self.argument(ty, number).at_most(number) } else { self.constant(ty, number as i64) }
    }

    pub fn random(&mut self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.dice.below(1 << 16))
    }

    /// One of the values in scope that `fits`, the latest most often.
    pub fn find(&mut self, fits: impl Fn(&Value) -> bool) -> Option<Value> {
        let back = self.dice.pick(&[0, 0, 0, 1, 1, 2, 3, 4, 6, 9]);
        let found: Vec<_> = self.scope.values.iter().rev().copied().filter(fits).collect();
        let value = *found.get(back % found.len().max(1))?;
        self.is_used[value.number] = true;
        Some(value)
    }

    /// Any value of this type.
    pub fn operand(&mut self, ty: Ty) -> Value {
        let old = (!self.dice.chance(30)).then(|| self.find(|value| value.ty == ty)).flatten();
        old.unwrap_or_else(|| self.leaf(ty))
    }

    pub fn firm_operand(&mut self, ty: Ty) -> Value {
        let old = (!self.dice.chance(20)).then(|| self.find(|value| value.ty == ty && value.is_firm)).flatten();
        old.unwrap_or_else(|| self.leaf(ty))
    }

    /// A firm value that is computed from no other.
    fn leaf(&mut self, ty: Ty) -> Value {
        let value = match self.dice.below(8) {
            _ if ty == Ty::I1 => return self.condition(),
            0..=4 => self.read_input(ty),
            5 => {
                let number = values::number(ty, self.is_tame, &mut self.random());
                self.argument(ty, number)
            }
            _ => return self.literal(ty),
        };
        self.is_used[value.number] = true;
        self.offer(value)
    }

    /// Writes the inside of a region. Its values leave scope after it.
    pub fn nested<T>(&mut self, is_divergent: bool, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        self.scope.depth += 1;
        self.scope.is_divergent |= is_divergent;
        let result = write(self);
        self.scope = outer;
        result
    }

    /// Stores the values from this position in scope on that nothing uses, so that a wrong one shows.
    pub fn keep_unused(&mut self, start: usize) {
        for value in self.scope.values.clone().split_off(start) {
            if !std::mem::replace(&mut self.is_used[value.number], true) {
                self.keep(value);
            }
        }
    }
}
