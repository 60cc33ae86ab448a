//! Parses PTX, and runs it on the CPU. Programs use it through `kopt-runtime`.
//!
//! In: PTX, a [`Launch`], an [`Argument`] for each parameter, and the bytes of the buffers. Out: the buffers as the
//! kernel left them, or the fault that stopped it.

mod launch;
mod limits;
#[doc(hidden)]
pub mod printf;
pub mod ptx;
pub mod sim;

pub use launch::{Argument, Launch};
#[doc(hidden)]
pub use limits::LaunchError;
pub use limits::Limits;
