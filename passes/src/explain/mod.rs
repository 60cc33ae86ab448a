//! `spmd-explain`: missed-optimisation remarks, each with a fix to make in the source.
//!
//! It changes nothing, and does nothing unless remarks are wanted. Each pass reports its own successes.

mod coalescing;
mod divergence;
mod fusion;
mod patterns;
mod tensor_cores;

use kopt_dialects::{Function, PassContext, Remark, Result};

use crate::analysis::address::Addresses;

pub(crate) fn run<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    if Remark::is_wanted() {
        let addresses = cx.analysis::<Addresses>(function);
        coalescing::explain(function, &addresses);
        patterns::explain(function, &addresses);
        fusion::explain(function);
        tensor_cores::explain(function, cx.chip());
        divergence::explain(function, cx);
    }
    Ok(())
}
