//! `spmd-mark-read-only`: marks the loads through `restrict` parameters that the kernel never writes through.
//!
//! Those may use the non-coherent cache (`ld.global.nc`), and are uniform if their address is.

use kopt_dialects::{Access, Builder, Function, Op, PassContext, Result, Space, names, ops};

use crate::analysis::{
    address::{Addresses, Root},
    writes::Writes,
};

pub(crate) fn run<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    let has_restrict = function.parameters().iter().flat_map(|(_, facts)| facts).any(|fact| fact.0 == names::NOALIAS);
    // After a device-scope fence, a load must see what another kernel or the host has written meanwhile.
    if !function.is_kernel() || !has_restrict || function.0.walk().into_iter().any(Op::is_device_fence) {
        return Ok(());
    }
    let addresses = cx.analysis::<Addresses>(function);
    let writes = Writes::new(function, &addresses);
    for access in function.0.walk().into_iter().filter_map(Access::of) {
        let Root::Parameter { value, restrict: true } = addresses.of(access.address).root else { continue };
        if access.space() == Space::Global && !access.volatile && !writes.may_go_through(value) {
            access.op.set_attr(ops::LoadOrStore::IS_READ_ONLY, Builder::before(access.op).unit_attr());
        }
    }
    Ok(())
}
