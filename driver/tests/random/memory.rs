//! Loads and stores, through pointers that may overlap or be misaligned.
//!
//! There is no race: inputs are never written, and each instance has its own slots in every other array.

use crate::{
    kernel::{Kernel, Statement},
    values::{self, INTEGERS, NUMBERS, Ty, Value},
};

pub const STATEMENTS: &[(u64, Statement)] = &[
    (6, read_run),
    (2, read_wrapping_run),
    (6, update_slots),
    (3, map_run),
    (2, map_vector),
    (1, private_array),
    (1, exchange_through_shared),
    (1, atomic),
];

#[derive(Default)]
pub struct Arrays {
    all: Vec<Array>,
    /// The array that takes each type's unused values, and how many of its slots are taken.
    sinks: Vec<(usize, u64)>,
}

#[derive(Clone)]
struct Array {
    ty: Ty,
    usage: Usage,
    /// The argument that holds the buffer.
    position: usize,
    /// Elements in the buffer before the array's first.
    skew: u64,
    length: u64,
    /// Pointers into it, each with its distance from the start in elements.
    views: Vec<(String, u64)>,
    /// Chooses its contents.
    seed: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Input,
    /// Each instance has this many neighbouring elements, and they are firm.
    Slots(u64),
    /// The same, but never read.
    Output(u64),
    /// Atomics of one kind change it.
    Counters,
}

fn read_run(kernel: &mut Kernel) {
    let ty = kernel.dice.pick(NUMBERS);
    let values = kernel.input_run(ty, None);
    kernel.scope.values.extend(values);
}

fn read_wrapping_run(kernel: &mut Kernel) {
    let (ty, index) = (kernel.dice.pick(NUMBERS), kernel.instance());
    let (array, start) = (kernel.array(ty, Usage::Input), kernel.times(index, 4));
    for index in kernel.wrapping_run(start, 4) {
        let address = kernel.input_address(array, index, 1);
        let value = kernel.load(&address, "global", ty);
        kernel.offer(value);
    }
}

/// Loads and stores in any order, through pointers that the compiler cannot tell apart.
fn update_slots(kernel: &mut Kernel) {
    let (ty, count) = (kernel.dice.pick(&NUMBERS[..8]), kernel.dice.pick(&[4, 4, 1, 2, 8, 3]));
    let array = kernel.array(ty, Usage::Slots(count));
    let first = kernel.dice.below(count);
    for step in 0..=kernel.dice.below(6) {
        let slot = if kernel.dice.chance(30) { kernel.dice.below(count) } else { (first + step) % count };
        let address = kernel.slot_address(array, count, slot);
        let (reads, writes) = kernel.dice.pick(&[(false, true), (true, false), (true, true)]);
        let old = reads.then(|| kernel.load(&address, "global", ty));
        if writes {
            let new = kernel.firm_operand(ty);
            let sum =
                old.map(|old| kernel.flagged(if ty.is_float() { "arith.addf" } else { "arith.addi" }, &[old, new], ""));
            kernel.store(&address, "global", sum.filter(|sum| sum.is_firm).unwrap_or(new));
        }
        kernel.scope.values.extend(old);
    }
}

/// `out[n·i + k] = f(in[j + k])`.
fn map_run(kernel: &mut Kernel) {
    let (ty, count) = (kernel.dice.pick(NUMBERS), kernel.dice.pick(&[1, 4, 2, 4, 8, 3]));
    let (output, other) = (kernel.new_array(ty, Usage::Output(count)), kernel.operand(ty));
    let flags = if ty.is_float() { kernel.float_flags() } else { String::new() };
    for (slot, value) in kernel.input_run(ty, Some(count)).into_iter().enumerate() {
        let result = kernel.flagged(if ty.is_float() { "arith.mulf" } else { "arith.subi" }, &[value, other], &flags);
        let address = kernel.slot_address(output, count, slot as u64);
        kernel.store(&address, "global", result);
    }
}

