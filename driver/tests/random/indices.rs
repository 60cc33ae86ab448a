//! Integers with known bounds: ids, and the sums, quotients and wrapping sums that make addresses of them.

use crate::{
    kernel::{Kernel, Statement},
    values::{Ty, Value},
};

pub const STATEMENTS: &[(u64, Statement)] = &[(2, offer_index)];

/// Indices above this are reduced, to keep buffers small.
const LIMIT: u64 = 1500;

fn offer_index(kernel: &mut Kernel) {
    let index = kernel.index();
    kernel.offer(index);
}

impl Kernel {
    pub fn id(&mut self, name: &str, axis: usize) -> Value {
        let (block, grid) = (u64::from(self.block[axis]), u64::from(self.grid[axis]));
        let most = match name {
            "thread_id" => block - 1,
            "block_id" => grid - 1,
            "global_id" => block * grid - 1,
            "block_dim" => block,
            "grid_dim" => grid,
            _ => block * grid,
        };
        let ty = self.index_ty;
        self.define(ty, true, format!("spmd.{name} {} : {ty}", ["x", "y", "z"][axis])).at_most(most)
    }

    /// A different number for each instance, from zero up.
    pub fn number_instances(&mut self) -> Value {
        let mut whole = None;
        for axis in (0..3).rev() {
            let extent = u64::from(self.block[axis] * self.grid[axis]);
            if extent == 1 && axis > 0 {
                continue;
            }
            let id = if self.dice.chance(25) {
                let [block, size, thread] = ["block_id", "block_dim", "thread_id"].map(|name| self.id(name, axis));
                self.multiply_add(block, size, thread)
            } else {
                self.id("global_id", axis)
            };
            whole = Some(whole.map_or(id, |outer| {
                let width =
                    if self.dice.chance(25) { self.id("global_size", axis) } else { self.size(self.index_ty, extent) };
                self.multiply_add(outer, width, id)
            }));
        }
        whole.expect("there is an x axis")
    }

    /// A different number for each instance of a block.
    pub fn number_threads(&mut self) -> Value {
        let axes: Vec<_> = (0..3).rev().filter(|&axis| axis == 0 || self.block[axis] > 1).collect();
        let first = self.id("thread_id", axes[0]);
        axes[1..].iter().fold(first, |outer, &axis| {
            let (width, id) = (self.size(self.index_ty, self.block[axis].into()), self.id("thread_id", axis));
            self.multiply_add(outer, width, id)
        })
    }

    /// An operation that does not overflow, and may say so.
    pub fn exact(&mut self, operation: &str, left: Value, right: Value, most: u64) -> Value {
        let flags = self.dice.pick(&["", " overflow<nsw>", " overflow<nsw>", " overflow<nuw>", " overflow<nsw, nuw>"]);
        self.define(left.ty, true, format!("arith.{operation} {left}, {right}{flags} : {}", left.ty)).at_most(most)
    }

    pub fn add(&mut self, left: Value, right: Value) -> Value {
        self.exact("addi", left, right, left.bound() + right.bound())
    }

    pub fn multiply_add(&mut self, left: Value, right: Value, addend: Value) -> Value {
        let product = self.exact("muli", left, right, left.bound() * right.bound());
        self.add(product, addend)
    }

    pub fn plus(&mut self, index: Value, number: u64) -> Value {
        if number == 0 {
            return index;
        }
        let number = self.constant(index.ty, number as i64);
        self.add(index, number)
    }

    pub fn times(&mut self, index: Value, factor: u64) -> Value {
        if factor == 1 {
            return index;
        }
        let is_shift = factor.is_power_of_two() && self.dice.chance(30);
        let (operation, number) = if is_shift { ("shli", factor.ilog2().into()) } else { ("muli", factor) };
        let number = self.constant(index.ty, number as i64);
        self.exact(operation, index, number, index.bound() * factor)
    }

    /// Any firm integer, brought below `count`.
    pub fn reduce(&mut self, value: Value, count: u64) -> Value {
        let is_mask = count.is_power_of_two() && !self.dice.chance(30);
        let operation = if is_mask { "andi" } else { "remui" };
        let right = self.size(value.ty, count - u64::from(is_mask));
        self.define(value.ty, true, format!("arith.{operation} {value}, {right} : {}", value.ty)).at_most(count - 1)
    }

