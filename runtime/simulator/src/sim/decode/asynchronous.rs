//! Asynchronous copies, which finish at once here, and the barriers in shared memory that wait for them.

use super::Decoded;
use super::linker::SINK;
use super::memory::{Shape, hint};
use super::operands::{Decoder, wrong_operands};
use crate::ptx::syntax::{Number, Operand};
use crate::ptx::types::{Space, Type};
use crate::sim::program::{Action, AsyncCopy, Operation, Update};

pub fn copy(d: &mut Decoder) -> Decoded {
    d.required(&[("async", ())])?;
    if d.flag("bulk") {
        return Err("the simulator lacks bulk copies".into());
    } else if d.word(&["commit_group", "wait_group", "wait_all"]).is_some() {
        return hint(d);
    } else if d.flag("mbarrier") {
        // Without `.noinc`, it expects one more arrival and then makes it.
        return if d.flag("noinc") { barrier(d) } else { hint(d) };
    }
    let mut shape = Shape::untyped(d);
    let (to, _) = shape.address(d)?;
    shape.space = d.required(&[("global", Space::Global)])?;
    let (from, _) = shape.address(d)?;
    let &Operand::Number(Number::Integer(size @ (4 | 8 | 16))) = d.operand()? else { return wrong_operands() };
    let filled = match d.operands {
        [Operand::Name(name, _) | Operand::Not(name), ..] if d.scopes.is_predicate(name, d.scope()) => {
            return Err("the simulator needs a size here, not a predicate".into());
        }
        rest if rest.len() > usize::from(shape.has_policy) => d.source(Type::U32)?,
        _ => d.constant(size),
    };
    shape.skip_policy(d)?;
    Ok(Action::AsyncCopy(AsyncCopy { to, from, size: size as usize, filled }.into()))
}

/// The 64 bits of an `mbarrier`, which are opaque to a kernel.
#[derive(Clone, Copy)]
struct State {
    pending: u64,
    expected: u64,
    phase: u64,
}

const COUNT_BITS: u32 = 20;
const COUNT_MASK: u64 = (1 << COUNT_BITS) - 1;

impl State {
    fn unpack(bits: u64) -> Self {
        Self { pending: bits & COUNT_MASK, expected: bits >> COUNT_BITS & COUNT_MASK, phase: bits >> 63 }
    }

    fn pack(self) -> u64 {
        self.pending & COUNT_MASK | (self.expected & COUNT_MASK) << COUNT_BITS | self.phase << 63
    }

    fn arrive(self, count: u64, drops: bool) -> Self {
        let expected = self.expected.saturating_sub(if drops { count } else { 0 });
        match self.pending.saturating_sub(count) {
            0 => Self { pending: expected, expected, phase: self.phase ^ 1 },
            pending => Self { pending, expected, ..self },
        }
    }
}

pub fn barrier(d: &mut Decoder) -> Decoded {
    let verbs = ["init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait"];
    let verb = d.word(&verbs).ok_or("the simulator lacks this form of it")?;
    let (shape, by_parity) = (Shape::new(d)?, d.flag("parity"));
    d.flag("noComplete");
    let result = if d.opcode == "cp" || verb.starts_with("in") { SINK } else { d.result()? };
    let address = shape.address(d)?;
    let operand = if d.operands.is_empty() { d.constant(1) } else { d.source(Type::U64)? };
    if verb == "try_wait" && !d.operands.is_empty() {
        // How long it may sleep.
        d.source(Type::U32)?;
    }
    let drops = verb == "arrive_drop";
    let update: Update = match verb {
        "inval" => Box::new(|_, _, _| None),
        "init" => Box::new(|memory, count, _| {
            memory[0] = State { pending: count[0], expected: count[0], phase: 0 }.pack();
            None
        }),
        "test_wait" | "try_wait" => Box::new(move |memory, awaited, _| {
            let phase = if by_parity { awaited[0] & 1 } else { State::unpack(awaited[0]).phase };
            Some((State::unpack(memory[0]).phase != phase).into())
        }),
        _ => Box::new(move |memory, count, _| {
            memory[0] = State::unpack(memory[0]).arrive(count[0] & COUNT_MASK, drops).pack();
            None
        }),
    };
    shape.finish(d, Operation::Atomic((vec![operand], update)), address, [result][..].into())
}
