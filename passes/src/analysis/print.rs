//! Passes that write an analysis onto the IR, as attributes.

use std::fmt::Write;

use bumpalo::Bump;
use kopt_dialects::{Access, Builder, Function, Op, PassOptions, Result};

use super::{
    Spread, Uniformity,
    address::{Addresses, Root},
    known::{Globals, Known},
};

/// Gives each access an attribute such as `address = "arg1 + 16*t0 + 4, 4 mod 16"`, where `t0` is an atom.
pub(crate) fn addresses(module: Op<'_>, _: &PassOptions<'_>) -> Result<()> {
    let globals = Globals::of(module);
    for function in Function::all_spmd(module) {
        let (known, arena) = (Known::new(function, &globals, &[]), Bump::new());
        let addresses = Addresses::new(function, &known, &arena);
        for access in function.0.walk().into_iter().filter_map(Access::of) {
            let address = addresses.footprint(&access).address;
            let mut text = match address.root {
                Root::Parameter { value, .. } => format!("arg{}", value.position()),
                Root::Private(_) => "private".to_owned(),
                Root::Named(name) => format!("@{name}"),
                Root::Unknown(_) => "unknown".to_owned(),
            };
            for &(atom, coefficient) in address.offset.terms {
                _ = write!(text, " + {}*t{atom}", coefficient as i64);
            }
            let (constant, congruence) = (address.offset.constant as i64, address.congruence);
            _ = write!(text, " + {constant}, {} mod {}", congruence.residue, congruence.modulus);
            access.op.set_attr("address", Builder::before(access.op).string_attr(&text));
        }
    }
    Ok(())
}

/// Gives each operation with a result the attribute `uniform = "block"`, `"gang"` or `"no"`.
pub(crate) fn uniformity(module: Op<'_>, _: &PassOptions<'_>) -> Result<()> {
    for function in Function::all_spmd(module) {
        let uniformity = Uniformity::new(function);
        for op in function.0.walk() {
            let word = match op.results().into_iter().map(|result| uniformity.of(result)).max() {
                Some(Spread::BlockUniform) => "block",
                Some(Spread::GangUniform) => "gang",
                Some(Spread::Varying) => "no",
                None => continue,
            };
            op.set_attr("uniform", Builder::before(op).string_attr(word));
        }
    }
    Ok(())
}