    /// An index as another type, which holds it.
    pub fn resize(&mut self, index: Value, ty: Ty) -> Value {
        let operation = match index.ty.bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Equal => return index,
            std::cmp::Ordering::Less => self.dice.pick(&["extsi", "extui"]),
            std::cmp::Ordering::Greater => "trunci",
        };
        self.define(ty, true, format!("arith.{operation} {index} : {} to {ty}", index.ty)).at_most(index.bound())
    }

    /// An index of the kernel's index type.
    pub fn index(&mut self) -> Value {
        let (ty, mut index) = (self.index_ty, self.simple_index());
        while self.dice.chance(45) {
            index = match self.dice.below(8) {
                0..=2 => {
                    let factor = self.dice.pick(&[4, 2, 4, 8, 3, 5]);
                    self.times(index, factor)
                }
                3 | 4 => {
                    let other = self.simple_index();
                    self.add(index, other)
                }
                5 => {
                    let (width, other) = (self.dice.pick(&[4, 8, 7]), self.simple_index());
                    let width = self.size(ty, width);
                    self.multiply_add(other, width, index)
                }
                6 => {
                    let (operation, number) = (self.dice.pick(&["divui", "divsi", "remsi"]), 2 + self.dice.below(14));
                    let most = if operation == "remsi" { number - 1 } else { index.bound() / number };
                    let divisor = self.size(ty, number);
                    self.define(ty, true, format!("arith.{operation} {index}, {divisor} : {ty}")).at_most(most)
                }
                _ => {
                    let top = self.size(ty, index.bound());
                    self.exact("subi", top, index, index.bound())
                }
            };
            if index.bound() > LIMIT {
                let count = self.dice.pick(&[64, 14, 256]);
                index = self.reduce(index, count);
            }
        }
        index
    }

    fn simple_index(&mut self) -> Value {
        let ty = self.index_ty;
        let earlier = match self.dice.below(12) {
            0..=3 => None,
            4..=8 => self.find(|value| value.ty == ty && value.most.is_some()),
            9 => {
                let name =
                    self.dice.pick(&["thread_id", "block_id", "global_id", "block_dim", "grid_dim", "global_size"]);
                let axis = self.dice.pick(&[0, 0, 0, 1, 2]);
                Some(self.id(name, axis))
            }
            10 => {
                let number = self.dice.below(9);
                Some(self.size(ty, number))
            }
            _ => self.find(|value| value.ty == ty && value.is_firm).map(|value| self.reduce(value, 32)),
        };
        earlier.unwrap_or(self.instance())
    }

    /// `count` indices that follow each other, except where a narrow sum wraps.
    pub fn wrapping_run(&mut self, start: Value, count: u64) -> Vec<Value> {
        let narrow = self.dice.pick(&[Ty::I8, Ty::I16, Ty::I32]);
        let (is_signed, distance) = (self.dice.chance(50), 1 + self.dice.below(9) as i64);
        let near_edge = if is_signed { (1 << (narrow.bits() - 1)) - distance } else { -distance };
        let is_hidden = self.dice.chance(50);
        let bias = if is_hidden { self.argument(narrow, near_edge) } else { self.constant(narrow, near_edge) };
        let start = self.resize(start, narrow);
        let first = self.define(narrow, true, format!("arith.addi {start}, {bias} : {narrow}"));
        let extend = if is_signed { "extsi" } else { "extui" };
        let member = |step| {
            let step = self.constant(narrow, step as i64);
            let sum = self.define(narrow, true, format!("arith.addi {first}, {step} : {narrow}"));
            let wide = self.define(Ty::I64, true, format!("arith.{extend} {sum} : {narrow} to i64"));
            match (narrow, is_signed) {
                (Ty::I8, false) => wide.at_most(255),
                (Ty::I8, true) => {
                    let half = self.constant(Ty::I64, 128);
                    self.define(Ty::I64, true, format!("arith.addi {wide}, {half} : i64")).at_most(255)
                }
                // An odd modulus tells a sum that wrapped from one that did not.
                _ => self.reduce(wide, 251),
            }
        };
        (0..count).map(member).collect()
    }
}
