//! The block barriers that also combine a condition, as `__syncthreads_count` does. They are opaque instructions.

use kopt_dialects::{Op, ops};

use crate::{
    datum::Datum,
    program::Instruction,
    step::{Gang, Lanes},
};

/// `popc`, `and` or `or`, if `op` is such a barrier for the whole block.
pub(crate) fn combination<'a>(op: Op<'a>) -> Option<&'a str> {
    let name = str::from_utf8(ops::AnyOpaque::of(op)?.code()).ok()?.strip_prefix("llvm.nvvm.barrier.cta.red.")?;
    name.strip_suffix(".all")?.split('.').next().filter(|_| op.operand(0).constant() == Some(0))
}

/// Some of a gang's lanes, at such a barrier.
pub(crate) type Counted<'m, 'a> = (&'m Instruction<'a>, Lanes);

/// Gives every lane that has arrived its result.
pub(crate) fn complete<'a>(gangs: &mut [(&mut Gang<'a>, Vec<Counted<'_, 'a>>)]) {
    let mut conditions = Vec::new();
    for (gang, arrivals) in &*gangs {
        for &(instruction, lanes) in arrivals {
            conditions.extend(lanes.map(|lane| gang.get(instruction.operands[1], 0, lane)));
        }
    }
    let count = conditions.iter().filter(|condition| condition.bits != 0).count();
    for (gang, arrivals) in gangs {
        for &(instruction, lanes) in &*arrivals {
            let bits = match combination(instruction.op) {
                Some("and") => u64::from(count == conditions.len()),
                Some("or") => u64::from(count > 0),
                _ => count as u64,
            };
            let result = Datum::new(bits).after(&conditions);
            lanes.for_each(|lane| *gang.cell(instruction.results[0], 0, lane) = result);
        }
    }
}
