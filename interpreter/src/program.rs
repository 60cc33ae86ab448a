//! A kernel and the functions that it calls, with a register for each value.

use kopt_dialects::{Attr, Block, Flags, Function, Kind, Op, Result, Scalar, Ty, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Each gang has a cell for every lane of these, so more would not fit in memory.
const MOST_REGISTERS: usize = 1 << 22;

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
}

struct Decoder<'a> {
    program: Program<'a>,
    slots: FxHashMap<Value<'a>, Slot>,
    /// Each function's first block, or nothing while it is being decoded.
    functions: FxHashMap<Op<'a>, Option<usize>>,
}

impl<'a> Program<'a> {
    pub fn decode(module: Op<'a>, kernel: Function<'a>) -> Result<Self> {
        let program = Self { module, kernel, blocks: Vec::new(), register_count: 0 };
        let mut decoder = Decoder { program, slots: FxHashMap::default(), functions: FxHashMap::default() };
        decoder.function(kernel.0, kernel.0)?;
        Ok(decoder.program)
    }
}

impl<'a> Decoder<'a> {
    fn function(&mut self, call: Op<'a>, function: Op<'a>) -> Result<usize> {
        let name = function.symbol();
        if let Some(&known) = self.functions.get(&function) {
            return known.ok_or_else(|| call.error(format!("recursive call to '{name}'; write it as a loop")));
        }
        let body = function.entry(0).ok_or_else(|| call.error(format!("'{name}' is called but has no body")))?;
        self.functions.insert(function, None);
        let number = self.block(function, body)?;
        self.functions.insert(function, Some(number));
        Ok(number)
    }

    fn block(&mut self, holder: Op<'a>, block: Block<'a>) -> Result<usize> {
        let number = self.program.blocks.len();
        self.program.blocks.push(Code::default());
        let arguments = self.define(holder, &block.arguments())?;
        let instructions = block.ops().into_iter().map(|op| self.instruction(op)).collect::<Result<_>>()?;
        self.program.blocks[number] = Code { arguments, instructions };
        Ok(number)
    }

    fn instruction(&mut self, op: Op<'a>) -> Result<Instruction<'a>> {
        if op.kind() == Kind::Other {
            return Err(op.unsupported());
        }
        let callee = op.attr("callee").and_then(Attr::text);
        let callee =
            callee.and_then(|name| self.program.module.body().ops().into_iter().find(|op| op.symbol() == name));
        let blocks = match callee {
            Some(callee) => [self.function(op, callee)?].into_iter().collect(),
            None => op.blocks().into_iter().map(|block| self.block(op, block)).collect::<Result<_>>()?,
        };
        let operands = op.operands().iter().map(|operand| self.slots[operand]).collect();
        Ok(Instruction {
            op,
            kind: op.kind(),
            flags: op.flags(),
            operands,
            results: self.define(op, &op.results())?,
            blocks,
        })
    }

    fn define(&mut self, op: Op<'a>, values: &[Value<'a>]) -> Result<Slots> {
        let define = |&value: &Value<'a>| {
            let slot = Slot { start: self.program.register_count, ty: value.ty() };
            if slot.ty.scalar == Scalar::Other || slot.ty.scalar.bits() > 128 {
                return Err(op.error(format!("the interpreter has no type '{}'", value.type_())));
            }
            self.program.register_count += slot.ty.count();
            if self.program.register_count > MOST_REGISTERS {
                return Err(op.error(format!("the interpreter holds at most {MOST_REGISTERS} scalars for an instance")));
            }
            self.slots.insert(value, slot);
            Ok(slot)
        };
        values.iter().map(define).collect()
    }
}
