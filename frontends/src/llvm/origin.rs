//! The language that LLVM IR was made from, whose rules hold where LLVM's differ.

use kopt_dialects::{Attr, Op, llvm::Module};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    OpenCl,
    Cuda,
    Other,
}

/// MLIR's importer drops the metadata that tells, but keeps module flags.
const FLAGS: [(&str, Origin); 2] = [("kopt.opencl", Origin::OpenCl), ("kopt.cuda", Origin::Cuda)];

impl Origin {
    /// Finds a module's origin, and records it for [`Self::of`].
    pub(super) fn record(module: &mut Module<'_>) -> Self {
        let origin = if module.declares("opencl.ocl.version") {
            Self::OpenCl
        } else if module.declares("nvvm-reflect-ftz") || module.declares("nvvmir.version") {
            Self::Cuda
        } else {
            Self::Other
        };
        FLAGS.iter().filter(|flag| flag.1 == origin).for_each(|(name, _)| module.set_flag(name, 1));
        origin
    }

    /// The origin of an imported module.
    pub(super) fn of(module: Op<'_>) -> Self {
        let lists = module.body().ops().into_iter().filter(|op| op.name() == "llvm.module_flags");
        let flags: Vec<_> = lists.filter_map(|op| op.attr("flags")).flat_map(Attr::members).collect();
        let is_set = |name: &str| flags.iter().any(|flag| flag.to_string().contains(&format!("{name:?}")));
        FLAGS.into_iter().find(|flag| is_set(flag.0)).map_or(Self::Other, |flag| flag.1)
    }
}
