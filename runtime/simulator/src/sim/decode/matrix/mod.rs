//! The tensor cores' instructions, and the modifiers and operands that they share.

pub mod mma;
pub mod rows;
pub mod wgmma;
pub mod wmma;

use super::Decoded;
use super::float::ROUNDINGS;
use super::operands::{Decoder, wrong_operands};
use crate::ptx::types::Type;
use crate::sim::float::Mode;
use crate::sim::matrix::{Direction, Element, Fragment, Layout, MatrixOp, Summation};
use crate::sim::program::{Action, Register};

/// M, N and K.
type Dimensions = (usize, usize, usize);

fn action(op: MatrixOp) -> Decoded {
    Ok(Action::Matrix(op.into()))
}

fn lacks_form<T>() -> Decoded<T> {
    Err("the simulator lacks it for this shape and these types".into())
}

/// Old versions of PTX leave `.aligned` implicit.
fn synchronization(d: &mut Decoder) -> Decoded<()> {
    d.flag("aligned");
    d.required(&[("sync", ())])
}

/// Takes a modifier such as `.m16n8k16`.
fn dimensions(d: &mut Decoder) -> Decoded<Dimensions> {
    let parse = |word: &str| {
        let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
        let (n, k) = rest.split_once('k')?;
        Some((m.parse().ok()?, n.parse().ok()?, k.parse().ok()?))
    };
    d.modifier(parse).map_or_else(lacks_form, Ok)
}

/// Takes all types, in order.
fn elements(d: &mut Decoder) -> Vec<Element> {
    std::iter::from_fn(|| d.modifier(Element::named)).collect()
}

/// Takes the modifiers that say how to sum products of `a` and `b`, and checks that they suit the accumulators.
fn summation(d: &mut Decoder, [a, b]: [Element; 2], accumulators: [Element; 2]) -> Decoded<Summation> {
    let may_mix = a == b || a.bits() == b.bits() && a.bits() <= 8;
    if !may_mix || !accumulators.iter().all(|&sum| a.sums_into(sum) && b.sums_into(sum)) {
        return lacks_form();
    }
    Ok(match a {
        Element::F64 => {
            let mode = Mode::new(Type::F64);
            Summation::Fused(Mode { round: d.choice(&ROUNDINGS).unwrap_or(mode.round), ..mode })
        }
        Element::Integer(ty) if ty.bits == 1 => {
            d.required(&[("popc", ())])?;
            d.required(&[("and", Summation::Wide), ("xor", Summation::Hamming)])?
        }
        Element::Integer(_) if d.flag("satfinite") => Summation::Saturating,
        _ => Summation::Wide,
    })
}

/// Takes a vector of `count` registers, which a load writes and a store reads.
fn registers(d: &mut Decoder, direction: Direction, ty: Type, count: usize) -> Decoded<Vec<Register>> {
    let operand = d.operand()?;
    let registers = d.parts(operand, (direction == Direction::Store).then_some(ty))?;
    if registers.len() == count { Ok(registers.into_vec()) } else { wrong_operands() }
}

fn fragment(d: &mut Decoder, direction: Direction, layout: Layout, count: usize) -> Decoded<Fragment> {
    Ok(Fragment { layout, registers: registers(d, direction, layout.element.register_type(), count)? })
}

/// Takes a matrix that the instruction reads.
fn source(d: &mut Decoder, layout: Layout) -> Decoded<Fragment> {
    fragment(d, Direction::Store, layout, layout.registers())
}

/// Takes a matrix that the instruction writes.
fn result(d: &mut Decoder, layout: Layout) -> Decoded<Fragment> {
    fragment(d, Direction::Load, layout, layout.registers())
}