fn map_vector(kernel: &mut Kernel) {
    let (ty, count) = (kernel.dice.pick(NUMBERS), kernel.dice.pick(&[4, 2, 4, 3, 8]));
    let vector = format!("vector<{count}x{ty}>");
    let [a, b] = [(); 2].map(|()| {
        let (array, index) = (kernel.array(ty, Usage::Input), kernel.run_start(count));
        let address = kernel.input_address(array, index, count);
        kernel.name(format!("spmd.vload {address} : !spmd.ptr<global> -> {vector}"))
    });
    let (scalar, flags) = (kernel.operand(ty), if ty.is_float() { kernel.float_flags() } else { String::new() });
    let (multiply, add) = if ty.is_float() { ("mulf", "addf") } else { ("muli", "addi") };
    let spread = kernel.name(format!("vector.broadcast {scalar} : {ty} to {vector}"));
    let product = kernel.name(format!("arith.{multiply} {a}, {spread}{flags} : {vector}"));
    let mut sum = kernel.name(format!("arith.{add} {product}, {b}{flags} : {vector}"));
    if kernel.dice.chance(30) {
        let order: Vec<_> = (0..count).map(|_| kernel.dice.below(2 * count)).collect();
        sum = kernel.name(format!("vector.shuffle {sum}, {a} {order:?} : {vector}, {vector}"));
    }
    let lane = kernel.dice.below(count);
    let element = kernel.define(ty, false, format!("vector.extract {sum}[{lane}] : {ty} from {vector}"));
    kernel.offer(element);
    if !kernel.dice.chance(30) {
        let output = kernel.new_array(ty, Usage::Output(count));
        let address = kernel.slot_address(output, count, 0);
        kernel.line(format!("spmd.vstore {address}, {sum} : !spmd.ptr<global>, {vector}"));
    }
}

fn private_array(kernel: &mut Kernel) {
    let (ty, count) = (kernel.dice.pick(NUMBERS), kernel.dice.pick(&[2, 4, 3]));
    let (bytes, align) = (count * ty.bytes(), kernel.dice.pick(&[ty.bytes(), 16]));
    let base = kernel.name(format!("spmd.alloca {bytes} align {align} : !spmd.ptr<private>"));
    for step in 0..count + 1 + kernel.dice.below(3) {
        let index = if step >= count && kernel.dice.chance(50) {
            let any = kernel.index();
            kernel.reduce(any, count)
        } else {
            kernel.constant(Ty::I64, (step % count) as i64)
        };
        let address = kernel.address(&base, "private", ty, index);
        if step < count || kernel.dice.chance(30) {
            let value = kernel.firm_operand(ty);
            kernel.store(&address, "private", value);
        } else {
            let value = kernel.load(&address, "private", ty);
            kernel.offer(value);
        }
    }
}

fn exchange_through_shared(kernel: &mut Kernel) {
    if kernel.scope.is_divergent {
        return;
    }
    let (ty, size) = (kernel.dice.pick(NUMBERS), kernel.block_size());
    let (value, thread) = (kernel.firm_operand(ty), kernel.number_threads());
    let (name, align) = (format!("@tile{}", thread.number), kernel.dice.pick(&[ty.bytes(), 16]));
    kernel.preamble += &format!("spmd.global shared {name} size {} align {align}\n", size * ty.bytes());
    let base = kernel.name(format!("spmd.address_of {name} : !spmd.ptr<shared>"));
    let own = kernel.address(&base, "shared", ty, thread);
    kernel.store(&own, "shared", value);
    kernel.line("spmd.barrier block");
    let start = if kernel.dice.chance(50) { kernel.index() } else { thread };
    for step in 1..=1 + kernel.dice.below(4) {
        let next = kernel.plus(start, step);
        let index = kernel.reduce(next, size);
        let address = kernel.address(&base, "shared", ty, index);
        let value = kernel.load(&address, "shared", ty);
        kernel.offer(value);
    }
    // A loop may come round to the store again.
    if kernel.scope.depth > 0 {
        kernel.line("spmd.barrier block");
    }
}

