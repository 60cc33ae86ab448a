//! `wgmma`. Each of a warpgroup's four warps computes 16 of the 64 rows by itself.

use super::{Decoded, Decoder, action, dimensions, elements, lacks_form};
use super::{result, source, summation, synchronization};
use crate::ptx::syntax::Operand;
use crate::ptx::types::Type;
use crate::sim::decode::operands::wrong_operands;
use crate::sim::matrix::{Element, Factor, Layout, Major, MatrixOp, Product, SharedMatrix};

const ROWS_PER_WARP: usize = 16;

/// Decodes a dense product, or a fence or wait.
pub fn decode(d: &mut Decoder) -> Decoded {
    synchronization(d)?;
    match d.word(&["fence", "commit_group", "wait_group", "mma_async"]) {
        Some("mma_async") => action(MatrixOp::Product(product(d)?)),
        Some("wait_group") => d.immediate().and_then(|_| action(MatrixOp::Synchronize)),
        Some(_) => action(MatrixOp::Synchronize),
        None => Err("the simulator lacks this form of it".into()),
    }
}

fn product(d: &mut Decoder) -> Decoded<Product> {
    let (m, n, k) = dimensions(d)?;
    let [to, a, b] = elements(d)[..] else { return lacks_form() };
    if m != 64 || n % 8 != 0 || !(8..=256).contains(&n) || !(8..=32).contains(&a.bits()) || k != 256 / a.bits() {
        return lacks_form();
    }
    let summation = summation(d, [a, b], [to, to])?;
    d.finish_modifiers()?;
    let accumulator = result(d, Layout::accumulator(to, ROWS_PER_WARP, n))?;
    let mut left = match d.operands.first() {
        Some(Operand::Vector(_)) => Factor::Registers(source(d, Layout::left(a, ROWS_PER_WARP, k))?),
        _ => Factor::Shared(SharedMatrix { is_split: true, ..shared_matrix(d, a, ROWS_PER_WARP)? }),
    };
    let mut right = shared_matrix(d, b, n)?;
    let adds_c = Some(d.predicate()?);
    let negates = to != Element::S32 && is_negated(d)? != is_negated(d)?;
    if a.bits() == 16 {
        if let Factor::Shared(left) = &mut left {
            left.major = major(d)?;
        }
        right.major = major(d)?;
    }
    Ok(Product {
        a: left,
        b: Factor::Shared(right),
        c: accumulator.clone(),
        d: accumulator,
        summation,
        negates,
        adds_c,
    })
}

fn shared_matrix(d: &mut Decoder, element: Element, rows: usize) -> Decoded<SharedMatrix> {
    Ok(SharedMatrix { descriptor: d.source(Type::U64)?, element, major: Major::K, rows, is_split: false })
}

/// Takes the scale of A or B.
fn is_negated(d: &mut Decoder) -> Decoded<bool> {
    match d.immediate()? as i32 {
        1 => Ok(false),
        -1 => Ok(true),
        _ => wrong_operands(),
    }
}

/// Takes the operand that says whether A or B is transposed.
fn major(d: &mut Decoder) -> Decoded<Major> {
    match d.immediate()? {
        0 => Ok(Major::K),
        1 => Ok(Major::Mn),
        _ => wrong_operands(),
    }
}
