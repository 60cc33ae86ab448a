//! A kernel and the functions that it calls, with a register for each value. Values whose live ranges do not overlap
//! share one.

use kopt_dialects::{Attr, Block, Flags, Function, Kind, Op, Result, Scalar, Ty, Value, ops};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Each gang has a cell for every lane of these, so more would not fit in memory.
const MAX_REGISTERS: usize = 1 << 22;

/// The registers of a value: one for each element.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub start: usize,
    pub ty: Ty,
}

pub(crate) type Slots = SmallVec<[Slot; 3]>;

pub(crate) struct Instruction<'a> {
    pub op: Op<'a>,
    pub kind: Kind,
    pub flags: Flags,
    pub operands: Slots,
    pub results: Slots,
    /// The numbers of its blocks, or of its callee's.
    pub blocks: SmallVec<[usize; 2]>,
    /// Whether it calls a function that may be running already.
    pub is_recursive: bool,
}

#[derive(Default)]
pub(crate) struct Code<'a> {
    pub arguments: Slots,
    pub instructions: Vec<Instruction<'a>>,
}

pub(crate) struct Program<'a> {
    pub module: Op<'a>,
    pub kernel: Function<'a>,
    /// The first is the kernel's body.
    pub blocks: Vec<Code<'a>>,
    pub register_count: usize,
    /// Whether a lane may spin until another of its gang acts, and no operation needs the gang to stay together.
    pub may_hold_locks: bool,
}

struct Decoder<'a> {
    program: Program<'a>,
    slots: FxHashMap<Value<'a>, Slot>,
    /// Each function's first block, and whether it is decoded in full.
    functions: FxHashMap<Op<'a>, (usize, bool)>,
    symbols: FxHashMap<&'a str, Op<'a>>,
    /// For each size, the starts of this function's slots that are free.
    free: FxHashMap<usize, Vec<usize>>,
    /// The results that are dead after each operation.
    deaths: FxHashMap<Op<'a>, SmallVec<[Value<'a>; 2]>>,
}

impl<'a> Program<'a> {
    pub fn decode(module: Op<'a>, kernel: Function<'a>) -> Result<Self> {
        let program = Self { module, kernel, blocks: Vec::new(), register_count: 0, may_hold_locks: false };
        let symbols = module.body().ops().into_iter().map(|op| (op.symbol(), op)).collect();
        let (slots, functions, free, deaths) = Default::default();
        let mut decoder = Decoder { program, slots, functions, symbols, free, deaths };
        decoder.function(kernel.0, kernel.0)?;
        let mut program = decoder.program;
        let all = || program.blocks.iter().flat_map(|block| &block.instructions);
        let polls = |Instruction { op, kind, .. }: &Instruction<'a>| {
            use Kind::*;
            let sees_others = matches!(kind, Atomic | AtomicCas | SimtAtomic | SimtAtomicCas);
            (sees_others || ops::LoadOrStore::of(*op).is_some_and(ops::LoadOrStore::is_volatile))
                && op.ancestors().any(|ancestor| ancestor.kind() == While)
        };
        let needs_gang = |it: &Instruction<'a>| it.kind.joins_active_lanes() && !it.op.is_block_barrier();
        program.may_hold_locks = all().any(polls) && !all().any(needs_gang);
        Ok(program)
    }
}

impl<'a> Decoder<'a> {
    fn function(&mut self, call: Op<'a>, function: Op<'a>) -> Result<usize> {
        let name = function.symbol();
        match self.functions.get(&function) {
            Some((_, false)) if call.kind() != Kind::Call => {
                return Err(call.error(format!("'{name}' launches itself")));
            }
            Some(&(number, _)) => return Ok(number),
            None => {}
        }
        let body = function.entry(0).ok_or_else(|| call.error(format!("'{name}' is called but has no body")))?;
        self.functions.insert(function, (self.program.blocks.len(), false));
        // Other call sites have other live values, so the callee reuses none of its caller's free registers.
        let callers = std::mem::take(&mut self.free);
        last_uses(function).for_each(|(value, user)| self.deaths.entry(user).or_default().push(value));
        let number = self.block(function, body)?;
        self.free = callers;
        self.functions.insert(function, (number, true));
        Ok(number)
    }

    fn block(&mut self, parent: Op<'a>, block: Block<'a>) -> Result<usize> {
        let number = self.program.blocks.len();
        self.program.blocks.push(Code::default());
        let arguments = self.define(parent, &block.arguments())?;
        let instructions = block.ops().into_iter().map(|op| self.instruction(op)).collect::<Result<_>>()?;
        self.program.blocks[number] = Code { arguments, instructions };
        Ok(number)
    }

    fn instruction(&mut self, op: Op<'a>) -> Result<Instruction<'a>> {
        if op.kind() == Kind::Other {
            return Err(op.unsupported());
        }
        // Lanes that leave a loop set its results, so those share nothing with its body.
        let results = self.define(op, &op.results())?;
        let callee = op.attr(ops::Call::CALLEE).and_then(Attr::text).and_then(|name| self.symbols.get(name).copied());
        let is_recursive = callee.and_then(|it| self.functions.get(&it)).is_some_and(|&(_, is_done)| !is_done);
        let blocks = match callee {
            Some(callee) => [self.function(op, callee)?].into_iter().collect(),
            None => op.blocks().into_iter().map(|block| self.block(op, block)).collect::<Result<_>>()?,
        };
        let operands = op.operands().iter().map(|operand| self.slots[operand]).collect();
        for slot in self.deaths.remove(&op).into_iter().flatten().map(|value| self.slots[&value]) {
            self.free.entry(slot.ty.count()).or_default().push(slot.start);
        }
        Ok(Instruction { op, kind: op.kind(), flags: op.flags(), operands, results, blocks, is_recursive })
    }

    fn define(&mut self, op: Op<'a>, values: &[Value<'a>]) -> Result<Slots> {
        let define = |&value: &Value<'a>| {
            let free = self.free.get_mut(&value.ty().count()).and_then(Vec::pop);
            let slot = Slot { start: free.unwrap_or(self.program.register_count), ty: value.ty() };
            if slot.ty.scalar == Scalar::Other || slot.ty.scalar.bits() > 128 {
                return Err(op.error(format!("the interpreter has no type '{}'", value.type_())));
            }
            self.program.register_count = self.program.register_count.max(slot.start + slot.ty.count());
            if self.program.register_count > MAX_REGISTERS {
                return Err(op.error(format!("the interpreter holds at most {MAX_REGISTERS} scalars for an instance")));
            }
            self.slots.insert(value, slot);
            Ok(slot)
        };
        values.iter().map(define).collect()
    }
}

/// Each result in a function, with the last operation of its own block that needs it.
fn last_uses<'a>(function: Op<'a>) -> impl Iterator<Item = (Value<'a>, Op<'a>)> {
    // The operation that the walk is in, for each block that it has entered.
    let mut current = FxHashMap::default();
    let (ops, mut last) = (function.walk(), FxHashMap::default());
    for &op in &ops {
        current.insert(op.block(), op);
        for value in op.operands().into_iter().chain(op.results()) {
            last.extend(current.get(&value.block()).map(|&user| (value, user)));
        }
    }
    ops.into_iter().flat_map(Op::results).map(move |value| (value, last[&value]))
}