fn atomic(kernel: &mut Kernel) {
    let (ty, combiner) = (kernel.dice.pick(INTEGERS), kernel.dice.pick(&["add", "max", "umin", "xor", "and", "sub"]));
    let (array, value, any) = (kernel.new_array(ty, Usage::Counters), kernel.firm_operand(ty), kernel.index());
    let index = if kernel.dice.chance(50) { kernel.reduce(any, 4) } else { kernel.constant(Ty::I64, 1) };
    let base = kernel.arrays.all[array].views[0].0.clone();
    let address = kernel.address(&base, "global", ty, index);
    kernel.name(format!("spmd.atomic {combiner} {address}, {value} : !spmd.ptr<global>, {ty}"));
}

impl Kernel {
    pub fn address(&mut self, base: &str, space: &str, ty: Ty, index: Value) -> String {
        let index = self.resize(index, Ty::I64);
        let offset = self.times(index, ty.bytes());
        self.name(format!("spmd.ptradd {base}, {offset} : !spmd.ptr<{space}>"))
    }

    pub fn load(&mut self, address: &str, space: &str, ty: Ty) -> Value {
        let volatile = if self.dice.chance(1) { " volatile" } else { "" };
        self.define(ty, true, format!("spmd.load {address}{volatile} : !spmd.ptr<{space}> -> {ty}"))
    }

    pub fn store(&mut self, address: &str, space: &str, value: Value) {
        self.line(format!("spmd.store {address}, {value} : !spmd.ptr<{space}>, {}", value.ty));
    }

    pub fn read_input(&mut self, ty: Ty) -> Value {
        let index = self.index();
        self.read_input_at(ty, index)
    }

    pub fn read_input_at(&mut self, ty: Ty, index: Value) -> Value {
        let array = self.array(ty, Usage::Input);
        let address = self.input_address(array, index, 1);
        self.load(&address, "global", ty)
    }

    /// Stores a value where nothing overwrites it, but for the next round of a loop.
    pub fn keep(&mut self, mut value: Value) {
        if value.ty == Ty::I1 {
            value = self.define(Ty::I8, false, format!("arith.extui {value} : i1 to i8"));
        }
        let has_room = |&(array, taken): &(usize, u64)| {
            let Array { ty, usage, .. } = self.arrays.all[array];
            ty == value.ty && usage != Usage::Output(taken)
        };
        let sink = self.arrays.sinks.iter().position(has_room).unwrap_or_else(|| {
            let count = self.dice.pick(&[1, 4, 2, 4]);
            let array = self.new_array(value.ty, Usage::Output(count));
            self.arrays.sinks.push((array, 0));
            self.arrays.sinks.len() - 1
        });
        let (array, slot) = self.arrays.sinks[sink];
        self.arrays.sinks[sink].1 += 1;
        let Usage::Output(count) = self.arrays.all[array].usage else { unreachable!("sinks are outputs") };
        let address = self.slot_address(array, count, slot);
        self.store(&address, "global", value);
    }

    fn run_start(&mut self, count: u64) -> Value {
        if self.dice.chance(50) { self.index() } else { self.times(self.instance(), count) }
    }

    /// Loads of neighbouring elements, in some order, and with a gap at times.
    pub fn input_run(&mut self, ty: Ty, count: Option<u64>) -> Vec<Value> {
        let count = count.unwrap_or_else(|| self.dice.pick(&[2, 4, 4, 3, 8]));
        let (array, start) = (self.array(ty, Usage::Input), self.run_start(count));
        let (turn, gap) = (self.dice.pick(&[0, 0, 1]), self.dice.pick(&[count, count, count, 1, 2]));
        let read = |step: u64| {
            let step = (step + turn) % count;
            let index = self.plus(start, step + u64::from(step >= gap));
            let address = self.input_address(array, index, 1);
            self.load(&address, "global", ty)
        };
        (0..count).map(read).collect()
    }

