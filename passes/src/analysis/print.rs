//! Passes that write an analysis onto the IR, as attributes.

use kopt_dialects::{Access, Axis, Builder, Function, PassContext, Result, Value};

use super::{
    Uniformity, UniformityAnalysis,
    address::{Addresses, Root},
    range::Range,
    ranges::Ranges,
    strides::{SCATTERED, Strides},
};

/// Gives each operation an attribute with what `describe` says of its results.
fn annotate<'a>(function: Function<'a>, name: &str, describe: impl Fn(&[Value<'a>]) -> Option<String>) {
    for op in function.0.walk() {
        describe(&op.results()).inspect(|text| op.set_attr(name, Builder::before(op).string_attr(text)));
    }
}

/// Gives each access an attribute such as `address = "arg1 + 16*t0 + 4, 4 mod 16"`, where `t0` is an atom.
pub(crate) fn addresses<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    let addresses = cx.analysis::<Addresses>(function);
    for access in function.0.walk().into_iter().filter_map(Access::of) {
        let address = addresses.footprint(&access).address;
        let root = match address.root {
            Root::Parameter { value, .. } => format!("arg{}", value.position()),
            Root::Private(_) => "private".to_owned(),
            Root::Named(name) => format!("@{name}"),
            Root::Unknown(_) => "unknown".to_owned(),
        };
        let term = |&(atom, coefficient): &(u32, u64)| format!(" + {}*t{atom}", coefficient as i64);
        let terms: String = address.offset.terms.iter().map(term).collect();
        let (constant, congruence) = (address.offset.constant as i64, address.congruence);
        let text = format!("{root}{terms} + {constant}, {} mod {}", congruence.residue, congruence.modulus);
        access.op.set_attr("address", Builder::before(access.op).string_attr(&text));
    }
    Ok(())
}

/// Gives each operation with a result the attribute `uniform = "block"`, `"gang"` or `"no"`.
pub(crate) fn uniformity<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    let uniformity = cx.analysis::<UniformityAnalysis>(function);
    annotate(function, "uniform", |results| {
        let word = match results.iter().map(|&result| uniformity.of(result)).max()? {
            Uniformity::Block => "block",
            Uniformity::Gang => "gang",
            Uniformity::Varying => "no",
        };
        Some(word.to_owned())
    });
    Ok(())
}

/// Where anything is known of a first result, gives an attribute such as `range = "0..=252, 2 zeros"`.
pub(crate) fn ranges<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    let ranges = cx.analysis::<Ranges>(function);
    annotate(function, "range", |results| {
        let &result = results.first()?;
        let range = Some(ranges.of(result)).filter(|&range| range != Range::unknown(result.scalar()))?;
        Some(format!("{}..={}, {} zeros", range.min, range.max, range.zeros))
    });
    Ok(())
}

/// Where a first result moves from thread to thread along x, gives `stride = "4"` or `"scattered"`.
pub(crate) fn strides<'a>(function: Function<'a>, _: &PassContext<'a>) -> Result<()> {
    let strides = Strides::new(function, Axis::X);
    annotate(function, "stride", |results| match strides.of(*results.first()?) {
        0.0 => None,
        stride if stride.abs() < SCATTERED => Some(stride.to_string()),
        _ => Some("scattered".to_owned()),
    });
    Ok(())
}
