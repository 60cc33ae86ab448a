//! The steps that LLVM takes before MLIR's importer sees a module.

use std::path::Path;

use kopt_dialects::{
    Chip, Diagnostic, Flags, Result,
    llvm::{self, Module, Target},
    names,
    process::MissingTool,
};

use super::{
    convergence,
    inlining::{self, EXTERNAL, Policy},
    origin::Origin,
    parameters,
};
use crate::{Selection, cuda, is_system_function, opencl};

/// For text that states no layout. It gives each type the size that [`super::layout`] does.
const DATA_LAYOUT: &str = "e-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";

/// On a declaration: the library that would have defined it, and how to get that.
pub(super) const MISSING_LIBRARY: &str = "kopt.missing";

/// On a function: the chip has the instructions that it was written for, so they need no emulation. The value is the PTX
/// version that has them, times ten.
pub(super) const NATIVE: &str = "kopt.native";

/// For IR that names no version: that of CUDA 12.8, the first with instructions for every family of chips.
const USUAL_PTX_VERSION: u32 = 87;

/// Starts the name of what is called as an intrinsic, and is none in LLVM 22.
pub(super) const UNKNOWN_INTRINSIC: &str = "__kopt_unknown.";

/// A file whose path holds one of these is not the user's own.
const HEADER_MARKS: &[&str] = &["/lib/clang/", "/include/c++/", "/usr/include/", "/<kopt>/", "/include/crt/"];

/// What [`prepare_llvm`] needs to know.
pub struct Preparation<'p> {
    /// The chip, which libdevice asks for.
    pub chip: Chip,
    /// Whether the code is for the host, which makes no calls and has none of PTX's instructions.
    pub is_for_host: bool,
    /// Whether other modules may call its functions, and define those that it lacks.
    pub is_relocatable: bool,
    /// The kernels that are wanted.
    pub selection: &'p Selection,
    /// The folder of CUDA's headers, if the source may include them.
    pub headers: Option<&'p Path>,
    /// Whether the source's fast-math flags stay.
    pub keeps_flags: bool,
    /// Flags for all of the source's operations. Those of libraries keep their own, since they rely on each rounding.
    pub added_flags: Flags,
    /// Whether `f32` subnormals may be flushed, if that is not left to the source.
    pub flushes: Option<bool>,
    /// libclc's file or folder, if it is not to be searched for.
    pub libclc: Option<&'p Path>,
    /// Reads libdevice, or says what is missing.
    pub libdevice: &'p dyn Fn() -> Result<Vec<u8>, MissingTool>,
}

/// The chip that a module's functions were written for.
pub fn named_chip(module: &Module<'_>) -> Option<Chip> {
    module.defined_functions().into_iter().find_map(|function| function.attribute("target-cpu")?.parse().ok())
}

/// Makes a module ready for import: libraries linked, calls inlined, variables in SSA form, initial values as bytes.
pub fn prepare_llvm(module: &mut Module<'_>, preparation: &Preparation<'_>) -> Result<()> {
    check_target(module)?;
    module.resolve_aliases();
    module.apply_annotations();
    module.drop_lists();
    module.name_rounding_modes();
    let kernels = module.kernels();
    let wanted = preparation.selection.of(&kernels.iter().map(|kernel| kernel.name()).collect::<Vec<_>>())?;
    kernels.into_iter().zip(wanted).filter(|(_, is_wanted)| !is_wanted).for_each(|(kernel, _)| kernel.demote());
    record_functions(module, preparation);
    simplify(module, preparation)
}

/// Writes what the translation must know of each function in attributes, which MLIR's importer keeps.
fn record_functions(module: &Module<'_>, preparation: &Preparation<'_>) {
    let is_native =
        !preparation.is_for_host && named_chip(module).is_none_or(|it| it.number() <= preparation.chip.number());
    for function in module.defined_functions() {
        let features = function.attribute("target-features").unwrap_or_default();
        let version = features.split(',').filter_map(|feature| feature.strip_prefix("+ptx")?.parse().ok()).max();
        if is_native {
            function.set_attribute(NATIVE, &version.unwrap_or(USUAL_PTX_VERSION).to_string());
        }
        if let Some(flushes) = preparation.flushes {
            let mode = if flushes { "preserve-sign,preserve-sign" } else { "ieee,ieee" };
            function.set_attribute("denormal-fp-math-f32", mode);
        }
        let is_own = !function.name().starts_with("__clang_ocl_kern_imp_") && !function.name().starts_with("__nv");
        if function.is_kernel() {
            parameters::record(function);
        } else if preparation.is_relocatable && function.is_exported() && is_own {
            function.set_attribute(EXTERNAL, if function.is_weak() { names::WEAK } else { "true" });
            if function.is_replaceable() {
                function.set_attribute(inlining::KEPT, "true");
            }
        }
        function.set_exported(function.is_kernel() || function.attribute(EXTERNAL).is_some());
    }
    for function in module.declarations() {
        let name = function.name();
        if name.starts_with("llvm.") && llvm::Intrinsic::named(&name).is_none() {
            function.rename(&format!("{UNKNOWN_INTRINSIC}{name}"));
        } else if preparation.is_relocatable || !preparation.is_for_host && is_system_function(&name) {
            function.set_attribute(EXTERNAL, "true");
        }
    }
}

