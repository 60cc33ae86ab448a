//! `ldmatrix`, `stmatrix` and `movmatrix`, on 8 by 8 matrices of 16-bit elements.

use super::{Decoded, Decoder, action, lacks_form, registers, synchronization};
use crate::ptx::types::{Space, Type};
use crate::sim::decode::memory::Shape;
use crate::sim::matrix::{Direction, MatrixOp, RowTransfer};
use crate::sim::program::Address;

fn form(d: &mut Decoder) -> Decoded<()> {
    synchronization(d)?;
    if d.flag("m8n8") && d.flag("b16") { Ok(()) } else { lacks_form() }
}

/// Decodes `ldmatrix` or `stmatrix`.
pub fn transfer(d: &mut Decoder) -> Decoded {
    form(d)?;
    let (count, transposes) = (d.required(&[("x1", 1), ("x2", 2), ("x4", 4)])?, d.flag("trans"));
    let shape = Shape::untyped(d);
    let (direction, registers, (address, _)) = if d.opcode == "ldmatrix" {
        (Direction::Load, registers(d, Direction::Load, Type::U32, count)?, shape.address(d)?)
    } else {
        let address = shape.address(d)?;
        (Direction::Store, registers(d, Direction::Store, Type::U32, count)?, address)
    };
    // A generic address must lie in shared memory too.
    let address = Address { space: Space::Shared, ..address };
    action(MatrixOp::Rows(RowTransfer { direction, address, registers, transposes }))
}

/// Decodes `movmatrix`.
pub fn transpose(d: &mut Decoder) -> Decoded {
    form(d)?;
    d.required(&[("trans", ())])?;
    action(MatrixOp::Transpose { result: d.result()?, source: d.source(Type::U32)? })
}
