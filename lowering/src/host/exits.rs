//! `host-leave-blocks`: early exits and barriers in the middle of an instance, which `scf` cannot express.
//!
//! An instance with a barrier becomes one of LLVM's coroutines, and the barrier suspends it. Its block resumes its
//! instances round-robin, so a barrier may be anywhere, and finished instances count as arrived.

use kopt_dialects::{Attr, Axis, Block, Builder, Kind, Op, PassContext, Predicate, Result, Scalar, Value};

use super::{call, instances::id, intrinsic, pointer};
use crate::nvvm;

/// A call of this stands for a barrier until this pass.
pub(super) const WAIT: &str = "__kopt_wait";

/// A call of this ends the instance.
pub(super) const LEAVE: &str = "__kopt_leave";

const FRAME: &str = "__kopt_frame";

const KEEP: &str = "__kopt_keep";

pub(crate) fn run(module: Op<'_>, _: &PassContext<'_>) -> Result<()> {
    let mut has_frames = false;
    for function in module.body().ops().into_iter().filter(|op| op.name() == "llvm.func") {
        let (ops, builder) = (function.walk(), Builder::before(function));
        let calls = |name| ops.iter().copied().filter(move |op| op.attr("callee").and_then(Attr::text) == Some(name));
        let waits = calls(WAIT).next().is_some();
        if !waits && calls(LEAVE).next().is_none() {
            continue;
        }
        let [finished, paused] = [(); 2].map(|()| function.add_block(0));
        for leave in calls(LEAVE).chain(ops.iter().copied().filter(|op| op.name() == "llvm.return")) {
            if leave.next().is_some() {
                split_after(function, leave);
            }
            jump(Builder::before(leave), finished);
            leave.erase();
        }
        if waits {
            let handle = begin(function, builder, &mut has_frames);
            for wait in calls(WAIT) {
                let (rest, inside) = (split_after(function, wait), Builder::before(wait));
                let is_resumed =
                    compare(inside, Predicate::Eq, suspend(inside, false), constant(inside, Scalar::I8, 0));
                branch(inside, is_resumed, [rest, paused]);
                wait.erase();
            }
            suspend(builder.within(finished), true);
            let inside = builder.within(paused);
            intrinsic(inside, "llvm.coro.end", &[handle, constant(inside, Scalar::BOOL, 0), no_token(inside)]).build();
        }
        jump(builder.within(finished), paused);
        builder.within(paused).named("llvm.return", &[]).build();
    }
    Ok(())
}

/// Makes the function a coroutine, and returns its handle. With no memory for its frame, it returns at once.
fn begin<'a>(function: Op<'a>, outside: Builder<'a>, has_frames: &mut bool) -> Value<'a> {
    function.set_attr("passthrough", outside.array_attr(&[outside.string_attr("presplitcoroutine")]));
    let (entry, ptr) = (function.body(), pointer(outside));

    let (builder, parameters) = (Builder::before(first_of(entry)), entry.arguments());
    let null = builder.named("llvm.mlir.zero", &[]).typed_value(ptr);
    let token = intrinsic(builder, "llvm.coro.id", &[constant(builder, Scalar::I32, 0), null, null, null]);
    let token = token.typed_value(builder.parse_type("!llvm.token"));

    let (mut number, mut count) = (constant(builder, Scalar::I32, 0), constant(builder, Scalar::I32, 1));
    let apply = |name, left, right| builder.named(name, &[left, right]).value(Scalar::I32);
    for axis in [Axis::Z, Axis::Y, Axis::X] {
        let [thread, side] = [Kind::SimtThreadId, Kind::SimtBlockDim].map(|kind| id(&parameters, kind, axis));
        (number, count) = (apply("llvm.add", apply("llvm.mul", number, side), thread), apply("llvm.mul", count, side));
    }
    let arguments = [parameters[0], intrinsic(builder, "llvm.coro.size", &[]).value(Scalar::I64), number, count];
    if !std::mem::replace(has_frames, true) {
        nvvm::function(outside, FRAME, &arguments.map(Value::type_), "ptr").build();
        nvvm::function(outside, KEEP, &[ptr, number.type_(), ptr], "void").build();
    }
    let frame = call(builder, FRAME, &arguments).typed_value(ptr);
    let has_frame = compare(builder, Predicate::Ne, frame, null);

    let (body, failed) = (split_after(function, has_frame.def().expect("it is a result")), function.add_block(0));
    // An array outside the entry block would be on the stack, which a suspension loses.
    for alloca in body.ops().into_iter().filter(|op| op.name() == "llvm.alloca") {
        alloca.move_to_end(entry);
        alloca.set_operands(&[constant(Builder::before(alloca), Scalar::I32, 1)]);
    }
    branch(outside.within(entry), has_frame, [body, failed]);
    outside.within(failed).named("llvm.return", &[]).build();
    let inside = Builder::before(first_of(body));
    let handle = intrinsic(inside, "llvm.coro.begin", &[token, frame]).typed_value(ptr);
    call(inside, KEEP, &[parameters[0], number, handle]).build();
    handle
}

fn first_of(block: Block<'_>) -> Op<'_> {
    block.first().expect("a block has a terminator")
}

/// Moves what follows `op` to a new block.
fn split_after<'a>(function: Op<'a>, op: Op<'a>) -> Block<'a> {
    let rest = function.add_block(0);
    while let Some(next) = op.next() {
        next.move_to_end(rest);
    }
    rest
}

/// Gives 0 when the coroutine is resumed.
fn suspend(builder: Builder<'_>, is_last: bool) -> Value<'_> {
    intrinsic(builder, "llvm.coro.suspend", &[no_token(builder), constant(builder, Scalar::BOOL, is_last.into())])
        .value(Scalar::I8)
}

fn no_token(builder: Builder<'_>) -> Value<'_> {
    builder.named("llvm.mlir.none", &[]).typed_value(builder.parse_type("!llvm.token"))
}

fn constant(builder: Builder<'_>, ty: Scalar, bits: u64) -> Value<'_> {
    builder.named("llvm.mlir.constant", &[]).attr("value", builder.bits_attr(ty, bits)).value(ty)
}

fn compare<'a>(builder: Builder<'a>, predicate: Predicate, left: Value<'a>, right: Value<'a>) -> Value<'a> {
    builder.named("llvm.icmp", &[left, right]).keyword(predicate).value(Scalar::BOOL)
}

fn jump<'a>(builder: Builder<'a>, target: Block<'a>) {
    builder.named("llvm.br", &[]).successors(&[target]).build();
}

fn branch<'a>(builder: Builder<'a>, condition: Value<'a>, targets: [Block<'a>; 2]) {
    let new = builder.named("llvm.cond_br", &[condition]).successors(&targets);
    new.attr("operandSegmentSizes", builder.i32s_attr(&[1, 0, 0])).build();
}
