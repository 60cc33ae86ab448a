//! Operations that are built on trial, and may be taken back.

use std::iter::successors;

use kopt_dialects::{Builder, Kind, Op, Scalar};

/// The operations between two markers.
pub(super) struct Trial<'a> {
    start: Op<'a>,
    end: Op<'a>,
}

impl<'a> Trial<'a> {
    pub fn new(builder: Builder<'a>) -> Self {
        let [start, end] =
            [(); 2].map(|()| builder.op(Kind::Poison, &[]).result_types(&[builder.type_(Scalar::BOOL)]).build());
        Self { start, end }
    }

    pub fn builder(&self) -> Builder<'a> {
        Builder::before(self.end)
    }

    fn ops(&self) -> Vec<Op<'a>> {
        successors(self.start.next(), |op| op.next()).take_while(|&op| op != self.end).collect()
    }

    /// The instructions that they will take. Moving bits between registers takes none.
    pub fn cost(&self) -> usize {
        use Kind::*;
        let cost = |op: Op<'a>| match op.kind() {
            Constant | Bitcast | VectorBitcast | FromElements | Extract => 0,
            // `spmd-pair` joins these again.
            AddF | SubF | MulF | Fma | NegF | AbsF | MinNumF | MaxNumF | MinimumF | MaximumF
                if op.result().scalar().is_half() =>
            {
                op.result().ty().count().div_ceil(2)
            }
            _ => op.results().first().map_or(1, |result| result.ty().count()),
        };
        self.ops().into_iter().map(cost).sum()
    }

    pub fn keep(&self) {
        [self.start, self.end].into_iter().for_each(Op::erase);
    }

    pub fn undo(&self) {
        self.ops().into_iter().rev().for_each(Op::erase);
        self.keep();
    }
}
