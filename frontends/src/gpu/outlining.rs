//! `gpu-check-outlining`: upstream's outlining copies each symbol that a launch reaches, and crashes on one that is
//! not at the top of the module.

use kopt_dialects::{Op, PassContext, Result};
use rustc_hash::FxHashMap;

pub(super) fn check(module: Op<'_>, _: &PassContext<'_>) -> Result<()> {
    let mut unvisited: FxHashMap<_, _> = module.body().ops().into_iter().map(|op| (op.symbol(), Some(op))).collect();
    let mut pending: Vec<_> = module.walk().into_iter().filter(|op| op.name() == "gpu.launch").collect();
    while let Some(parent) = pending.pop() {
        for op in parent.walk().into_iter().filter(|&op| op != parent) {
            if op.name().starts_with("gpu.launch") {
                return Err(op.error("a kernel cannot launch another here"));
            }
            for path in op.attrs().into_iter().map(|(_, value)| value.symbol_path()).filter(|path| !path.is_empty()) {
                match unvisited.get_mut(path[0]).filter(|_| path.len() == 1) {
                    Some(definition) => pending.extend(definition.take()),
                    None => return Err(op.error(format!("'{}' is not at the top of the module", path.join("::")))),
                }
            }
        }
    }
    Ok(())
}
