//! `nvgpu`'s asynchronous copies, as `cp.async`. The hardware counts groups in program order, so tokens carry nothing.

use kopt_dialects::{Builder, Kind, Op, Result, Scalar, Space, Values};

use super::{Call, require};
use crate::{gpu::translation::Importer, objects};

impl<'a> Importer<'a> {
    pub(super) fn async_copy(&self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        require(op, "cp.async", 80)?;
        // The verifier has checked that each `memref` is followed by all its indices.
        let operands = op.operands();
        let target = self.view(operands[0]).ok_or_else(|| op.unsupported())?;
        let (target_indices, rest) = operands[1..].split_at(target.shape.rank());
        let source = self.view(rest[0]).ok_or_else(|| op.unsupported())?;
        let (source_indices, available) = rest[1..].split_at(source.shape.rank());
        if !matches!(source.parts[0].scalar().space(), Some(Space::Generic | Space::Global)) {
            return Err(op.error("cp.async reads only global memory"));
        }
        let size = target.shape.element.size();
        let bytes = op.number("dstElements").and_then(|count| count.checked_mul(size));
        let bytes = bytes.filter(|bytes| [4, 8, 16].contains(bytes));
        let bytes = bytes.ok_or_else(|| op.error("cp.async copies 4, 8 or 16 bytes"))?;

        let cache = if op.attr("bypassL1").is_some() && bytes == 16 { "cg" } else { "ca" };
        let suffix = if available.is_empty() { "" } else { ".s" };
        let to = target.address(builder, &self.mapping.all(target_indices));
        let from = source.address(builder, &self.mapping.all(source_indices));
        let mut call = Call::new(builder, &format!("cp.async.{cache}.shared.global.{bytes}{suffix}"))
            .pointer(objects::cast(builder, to, Space::Shared))
            .pointer(objects::cast(builder, from, Space::Global));
        if let [count] = *available {
            let count = builder.resize(self.mapping.get(count), Scalar::I32, false);
            call = call.number(builder.with_constant(Kind::MulI, count, size as i64));
        }
        Ok(call.effect())
    }
}

/// Closes the group of the copies since the last one.
pub(super) fn commit<'a>(builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
    require(op, "cp.async", 80)?;
    Ok(Call::new(builder, "cp.async.commit.group").effect())
}

/// Waits for all groups but the latest `numGroups`.
pub(super) fn wait<'a>(builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
    require(op, "cp.async", 80)?;
    let pending = op.number("numGroups").unwrap_or(0);
    if i32::try_from(pending).is_err() {
        return Err(op.error("'numGroups' cannot be negative"));
    }
    Ok(Call::new(builder, "cp.async.wait.group").number(builder.bits(Scalar::I32, pending)).effect())
}
