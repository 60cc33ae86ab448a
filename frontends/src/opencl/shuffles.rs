//! `shuffle` and `shuffle2`.

use kopt_dialects::{Kind, Predicate, Ty, Value};

use super::Call;

pub(super) fn function<'a>(call: &Call<'a>, _: Ty) -> Option<Value<'a>> {
    let builder = call.builder;
    let (("shuffle", [_, mask]) | ("shuffle2", [_, _, mask])) = (call.name, &call.arguments[..]) else { return None };
    let sources = &call.arguments[..call.arguments.len() - 1];
    let elements: Vec<_> = sources.iter().flat_map(|&source| builder.elements(source)).collect();
    // Each bit of an index halves the candidates, and the bits that are left over do not count.
    let pick = |index: Value<'a>| {
        let last = (0..elements.len().ilog2()).fold(elements.clone(), |left, bit| {
            let is_odd = builder.compare_with(Predicate::Ne, builder.with_constant(Kind::AndI, index, 1 << bit), 0);
            left.chunks(2).map(|pair| builder.select(is_odd, pair[pair.len() - 1], pair[0])).collect()
        });
        last[0]
    };
    Some(builder.vector(&builder.elements(*mask).into_iter().map(pick).collect::<Vec<_>>()))
}
