//! Computes `D = A * B + C`.

use super::descriptor::SharedMatrix;
use super::fragment::Fragment;
use crate::sim::execute::Machine;
use crate::sim::fault::Stop;
use crate::sim::float::Mode;
use crate::sim::program::Predicate;
use crate::sim::warp::Warp;

/// The multiplications that take about as long as another instruction's step.
const PRODUCTS_PER_STEP: usize = 16;

/// One warp's matrix product.
pub struct Product {
    pub a: Factor,
    /// As N by K.
    pub b: Factor,
    pub c: Fragment,
    pub d: Fragment,
    pub summation: Summation,
    /// Whether `A * B` is negated.
    pub negates: bool,
    /// If there is one, C counts only where it holds.
    pub adds_c: Option<Predicate>,
}

/// Where A or B is.
pub enum Factor {
    Registers(Fragment),
    Shared(SharedMatrix),
}

/// How a row of A and a column of B are added to an element of C.
#[derive(Clone, Copy)]
pub enum Summation {
    /// In `f64`, where each product is exact, and so is a sum of integers.
    Wide,
    /// The same, clamped to the range of `s32`.
    Saturating,
    /// By a chain of `fma.f64`, in the order of K.
    Fused(Mode),
    /// By counting the bits that differ.
    Hamming,
}

impl Summation {
    fn apply(self, a: &[f64], b: &[f64], c: f64) -> f64 {
        let pairs = a.iter().zip(b);
        match self {
            Self::Wide => pairs.fold(c, |sum, (a, b)| sum + a * b),
            Self::Saturating => Self::Wide.apply(a, b, c).clamp(i32::MIN.into(), i32::MAX.into()),
            Self::Fused(mode) => pairs.fold(c, |sum, (&a, &b)| mode.fma(a, b, sum)),
            Self::Hamming => c + pairs.filter(|(a, b)| a != b).count() as f64,
        }
    }
}

impl<'a> Machine<'a, '_> {
    /// Reads all operands before it writes D, which may share their registers.
    pub(super) fn multiply(&mut self, warp: &mut Warp<'a>, product: &Product) -> Result<(), Stop> {
        let (mut a, b) = (self.read_factor(warp, &product.a)?, self.read_factor(warp, &product.b)?);
        if product.negates {
            a.iter_mut().for_each(|value| *value = -*value);
        }
        let mut sums = product.c.read(&warp.rows);
        if product.adds_c.is_some_and(|predicate| predicate.lanes(&warp.rows) == 0) {
            sums.fill(0.0);
        }
        let n = product.d.layout.columns;
        let k = b.len() / n;
        for (sums, row) in sums.chunks_mut(n).zip(a.chunks(k)) {
            for (sum, column) in sums.iter_mut().zip(b.chunks(k)) {
                *sum = product.summation.apply(row, column, *sum);
            }
        }
        product.d.write(&mut warp.rows, &sums);
        self.steps += (sums.len() * k / PRODUCTS_PER_STEP) as u64;
        Ok(())
    }

    fn read_factor(&mut self, warp: &mut Warp<'a>, factor: &Factor) -> Result<Vec<f64>, Stop> {
        match factor {
            Factor::Registers(fragment) => Ok(fragment.read(&warp.rows)),
            Factor::Shared(matrix) => self.read_shared_matrix(warp, matrix),
        }
    }
}
