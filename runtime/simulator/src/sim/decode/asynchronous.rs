//! Asynchronous copies, and the barriers in shared memory that wait for them.

use super::Decoded;
use super::linker::SINK;
use super::memory::Shape;
use super::operands::{Decoder, wrong_operands};
use crate::ptx::syntax::Operand;
use crate::ptx::types::{Space, Type};
use crate::sim::copies::{AsyncCopy, CopyOp, SourceSize};
use crate::sim::mbarrier::Mbarrier;
use crate::sim::program::{Action, Operation, Update};

pub fn copy(d: &mut Decoder) -> Decoded {
    d.required(&[("async", ())])?;
    let op = match d.word(&["bulk", "commit_group", "wait_group", "wait_all", "mbarrier"]) {
        Some("bulk") => return Err("the simulator lacks bulk copies".into()),
        Some("commit_group") => CopyOp::Commit,
        Some("wait_group") => CopyOp::WaitGroup(d.immediate()?),
        Some("wait_all") => CopyOp::WaitAll,
        Some(_) => {
            d.required(&[("arrive", ())])?;
            CopyOp::Arrive { increments: !d.flag("noinc"), barrier: Shape::new(d)?.address(d)?.0 }
        }
        None => CopyOp::Start(start(d)?),
    };
    Ok(Action::Copy(op.into()))
}

fn start(d: &mut Decoder) -> Decoded<AsyncCopy> {
    let mut shape = Shape::untyped(d);
    let (to, _) = shape.address(d)?;
    shape.space = d.required(&[("global", Space::Global)])?;
    let (from, _) = shape.address(d)?;
    let size @ (4 | 8 | 16) = d.immediate()? else { return wrong_operands() };
    let source_size = match d.operands {
        [Operand::Name(name, _) | Operand::Not(name), ..] if d.scopes.is_predicate(name, d.scope()) => {
            SourceSize::NoneIf(d.predicate()?)
        }
        rest if rest.len() > usize::from(shape.has_policy) => SourceSize::Bytes(d.source(Type::U32)?),
        _ => SourceSize::Bytes(d.constant(size)),
    };
    shape.skip_policy(d)?;
    Ok(AsyncCopy { to, from, size: size as usize, source_size })
}

pub fn barrier(d: &mut Decoder) -> Decoded {
    let verbs = ["init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait"];
    let verb = d.word(&verbs).ok_or("the simulator lacks this form of it")?;
    let (shape, by_parity) = (Shape::new(d)?, d.flag("parity"));
    d.flag("noComplete");
    let result = if verb.starts_with("in") { SINK } else { d.result()? };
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
            memory[0] = Mbarrier { pending: count[0], expected: count[0], phase: 0 }.pack();
            None
        }),
        "test_wait" | "try_wait" => Box::new(move |memory, awaited, _| {
            let phase = if by_parity { awaited[0] & 1 } else { Mbarrier::unpack(awaited[0]).phase };
            Some((Mbarrier::unpack(memory[0]).phase != phase).into())
        }),
        _ => Box::new(move |memory, count, _| {
            let dropped = if drops { count[0] } else { 0 };
            memory[0] = Mbarrier::unpack(memory[0]).expect_fewer(dropped).arrive(count[0]).pack();
            None
        }),
    };
    match shape.finish(d, Operation::Atomic((vec![operand], update)), address, [result][..].into())? {
        Action::Access(access) if !verb.starts_with("arrive") => Ok(Action::Copy(CopyOp::Observe(access).into())),
        action => Ok(action),
    }
}
