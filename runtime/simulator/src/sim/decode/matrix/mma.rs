//! `mma.sync`.

use super::{Decoded, Decoder, Dimensions, action, dimensions, elements, lacks_form};
use super::{result, source, summation, synchronization};
use crate::sim::matrix::{Element, Factor, Layout, MatrixOp, Product};

/// Whether the ISA has this shape, with the usual layout. `m8n8k4` of `f16` is four products, with another layout.
fn is_known((m, n, k): Dimensions, factor: Element) -> bool {
    let tile = 4 * factor.per_register();
    match (m, n) {
        (8, 8) => k == tile && matches!(factor, Element::Integer(_) | Element::F64),
        (16, 8) => k == tile || k == 2 * tile || k == 4 * tile && factor == Element::F64,
        _ => false,
    }
}

/// Decodes a dense product.
pub fn decode(d: &mut Decoder) -> Decoded {
    synchronization(d)?;
    let (m, n, k) = dimensions(d)?;
    let [to, a, b, c] = elements(d)[..] else { return lacks_form() };
    if !is_known((m, n, k), a) || [d.word(&["row", "col"]), d.word(&["row", "col"])] != [Some("row"), Some("col")] {
        return lacks_form();
    }
    let summation = summation(d, [a, b], [c, to])?;
    d.finish_modifiers()?;
    action(MatrixOp::Product(Product {
        d: result(d, Layout::accumulator(to, m, n))?,
        a: Factor::Registers(source(d, Layout::left(a, m, k))?),
        b: Factor::Registers(source(d, Layout::right(b, n, k))?),
        c: source(d, Layout::accumulator(c, m, n))?,
        summation,
        negates: false,
        adds_c: None,
    }))
}
