//! The operations that NVIDIA's libdevice computes.

use kopt_dialects::Kind;

/// The name of the function on doubles, after `__nv_`. That on floats has an `f` more.
pub(crate) fn function(kind: Kind) -> Option<&'static str> {
    use Kind::*;
    match kind {
        // LLVM's own remainder is wrong for large quotients.
        RemF => Some("fmod"),
        PowF => Some("pow"),
        Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Exp | Exp2
        | ExpM1 | Log | Log2 | Log10 | Log1p | Cbrt | Erf | Erfc | Rsqrt => kind.name().strip_prefix("math."),
        _ => None,
    }
}