    fn input_address(&mut self, array: usize, index: Value, count: u64) -> String {
        let array = &mut self.arrays.all[array];
        array.length = array.length.max(index.bound() + count);
        let (base, ty) = (array.views[0].0.clone(), array.ty);
        self.address(&base, "global", ty, index)
    }

    pub fn slot_address(&mut self, array: usize, count: u64, slot: u64) -> String {
        let Array { ty, views, .. } = self.arrays.all[array].clone();
        let views: Vec<_> = views.into_iter().filter(|(_, distance)| *distance <= slot).collect();
        let ((base, distance), first) = (self.dice.pick(&views), self.times(self.instance(), count));
        let index = self.plus(first, slot - distance);
        self.address(&base, "global", ty, index)
    }

    /// A pointer into an array, and its distance from the start in elements.
    pub fn last_view(&self, array: usize) -> (String, u64) {
        self.arrays.all[array].views.last().cloned().expect("an array has a pointer")
    }

    pub fn array(&mut self, ty: Ty, usage: Usage) -> usize {
        let old = self.arrays.all.iter().rposition(|array| (array.ty, array.usage) == (ty, usage));
        old.filter(|_| !self.dice.chance(15)).unwrap_or_else(|| self.new_array(ty, usage))
    }

    pub fn new_array(&mut self, ty: Ty, usage: Usage) -> usize {
        let (length, mut distances) = match usage {
            Usage::Input => (1, vec![0]),
            Usage::Counters => (4, vec![0]),
            Usage::Slots(count) | Usage::Output(count) => (count * self.instances(), vec![0]),
        };
        if let (Usage::Slots(count), true) = (usage, self.dice.chance(50)) {
            distances.push(self.dice.below(count));
        }
        // A narrow atomic may rewrite its whole word, which must be in the buffer.
        let skew =
            if usage != Usage::Counters && self.dice.chance(self.skew_chance) { 1 + self.dice.below(3) } else { 0 };
        let position = self.arguments.len();
        if skew > 0 {
            self.parameter(format!("%buffer{position}: !spmd.ptr<global>"), String::new());
        }
        let mut views = Vec::new();
        for &distance in &distances {
            let (name, offset) = (format!("%p{}", self.arguments.len()), (skew + distance) * ty.bytes());
            let align = (self.dice.chance(30)).then(|| format!("spmd.align = {}", 1 << (offset | 16).trailing_zeros()));
            let is_alone = distances.len() == 1 && self.dice.chance(30);
            let facts: Vec<_> = align.into_iter().chain(is_alone.then(|| "spmd.noalias".to_owned())).collect();
            let facts = if facts.is_empty() { String::new() } else { format!(" {{{}}}", facts.join(", ")) };
            self.parameter(format!("{name}: !spmd.ptr<global>{facts}"), format!("same:{position}+{offset}"));
            views.push((name, distance));
        }
        let seed = self.dice.below(1 << 16);
        self.arrays.all.push(Array { ty, usage, position, skew, length, views, seed });
        self.arrays.all.len() - 1
    }

    /// Makes the buffers, now that their lengths are known.
    pub fn fill_arrays(&mut self) {
        for &Array { ty, usage, position, skew, length, seed, .. } in &self.arrays.all {
            let (count, mut random) = (skew + length, fastrand::Rng::with_seed(seed));
            self.arguments[position] = if seed == 0 || matches!(usage, Usage::Output(_)) {
                format!("iota:{ty}:{count}")
            } else {
                let numbers: Vec<_> = (0..count).map(|_| values::number(ty, self.is_tame, &mut random)).collect();
                format!("list:{ty}:{}", numbers.join(","))
            };
        }
    }
}
