//! `wmma`. The ISA leaves its fragments opaque, but kernels index them all the same, so they have the layouts that
//! ptxas gives them on sm_90.

use super::{Decoded, Decoder, Dimensions, action, dimensions, elements, fragment, lacks_form};
use super::{result, source, summation, synchronization};
use crate::ptx::types::Type;
use crate::sim::decode::memory::Shape;
use crate::sim::matrix::{Direction, Element, Factor, Fragment, Layout, MatrixOp, Product, StridedTransfer};

/// A fragment of A or B in `f16` has this many registers in every shape, since sm_70 needs them.
const HALF_REGISTERS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    A,
    B,
    Accumulator,
}

fn layout(role: Role, element: Element, (m, n, k): Dimensions) -> Decoded<Layout> {
    let is_known = match ((m, n, k), role) {
        ((16, 16, 16) | (32, 8, 16) | (8, 32, 16), Role::Accumulator) => {
            matches!(element, Element::F16 | Element::F32 | Element::S32)
        }
        ((16, 16, 16) | (32, 8, 16) | (8, 32, 16), _) => matches!(element.bits(), 8 | 16),
        ((16, 16, 8), Role::Accumulator) => element == Element::F32,
        ((16, 16, 8), _) => element == Element::Tf32,
        ((8, 8, 4), _) => element == Element::F64,
        ((8, 8, 32 | 128), Role::Accumulator) => element == Element::S32,
        ((8, 8, 32 | 128), _) => k * element.bits() == 128,
        _ => false,
    };
    // `m8n32k16` is the transpose of `m32n8k16`, with A and B exchanged.
    let is_wide = n > m;
    Ok(match role {
        _ if !is_known => return lacks_form(),
        Role::A => Layout::left(element, m, k),
        Role::B if is_wide => Layout::left(element, n, k),
        Role::B => Layout::right(element, n, k),
        Role::Accumulator if is_wide => Layout::accumulator(element, n, m).transposed(),
        Role::Accumulator => Layout::accumulator(element, m, n),
    })
}

fn padded_fragment(d: &mut Decoder, direction: Direction, role: Role, layout: Layout) -> Decoded<Fragment> {
    let is_padded = layout.element == Element::F16 && role != Role::Accumulator;
    fragment(d, direction, layout, if is_padded { HALF_REGISTERS } else { layout.registers() })
}

/// Decodes `wmma.load` or `wmma.store`.
pub fn transfer(d: &mut Decoder) -> Decoded {
    synchronization(d)?;
    let direction = d.required(&[("load", Direction::Load), ("store", Direction::Store)])?;
    let role = d.required(&[("a", Role::A), ("b", Role::B), ("c", Role::Accumulator), ("d", Role::Accumulator)])?;
    // B's layout is of its transpose.
    let is_row_major = d.required(&[("row", true), ("col", false)])? != (role == Role::B);
    let [element] = elements(d)[..] else { return lacks_form() };
    let layout = layout(role, element, dimensions(d)?)?;
    if element.bits() < 8 && !is_row_major {
        return lacks_form();
    }
    let shape = Shape::untyped(d);
    let (fragment, (address, _)) = if direction == Direction::Load {
        (padded_fragment(d, direction, role, layout)?, shape.address(d)?)
    } else {
        let address = shape.address(d)?;
        (padded_fragment(d, direction, role, layout)?, address)
    };
    let dense = if is_row_major { layout.columns } else { layout.rows };
    let stride = if d.operands.is_empty() { d.constant(dense as u64) } else { d.source(Type::U32)? };
    action(MatrixOp::Strided(StridedTransfer { direction, address, stride, fragment, is_row_major }))
}

/// Decodes `wmma.mma`.
pub fn product(d: &mut Decoder) -> Decoded {
    d.required(&[("mma", ())])?;
    synchronization(d)?;
    // The order of A and B in memory does not change their fragments.
    for _ in [Role::A, Role::B] {
        d.required(&[("row", ()), ("col", ())])?;
    }
    let shape = dimensions(d)?;
    let [to, a, b, c] = match elements(d)[..] {
        [to, c] => [to, Element::F16, Element::F16, c],
        [to, a, b, c] => [to, a, b, c],
        _ => return lacks_form(),
    };
    let summation = summation(d, [a, b], [c, to])?;
    let factor = |d: &mut Decoder, role, element| {
        padded_fragment(d, Direction::Store, role, layout(role, element, shape)?).map(Factor::Registers)
    };
    action(MatrixOp::Product(Product {
        d: result(d, layout(Role::Accumulator, to, shape)?)?,
        a: factor(d, Role::A, a)?,
        b: factor(d, Role::B, b)?,
        c: source(d, layout(Role::Accumulator, c, shape)?)?,
        summation,
        negates: false,
        adds_c: None,
    }))
}
