//! The `llvm` and `nvvm` dialects to PTX, through LLVM in this process.

use std::{fmt, str::FromStr};

use kopt_dialects::{
    Attr, Chip, Diagnostic, Module, Op, Result,
    llvm::{self, Target},
    names,
};

use crate::{
    cuda::Toolkit,
    nvvm::{EXTERNAL_MARK, FLUSH_ATTRIBUTE, SYSTEM_CALLS},
};

/// The versions that LLVM can write for these chips, times ten.
const VERSIONS: &[u32] = &[63, 64, 65, 70, 71, 72, 73, 74, 75, 76, 77, 78, 80, 81, 82, 83, 84, 85, 86, 87, 88, 90];

/// The part of `default<O3>` that matters on a GPU after kopt's own passes. Its `vector-combine` would split
/// wide loads again, and its merging of code from both arms of an alignment test would lengthen the fast one.
const LLVM_PASSES: &str = "\
    nvvm-reflect,always-inline,globaldce,\
    function(nvvm-intr-range,sroa,simplifycfg,infer-address-spaces,instcombine<no-verify-fixpoint>),\
    cgscc(inline,function-attrs),\
    function(\
        correlated-propagation,reassociate,loop-mssa(loop-rotate,licm,simple-loop-unswitch),simplifycfg,\
        loop(indvars,loop-deletion,loop-unroll-full),gvn,jump-threading,instcombine<no-verify-fixpoint>,\
        loop-unroll<O3>,sroa,instcombine<no-verify-fixpoint>,loop-mssa(licm),div-rem-pairs,simplifycfg),\
    globaldce";

/// A version of the PTX language, such as `8.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PtxVersion(u32);

impl PtxVersion {
    /// `wanted` if it fits the chip, or with none wanted, the oldest that does.
    #[doc(hidden)]
    pub fn for_chip(chip: Chip, wanted: Option<Self>) -> Result<Self> {
        let least = Self(chip.min_ptx_version());
        match wanted {
            Some(wanted) if wanted.0 < least.0 => {
                Err(Diagnostic::error(format!("{chip} needs PTX {least} or later, not {wanted}")))
            }
            _ => Ok(wanted.unwrap_or(least)),
        }
    }

    /// `wanted` if it fits the module's chip, or with none wanted, the oldest that has all the module's instructions.
    #[doc(hidden)]
    pub fn for_module(module: Op<'_>, wanted: Option<Self>) -> Result<Self> {
        let version = Self::for_chip(module.chip()?, wanted)?;
        let needed = module.number(names::PTX_VERSION).filter(|&needed| wanted.is_none() && needed > version.0.into());
        let newest = VERSIONS[VERSIONS.len() - 1];
        Ok(needed.map_or(version, |needed| {
            Self(VERSIONS.iter().copied().find(|&it| u64::from(it) >= needed).unwrap_or(newest))
        }))
    }
}

impl fmt::Display for PtxVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.0 / 10, self.0 % 10)
    }
}

impl FromStr for PtxVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let versions = VERSIONS.iter().copied().map(Self);
        versions.clone().find(|version| version.to_string() == text).ok_or_else(|| {
            format!("the versions are {}", versions.map(|version| version.to_string()).collect::<Vec<_>>().join(", "))
        })
    }
}

/// Compiles a lowered module. `inspect` sees LLVM's IR after it is optimised.
pub fn emit(
    module: &mut Module<'_>,
    chip: Chip,
    version: PtxVersion,
    toolkit: &Toolkit,
    inspect: impl FnOnce(&llvm::Module<'_>),
) -> Result<String> {
    module.context().with_target(chip, version.0, |target| emit_for(module, target, toolkit, inspect))
}

fn emit_for(
    module: &mut Module<'_>,
    target: &Target,
    toolkit: &Toolkit,
    inspect: impl FnOnce(&llvm::Module<'_>),
) -> Result<String> {
    let context = llvm::Context::default();
    let mut code =
        module.to_llvm(&context).ok_or_else(|| Diagnostic::error("the module cannot be translated to LLVM IR"))?;
    target.adopt(&mut code);
    code.check_and_mark_assembly()?;
    let external: Vec<_> = module.edit(|top| {
        top.body()
            .ops()
            .into_iter()
            .filter(|op| op.attr(EXTERNAL_MARK).is_some())
            .map(|op| op.symbol().to_owned())
            .collect()
    });
    let missing = |code: &llvm::Module<'_>| {
        code.unresolved().into_iter().find(|name| !SYSTEM_CALLS.contains(&name.as_str()) && !external.contains(name))
    };

    if let Some(name) = &missing(&code) {
        let needs = |module: &mut Module<'_>, name: &str, what: String| module.edit(|top| needed_by(top, name, &what));
        let bitcode = toolkit.libdevice().map_err(|what| needs(module, name, what.to_string()))?;
        code.link_used(&bitcode)
            .map_err(|error| needs(module, name, format!("libdevice, which cannot be read: {error}")))?;
        // libdevice asks for these, once for the whole module.
        let flushes = module.edit(|top| {
            top.body()
                .ops()
                .iter()
                .all(|op| op.name() != "llvm.func" || op.entry(0).is_none() || op.attr(FLUSH_ATTRIBUTE).is_some())
        });
        code.set_flag("nvvm-reflect-ftz", flushes.into());
        code.ask_for_exact_roots();
    }
    code.run_passes(LLVM_PASSES, Some(target))?;
    if let Some(name) = &missing(&code) {
        return Err(module.edit(|top| needed_by(top, name, "a definition, which libdevice lacks")));
    }
    inspect(&code);
    target.emit(code).map_err(|error| module.edit(|top| blame_intrinsic(top, error)))
}

/// An error of the code generator, at the first use of the intrinsic that it names.
fn blame_intrinsic(module: Op<'_>, error: llvm::Error) -> Diagnostic {
    let message = error.to_string();
    let named = message.split([' ', '%', '\n']).find(|word| word.starts_with("llvm.nvvm."));
    let is_use =
        |op: &Op<'_>| op.attr("intrin").and_then(Attr::text).zip(named).is_some_and(|(own, it)| own.starts_with(it));
    match module.walk().into_iter().find(is_use).zip(named) {
        Some((op, name)) => {
            op.error(format!("this chip or PTX version has no '{name}'; try a later --chip or --ptx-version"))
        }
        None => error.into(),
    }
}

/// Compiles the text of LLVM's IR as [`emit`] showed it.
pub fn emit_optimised(text: &[u8], name: &str, chip: Chip, version: PtxVersion) -> llvm::Result<String> {
    let (context, target) = (llvm::Context::default(), Target::new(chip, version.0)?);
    target.emit(context.parse(text, name)?)
}

/// An error at the first use of a function, which is where its declaration is said to be.
fn needed_by(module: Op<'_>, function: &str, what: &str) -> Diagnostic {
    let declaration = module.body().ops().into_iter().find(|op| op.symbol() == function);
    declaration.unwrap_or(module).error(format!("'{}' needs {what}", function.trim_start_matches("__nv_")))
}