fn simplify(module: &mut Module<'_>, preparation: &Preparation<'_>) -> Result<()> {
    module.run_passes("globaldce", None)?;
    if !preparation.keeps_flags {
        module.clear_fast_math();
    }
    let is_opencl = Origin::record(module) == Origin::OpenCl;
    if is_opencl {
        module.define_integer_results();
    }
    convergence::keep_exits_in_loops(module, is_opencl && preparation.is_relocatable);
    let policy = if preparation.is_for_host { Policy::OnlyIfNeeded } else { Policy::ByCost };
    inlining::run(module, policy)?;
    if !preparation.is_relocatable && module.has_function_pointers() {
        // Most such pointers have just become constants.
        inlining::run(module, policy)?;
        module.call_directly();
        inlining::run(module, policy)?;
    }
    while module.forward_addresses() {
        module.run_passes("function(sroa,simplifycfg)", None)?;
    }
    convergence::mark_kernels(module);
    module.add_fast_math(preparation.added_flags.bits());

    let from_libclc = opencl::library::wrap(module)?;
    link(module, &from_libclc, &|| opencl::library::read(preparation.libclc));
    let from_libdevice: Vec<_> =
        module.unresolved().into_iter().filter(|name| cuda::libdevice::must_link(name)).collect();
    link(module, &from_libdevice, preparation.libdevice);
    let reflects = module.declarations().iter().any(|it| matches!(&*it.name(), "__nvvm_reflect" | "llvm.nvvm.reflect"));
    if reflects {
        let chip = preparation.chip;
        module.ask_for_exact_roots();
        module.run_passes("nvvm-reflect", Some(&Target::new(chip, chip.min_ptx_version())?))?;
    }
    if reflects || !from_libclc.is_empty() || !from_libdevice.is_empty() {
        // libdevice marks operations as `nsw` that are meant to wrap, such as the product in `__mul24`.
        module.wrap_outside_kernels();
        inlining::run(module, Policy::OnlyIfNeeded)?;
    }
    let headers = preparation.headers.map(Path::to_string_lossy);
    module.leave_headers(&[HEADER_MARKS, headers.as_deref().as_slice()].concat());
    if module.cut_chains() {
        module.run_passes("function(sroa)", None)?;
    }
    module.flatten_initializers();
    Ok(())
}

fn check_target(module: &mut Module<'_>) -> Result<()> {
    // A kernel's calling convention names the target too.
    if module.triple().is_empty() && !module.kernels().is_empty() {
        module.set_triple("nvptx64-nvidia-cuda");
    }
    let (triple, layout) = (module.triple(), module.data_layout());
    if !["nvptx64", "spir64", "spirv64"].iter().any(|name| triple.starts_with(name)) {
        return Err(Diagnostic::error(format!(
            "the target triple is '{triple}', but kopt reads LLVM IR for nvptx64 and spir64 only"
        )));
    }
    if layout.is_empty() {
        module.set_data_layout(DATA_LAYOUT);
    }
    if triple.starts_with("nvptx64") && !module.widen_pointers() {
        return Err(Diagnostic::error(
            "a 32-bit pointer cannot be a kernel's parameter, or lie in a struct or array in memory",
        ));
    }
    if !module.has_natural_layout() {
        return Err(Diagnostic::error(format!(
            "the data layout '{layout}' is not supported: kopt needs 64-bit pointers, little-endian order and natural alignment"
        )));
    }
    if module.has_constructors() {
        return Err(Diagnostic::error("variables that need a constructor to run are not supported"));
    }
    Ok(())
}

/// A library that is missing is reported later, at a call, where there is a line to point at.
fn link(module: &mut Module<'_>, symbols: &[String], read: &dyn Fn() -> Result<Vec<u8>, MissingTool>) {
    if symbols.is_empty() {
        return;
    }
    let unreadable = |error| MissingTool::new("its library").because(format!("which cannot be read: {error}"));
    if let Err(what) = read().and_then(|bitcode| module.link_named(&bitcode, symbols).map_err(unreadable)) {
        for function in module.declarations().into_iter().filter(|function| symbols.contains(&function.name())) {
            function.set_attribute(MISSING_LIBRARY, &what.to_string());
        }
    }
}
