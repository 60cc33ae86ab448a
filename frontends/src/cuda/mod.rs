//! What clang makes of CUDA device code: NVVM intrinsics, calls to libdevice, and the inline PTX in CUDA's headers.
//!
//! An instruction is raised to operations of `spmd` if those cost no more than it does. Any other passes through.

mod assembly;
mod integers;
pub(crate) mod libdevice;
pub(crate) mod libnvvm;
mod opaque;
mod reals;
mod threads;
mod trial;
mod warp;

use kopt_dialects::{Attr, Builder, Op, Result, Scalar, Scope, Ty, Value, Values};

use self::{opaque::Effects, trial::Trial};
use crate::llvm::atomics;

/// The name after `llvm.nvvm.`, if `op` is such an intrinsic.
pub(crate) fn intrinsic_name<'a>(op: Op<'a>) -> Option<&'a str> {
    op.attr("intrin")
        .and_then(Attr::text)
        .map_or(op.name().strip_prefix("nvvm."), |name| name.strip_prefix("llvm.nvvm."))
}

/// The dot product of two words of four bytes, plus `sum`.
pub(crate) fn dot_product<'a>(
    builder: Builder<'a>,
    signs: [&str; 2],
    operands: [Value<'a>; 3],
    is_native: bool,
) -> Option<Value<'a>> {
    let name = format!("llvm.nvvm.idp4a.{}", signs.join("."));
    match is_native {
        true => Some(opaque::start(builder, &name, &operands, Effects::None).value(Scalar::I32)),
        false => integers::intrinsic(builder, &["idp4a", signs[0], signs[1]], &operands),
    }
}

/// A call of an intrinsic or of inline PTX.
#[derive(Clone, Copy)]
pub(crate) struct Instruction<'a, 'i> {
    pub op: Op<'a>,
    /// They are translated already.
    pub operands: &'i [Value<'a>],
    pub results: &'i [Ty],
    /// The PTX version that it was written for. Without one, the chip may lack it, so it is emulated if it can be.
    pub native_ptx: Option<u64>,
}

impl<'a> Instruction<'a, '_> {
    /// Translates an NVVM intrinsic. There is no result for an operation of the `nvvm` dialect that kopt lacks.
    pub fn intrinsic(self, builder: Builder<'a>, name: &str) -> Result<Option<Values<'a>>> {
        let (words, operands): (Vec<_>, _) = (name.split('.').collect(), self.operands);
        if self.native_ptx.is_some() && name.starts_with("barrier.cta.red.") && self.op.name() == "llvm.call_intrinsic"
        {
            return self.pass_intrinsic(builder, true).map(Some);
        }
        let of_warps = warp::translate(builder, &words, operands, self.results);
        if let Some(results) = of_warps.or_else(|| threads::translate(builder, &words, operands)) {
            return Ok(Some(results));
        }
        let trial = Trial::new(builder);
        let raised = <[Ty; 1]>::try_from(self.results).ok().and_then(|[ty]| {
            let inside = trial.builder();
            integers::intrinsic(inside, &words, operands).or_else(|| reals::intrinsic(inside, &words, operands, ty))
        });
        // The back end drops `ftz` from 16-bit instructions, where it would add it wrongly.
        let has_halves = words[0] == "f2h" || words.iter().any(|word| word.contains("f16"));
        let must_emulate = self.native_ptx.is_none() || has_halves && words.contains(&"ftz");
        match raised {
            Some(value) if must_emulate || trial.cost() <= 1 && reals::is_exact_when_raised(&words) => {
                trial.keep();
                Ok(Some([value].into_iter().collect()))
            }
            _ if self.op.name() != "llvm.call_intrinsic" => {
                trial.undo();
                Ok(None)
            }
            _ => {
                trial.undo();
                self.pass_intrinsic(builder, raised.is_some()).map(Some)
            }
        }
    }

    /// Translates inline PTX.
    pub fn assembly(self, builder: Builder<'a>) -> Result<Values<'a>> {
        let (trial, effects) = (Trial::new(builder), self.effects_of_assembly());
        let raised = assembly::raise(trial.builder(), self);
        let stays = |raised: &assembly::Raised<'a>| match effects {
            _ if self.native_ptx.is_none() || raised.has_accesses => true,
            // An empty statement only orders the accesses around it.
            Effects::Any => false,
            _ => raised.sees_threads || raised.is_exact && trial.cost() <= raised.instructions,
        };
        match raised {
            Some(raised) if stays(&raised) => {
                trial.keep();
                if effects == Effects::Any && !raised.has_accesses {
                    atomics::fence(builder, Some(Scope::Block));
                }
                Ok(raised.results)
            }
            _ => {
                trial.undo();
                let only_computes = raised.is_some() && effects != Effects::Any;
                self.pass_assembly(builder, if only_computes { Effects::None } else { effects }, raised.is_some())
            }
        }
    }
}
