//! `spmd-fp-mode`: overrides the source's floating-point flags.

use std::{fmt, str::FromStr};

use kopt_dialects::{Builder, Diagnostic, Flags, Function, Kind, Op, PassContext, Result, names};

/// How freely floating-point arithmetic may be rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FpMode {
    /// Every operation rounds. An explicit `fma` stays fused.
    Strict,
    /// A product may fuse with a sum.
    Contract,
    /// Also regroup, ignore the sign of zero, approximate, and flush `f32` subnormals.
    Fast,
}

impl FromStr for FpMode {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let mode = [Self::Strict, Self::Contract, Self::Fast].into_iter().find(|mode| mode.to_string() == name);
        mode.ok_or_else(|| "the modes are strict, contract and fast".to_owned())
    }
}

impl fmt::Display for FpMode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Strict => "strict",
            Self::Contract => "contract",
            Self::Fast => "fast",
        })
    }
}

/// `spmd-allow-tf32`.
pub(crate) fn allow_tf32<'a>(kernel: Function<'a>, _: &PassContext<'a>) -> Result<()> {
    kernel.0.set_attr(names::TF32, Builder::before(kernel.0).unit_attr());
    Ok(())
}

pub(crate) fn run(module: Op<'_>, cx: &PassContext<'_>) -> Result<()> {
    let mode = cx.option("mode")?.ok_or_else(|| Diagnostic::error("spmd-fp-mode needs the option 'mode'"))?;
    for function in Function::all_spmd(module) {
        if mode == FpMode::Fast {
            function.0.set_attr(names::FLUSH_SUBNORMALS, Builder::before(function.0).unit_attr());
        } else {
            function.0.remove_attr(names::FLUSH_SUBNORMALS);
        }
        for op in function.0.walk().into_iter().filter(|op| op.operands().iter().any(|value| value.scalar().is_float()))
        {
            // With `contract`, upstream would drop a conversion to a narrower float and back.
            let mode = if matches!(op.kind(), Kind::ExtF | Kind::TruncF) { FpMode::Strict } else { mode };
            // NaN and infinity keep their meaning in every mode, unless the source gave that up.
            op.set_flags(match mode {
                FpMode::Strict => Flags::empty(),
                FpMode::Contract => Flags::CONTRACT,
                FpMode::Fast => op.flags() | Flags::CONTRACT | Flags::REASSOC | Flags::NSZ | Flags::ARCP | Flags::AFN,
            });
            if mode == FpMode::Strict && op.kind() == Kind::Mad {
                let builder = Builder::before(op);
                let product = builder.apply(Kind::MulF, &op.operands()[..2]);
                op.replace_with(&[builder.apply(Kind::AddF, &[product, op.operand(2)])]);
            }
        }
    }
    Ok(())
}
