//! The tensor cores' instructions. All 32 lanes of a warp execute each together, on matrices spread over their
//! registers.

mod descriptor;
mod element;
mod fragment;
mod product;
mod transfer;

pub use descriptor::{Major, SharedMatrix};
pub use element::Element;
pub use fragment::{Fragment, Layout};
pub use product::{Factor, Product, Summation};
pub use transfer::{Direction, RowTransfer, StridedTransfer};

use super::execute::Machine;
use super::fault::{FaultKind, Stop};
use super::program::{Mask, Program, Register, first};
use super::warp::{Group, Wait, Warp};

/// An instruction that is `.sync.aligned`.
pub enum MatrixOp {
    /// `mma`, `wmma.mma` and `wgmma.mma_async`.
    Product(Product),
    /// `ldmatrix` and `stmatrix`.
    Rows(RowTransfer),
    /// `wmma.load` and `wmma.store`.
    Strided(StridedTransfer),
    /// `movmatrix`.
    Transpose { result: Register, source: Register },
    /// The fences and waits of `wgmma`, whose products finish at once here.
    Synchronize,
}

impl<'a> Machine<'a, '_> {
    /// Executes the instruction at `pc` if the whole warp now waits there.
    pub fn complete_matrix_op(&mut self, warp: &mut Warp<'a>, op: &MatrixOp, pc: usize) -> Result<(), Stop> {
        if warp.lanes_waiting_at(pc) != Mask::MAX {
            return Ok(());
        }
        self.epoch.publish();
        match *op {
            MatrixOp::Product(ref product) => self.multiply(warp, product)?,
            MatrixOp::Rows(ref transfer) => self.transfer_rows(warp, transfer)?,
            MatrixOp::Strided(ref transfer) => self.transfer_strided(warp, transfer)?,
            MatrixOp::Transpose { result, source } => warp.rows[result] = transfer::transposed(&warp.rows[source]),
            MatrixOp::Synchronize => {}
        }
        warp.release(Mask::MAX);
        Ok(())
    }
}

impl Warp<'_> {
    fn lanes_waiting_at(&self, pc: usize) -> Mask {
        let waiting = self.groups.iter().filter(|group| group.wait == Wait::WholeWarp && group.pc == pc);
        waiting.fold(0, |mask, group| mask | group.mask)
    }

    /// Says why a group can never leave its matrix instruction.
    pub fn missing_lanes(&self, program: &Program, stuck: &Group) -> Stop {
        let missing = first(!self.lanes_waiting_at(stuck.pc));
        let reason = match self.groups.iter().find(|group| group.mask >> missing & 1 != 0) {
            Some(group) => format!("waits at PTX line {}", program.line(group.pc)),
            None => "has exited or does not exist".into(),
        };
        let message = format!("a matrix instruction needs all 32 lanes of its warp, and lane {missing} {reason}");
        Stop::new(FaultKind::MemberMask, first(stuck.mask), message)
    }
}
