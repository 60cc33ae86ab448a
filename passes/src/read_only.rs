//! `spmd-mark-read-only`: marks the loads through `restrict` parameters that the kernel never writes through.
//!
//! Those may use the cache that is not kept coherent, and each gives a warp one value if it has one address.

use kopt_dialects::{Access, Builder, Function, Op, PassOptions, Result, Space, names};

use crate::analysis::{
    address::{Root, with_addresses},
    known::Globals,
    writes::Writes,
};

pub(crate) fn run(module: Op<'_>, _: &PassOptions<'_>) -> Result<()> {
    let globals = Globals::of(module);
    let has_restrict = |kernel: &Function<'_>| {
        kernel.is_kernel()
            && kernel.parameters().iter().flat_map(|(_, facts)| facts).any(|fact| fact.0 == names::NOALIAS)
    };
    // Past such a fence, a load must see what another kernel or the host has written meanwhile.
    let acquires = |kernel: &Function<'_>| kernel.0.walk().into_iter().any(Op::is_device_fence);
    for kernel in Function::all_spmd(module).into_iter().filter(|kernel| has_restrict(kernel) && !acquires(kernel)) {
        with_addresses(kernel, &globals, |addresses| {
            let writes = Writes::new(kernel, addresses);
            for access in kernel.0.walk().into_iter().filter_map(Access::of) {
                let Root::Parameter { value, restrict: true } = addresses.of(access.address).root else { continue };
                if access.space() == Space::Global && !access.volatile && !writes.may_go_through(value) {
                    access.op.set_attr(names::READ_ONLY, Builder::before(access.op).unit_attr());
                }
            }
        });
    }
    Ok(())
}
