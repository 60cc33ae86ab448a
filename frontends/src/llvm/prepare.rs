//! The steps that LLVM takes before MLIR's importer sees a module.

use std::path::Path;

use kopt_dialects::{
    Chip, Diagnostic, Flags, Place, Result, Severity,
    llvm::{self, InlinedSizes, Module, Target},
    process::MissingTool,
};

use super::{convergence, origin::Origin, parameters};
use crate::{cuda, opencl};

/// Inlining comes first so that structs passed between functions become values. None of these passes
/// touches floating point, or moves a convergent call to where other lanes are active.
const LLVM_PASSES: &str = "function(lower-invoke),always-inline,\
    function(sroa,lower-constant-intrinsics,scalarize-masked-mem-intrin,simplifycfg),globaldce";

/// The most instructions that inlining may give a module's kernels, before any are simplified.
const MAX_INSTRUCTIONS: u64 = 2_000_000;

/// For text that states no layout. It gives each type the size that [`super::layout`] does.
const DATA_LAYOUT: &str = "e-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";

/// On a declaration: the library that would have defined it, and how to get that.
pub(super) const MISSING_LIBRARY: &str = "kopt.missing";

/// What [`prepare_llvm`] needs to know.
pub struct Preparation<'p> {
    /// The chip, which libdevice asks for.
    pub chip: Chip,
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

/// Makes a module ready for import: libraries linked, calls inlined, variables in SSA form, initial values as bytes.
pub fn prepare_llvm(module: &mut Module<'_>, preparation: &Preparation<'_>) -> Result<()> {
    check_target(module)?;
    module.resolve_aliases();
    check_growth(module)?;
    Ok(simplify(module, preparation)?)
}

fn simplify(module: &mut Module<'_>, preparation: &Preparation<'_>) -> llvm::Result<()> {
    for kernel in module.kernels() {
        parameters::record(kernel);
        if let Some(flushes) = preparation.flushes {
            kernel.set_attribute(
                "denormal-fp-math-f32",
                if flushes { "preserve-sign,preserve-sign" } else { "ieee,ieee" },
            );
        }
    }
    if !preparation.keeps_flags {
        module.clear_fast_math();
    }
    if Origin::record(module) == Origin::OpenCl {
        module.define_integer_results();
    }
    convergence::keep_exits_in_loops(module);
    module.inline_into_kernels();
    module.run_passes(LLVM_PASSES, None)?;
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
        module.inline_into_kernels();
        module.run_passes(LLVM_PASSES, None)?;
    }
    module.flatten_initializers();
    Ok(())
}

fn check_target(module: &mut Module<'_>) -> Result<()> {
    let (triple, layout) = (module.triple(), module.data_layout());
    if !["nvptx64", "spir64", "spirv64"].iter().any(|name| triple.starts_with(name)) {
        return Err(Diagnostic::error(format!(
            "the target triple is '{triple}', but kopt reads LLVM IR for nvptx64 and spir64 only"
        )));
    }
    if layout.is_empty() {
        module.set_data_layout(DATA_LAYOUT);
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

fn check_growth(module: &Module<'_>) -> Result<()> {
    let (mut sizes, mut total) = (InlinedSizes::default(), 0u64);
    for kernel in module.kernels() {
        total = total.saturating_add(sizes.of(kernel));
        if total > MAX_INSTRUCTIONS {
            let name = opencl::source_name(&kernel.name());
            let message = format!("inlining the calls of '{name}' takes the file past {MAX_INSTRUCTIONS} instructions");
            return Err(Diagnostic::new(
                Severity::Error,
                kernel.file_and_line().map(|(file, line)| Place::new(file, line, 1)),
                message,
            ));
        }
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
