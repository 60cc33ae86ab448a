//! Decoded instructions, ready to run.

use smallvec::SmallVec;

use super::collective::Collective;
use super::copies::CopyOp;
use super::matrix::MatrixOp;
use crate::ptx::Module;
use crate::ptx::syntax::Instruction;
use crate::ptx::types::{Space, Type};

/// One register of each lane. Bits beyond a value's type are arbitrary: readers mask them off.
pub type Row = [u64; 32];
/// A row's position in a warp's file. Constants and special registers have rows too.
pub type Register = usize;
/// A set of lanes.
pub type Mask = u32;

/// The lanes of a set, from the lowest.
pub fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(first(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

pub fn first(mask: Mask) -> usize {
    mask.trailing_zeros() as usize % 32
}

/// Sets the lanes of `mask` to `value(lane)`. The others are left as they are.
#[inline(always)]
pub fn assign(row: &mut Row, mask: Mask, value: impl Fn(usize) -> u64) {
    if mask == Mask::MAX {
        row.iter_mut().enumerate().for_each(|(lane, slot)| *slot = value(lane));
    } else {
        lanes(mask).for_each(|lane| row[lane] = value(lane));
    }
}

pub struct Program<'m> {
    pub module: &'m Module,
    pub ops: Vec<Op<'m>>,
    /// The entry comes first.
    pub functions: Vec<Function<'m>>,
    pub rows: usize,
    pub constants: Vec<(Register, u64)>,
    /// Rows that differ between the warps of a block, with each warp's value.
    pub thread_ids: Vec<(Register, Vec<Row>)>,
    /// Rows that hold the block's index along an axis.
    pub block_ids: Vec<(Register, usize)>,
}

impl Program<'_> {
    /// An instruction's line in the PTX.
    pub fn line(&self, pc: usize) -> u32 {
        self.ops[pc].source.map_or(0, |source| source.line)
    }
}

pub struct Op<'m> {
    pub action: Action,
    pub guard: Option<Predicate>,
    /// Computed before the action, which reads their results.
    pub sums: Box<[Sum]>,
    pub place: Place,
    pub kind: &'static str,
    /// Absent for the return that ends each function.
    pub source: Option<&'m Instruction>,
}

/// An operand such as `r + 1`.
#[derive(Clone, Copy)]
pub struct Sum {
    pub result: Register,
    pub base: Register,
    pub offset: u64,
}

impl Sum {
    pub fn compute(self, rows: &mut [Row]) {
        rows[self.result] = rows[self.base].map(|base| base.wrapping_add(self.offset));
    }
}

/// Where an instruction stands in the order in which diverged lanes run.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// Lanes at a lower rank go first.
    pub rank: usize,
    /// The rank of lanes that jump back here: after the whole loop, so that they wait for the rest of this iteration.
    pub rank_again: usize,
    /// Whether it starts a basic block, where other lanes may be waiting.
    pub meets: bool,
}

#[derive(Clone, Copy)]
pub struct Predicate {
    pub register: Register,
    pub negated: bool,
}

impl Predicate {
    pub fn lanes(self, rows: &[Row]) -> Mask {
        let set = rows[self.register].iter().rev().fold(0, |set, &value| set << 1 | value as Mask & 1);
        if self.negated { !set } else { set }
    }
}

/// Updates the given lanes of a warp's registers.
pub type Compute = Box<dyn Fn(&mut [Row], Mask)>;

pub enum Action {
    Compute(Compute),
    Access(Box<Access>),
    Copy(Box<CopyOp>),
    Matrix(Box<MatrixOp>),
    Collective(Box<Collective>),
    Barrier(Box<Barrier>),
    Branch(usize),
    Switch { index: Register, targets: Vec<usize> },
    Call(Box<Call>),
    Return,
    Exit,
    Trap,
    Sleep,
    Clock { result: Register, shift: u32 },
    Alloca { result: Register, size: Register, size_mask: u64, align: u64 },
    StackSave(Register),
    StackRestore(Register),
    Nothing,
}

/// The generic address `window + ((base + offset) & mask)`.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: Register,
    pub offset: u64,
    pub mask: u64,
    pub window: u64,
    /// The space that it must lie in.
    pub space: Space,
    /// Whether it is the same in all lanes.
    pub uniform: bool,
}

impl Address {
    pub fn in_each_lane(self, rows: &[Row]) -> Row {
        let mut addresses = rows[self.base];
        addresses.iter_mut().for_each(|at| *at = self.window.wrapping_add(at.wrapping_add(self.offset) & self.mask));
        addresses
    }
}

pub struct Access {
    pub operation: Operation,
    pub address: Address,
    /// The type of each register's part. `.b128` is two parts of 64 bits.
    pub ty: Type,
    /// What is stored, or where what is loaded goes.
    pub registers: SmallVec<[Register; 4]>,
    /// Whether it is volatile or atomic, so that threads may signal through it.
    pub signals: bool,
    /// Whether it may run past the end of its variable, as the word around an 8- or 16-bit atomic does.
    pub may_overhang: bool,
}

impl Access {
    pub fn bytes(&self) -> usize {
        self.ty.bytes() * self.registers.len()
    }
}

/// Changes the parts in memory, given the values of the operands and the space that the address lies in. It gives a
/// result if that is not the old value.
pub type Update = Box<dyn Fn(&mut [u64], &[u64], Space) -> Option<u64>>;

pub enum Operation {
    Load,
    Store,
    Atomic((Vec<Register>, Update)),
}

pub struct Barrier {
    pub id: Register,
    pub threads: Option<Register>,
    /// Whether all threads promise to use this very instruction.
    pub aligned: bool,
    /// False for `arrive`.
    pub waits: bool,
    pub reduction: Option<(Tally, Predicate, Register)>,
}

#[derive(Clone, Copy)]
pub enum Tally {
    Count,
    All,
    Any,
}

#[derive(Default)]
pub struct Function<'m> {
    pub name: &'m str,
    pub start: usize,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
    /// Its variables in local memory.
    pub frame: Vec<Local<'m>>,
    /// What a recursive call must save.
    pub registers: Vec<Register>,
}

#[derive(Clone, Copy)]
pub struct Local<'m> {
    pub name: &'m str,
    /// Holds its address.
    pub register: Register,
    pub size: u64,
    pub align: u64,
}

/// An argument or result: a register's value, or the local variable that it points to.
#[derive(Clone, Copy)]
pub struct Slot {
    pub register: Register,
    pub size: usize,
    pub in_memory: bool,
}

pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Slot>,
    pub results: Vec<Slot>,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Direct(usize),
    Indirect(Register),
    Builtin(Builtin),
}

#[derive(Clone, Copy)]
pub enum Builtin {
    Printf,
    AssertFail,
    Malloc,
    Free,
}
