//! Builds the host code that does what `Plan::choose` does: tests, the model of time, and each entry's launch.

use kopt_dialects::{
    Block, Builder, Kind, Op, Predicate, Scalar, Value,
    target::{MAX_BLOCK, MAX_BLOCK_THREADS, MAX_GRID, WARP_SIZE},
};
use kopt_runtime::plan::{
    Entry, Requirement, limits,
    time::{Number, Shape, Work},
};

use super::{parameters::Parameter, real::Real};

/// A grid or a block, in `i64`s.
type Sides<'a> = [Value<'a>; 3];

pub(super) struct Chooser<'a> {
    pub function: Op<'a>,
    pub builder: Builder<'a>,
    /// Where the next entry is tried.
    pub otherwise: Block<'a>,
    pub parameters: Vec<Parameter<'a>>,
    pub knows_lengths: bool,
    pub grid: Sides<'a>,
    pub block: Sides<'a>,
    pub shared_bytes: Option<Value<'a>>,
    pub multiprocessors: f64,
}

impl<'a> Chooser<'a> {
    /// The number of the entry that should be fastest, from 1, or 0 for the general one.
    pub fn fastest(&mut self, general: &Work, entries: &[Entry]) -> Value<'a> {
        // The model divides by the sides, which a launch that no GPU takes may have as zero.
        let end = self.function.add_block(0);
        let fastest = end.add_argument(self.grid[0].type_(), self.builder.location());
        let (valid, mut chosen) = (self.is_valid(self.grid, self.block), self.number(0));
        self.go_on_if(valid, end, &[chosen]);

        let sides = (self.grid, self.block);
        let floor = self.with_shape(sides, self.shared_bytes, |shape| general.floor(shape).1);
        let cycles = |chooser: &Self, work: &Work, sides, shared_bytes| {
            let floor = Real(chooser.builder, floor);
            chooser.with_shape(sides, shared_bytes, |shape| work.bounds(shape, floor).cycles().1)
        };
        let mut best = cycles(self, general, sides, self.shared_bytes);
        for (number, entry) in (1..).zip(entries) {
            let Some(work) = &entry.work else { continue };
            // An entry that does not apply, or is no faster, passes on the best so far.
            self.otherwise = self.function.add_block(0);
            let sides = self.try_entry(entry);
            let own = cycles(self, work, sides, self.shared_bytes.filter(|_| entry.takes_dynamic_shared()));
            let (builder, so_far) = (self.builder, Real(self.builder, best));
            self.require(&[Real(builder, own).is_below(so_far.constant(limits::CLEAR_GAIN) * so_far)]);

            let next = self.function.add_block(0);
            self.builder.named("cf.br", &[own, self.number(number)]).successors(&[next]).build();
            builder.within(self.otherwise).named("cf.br", &[best, chosen]).successors(&[next]).build();
            [best, chosen] = [best, chosen].map(|value| next.add_argument(value.type_(), builder.location()));
            self.builder = builder.within(next);
        }
        self.builder.named("cf.br", &[chosen]).successors(&[end]).build();
        self.function.adopt_block(0, end);
        self.builder = self.builder.within(end);
        fastest
    }

    fn with_shape(
        &self,
        ([a, b, c], [x, y, z]): (Sides<'a>, Sides<'a>),
        shared_bytes: Option<Value<'a>>,
        model: impl FnOnce(&Shape<'_, Real<'a>>) -> Value<'a>,
    ) -> Value<'a> {
        let (real, zero) = (|value| Real::of(self.builder, value), self.number(0));
        let integer = |it: &Parameter<'a>| if let Parameter::Integer(number) = *it { number } else { zero };
        model(&Shape {
            sides: [a, b, c, x, y, z].map(real),
            parameters: &self.parameters.iter().map(integer).map(real).collect::<Vec<_>>(),
            shared_bytes: real(shared_bytes.unwrap_or(zero)),
            multiprocessors: self.multiprocessors,
        })
    }

    /// Goes on only if the entry applies, and returns its launch.
    fn try_entry(&mut self, entry: &Entry) -> (Sides<'a>, Sides<'a>) {
        for &requirement in &entry.requires {
            let tests = self.tests(requirement).unwrap_or_else(|| vec![self.builder.zero(Scalar::BOOL)]);
            self.require(&tests);
        }
        let (grid, block) = self.reshape(entry);
        self.require(&[self.is_valid(grid, block)]);
        (grid, block)
    }

    /// What must all be true. There is nothing to test for a parameter of the wrong kind, which never meets it.
    fn tests(&self, requirement: Requirement) -> Option<Vec<Value<'a>>> {
        let builder = self.builder;
        let integer = |index: usize| match self.parameters.get(index)? {
            &Parameter::Integer(number) => Some(number),
            _ => None,
        };
        let buffer = |index: usize| match self.parameters.get(index)? {
            &Parameter::Buffer { start, end, is_bounded } => Some((start, end, is_bounded)),
            _ => None,
        };
        Some(match requirement {
            Requirement::Aligned { parameter, bytes } => vec![self.divides(self.number(bytes), buffer(parameter)?.0)],
            Requirement::Disjoint { parameters } if self.knows_lengths => {
                let (one, other) = (buffer(parameters[0])?, buffer(parameters[1])?);
                let orders = [(one.1, other.0), (other.1, one.0)]
                    .map(|(end, start)| builder.compare(Predicate::Ule, end, start));
                vec![one.2, other.2, builder.apply(Kind::OrI, &orders)]
            }
            Requirement::Multiple { parameter, of } => vec![self.divides(self.number(of), integer(parameter)?)],
            Requirement::Equal { parameter, value } => vec![self.is(integer(parameter)?, Predicate::Eq, value as u64)],
            Requirement::Positive { parameter } => vec![self.is(integer(parameter)?, Predicate::Sgt, 0)],
            Requirement::Block { sides } => {
                (0..3).map(|axis| self.is(self.block[axis], Predicate::Eq, sides[axis].into())).collect()
            }
            Requirement::Thin { axis } => vec![self.is(self.block[usize::from(axis)], Predicate::Eq, 1)],
            Requirement::WholeWarps => vec![self.divides(self.number(WARP_SIZE.into()), self.block[0])],
            Requirement::InstancesBelow { limit } => {
                let instances = |axis: usize| builder.apply(Kind::MulI, &[self.grid[axis], self.block[axis]]);
                (0..3).map(|axis| self.is(instances(axis), Predicate::Ult, limit)).collect()
            }
            Requirement::Covers { parameter, axis } => {
                let axis = usize::from(axis);
                let instances = builder.apply(Kind::MulI, &[self.grid[axis], self.block[axis]]);
                vec![builder.compare(Predicate::Ule, integer(parameter)?, instances)]
            }
            Requirement::AtMost { parameter, value } => {
                vec![self.is(integer(parameter)?, Predicate::Ule, value as u64)]
            }
            Requirement::Matrix { rows, columns } => {
                let [count, y, z] =
                    [0, 1, 2].map(|axis| builder.apply(Kind::MulI, &[self.grid[axis], self.block[axis]]));
                let sides = [integer(rows)?, integer(columns)?];
                let fit =
                    sides.map(|it| self.is(builder.with_constant(Kind::SubI, it, 1), Predicate::Ult, u32::MAX.into()));
                let is_covered = builder.compare(Predicate::Ule, builder.apply(Kind::MulI, &sides), count);
                vec![fit[0], fit[1], is_covered, self.is(y, Predicate::Eq, 1), self.is(z, Predicate::Eq, 1)]
            }
            Requirement::Padded { parameter, bytes } if self.knows_lengths => {
                let (start, end, is_bounded) = buffer(parameter)?;
                vec![is_bounded, self.divides(self.number(bytes), builder.apply(Kind::OrI, &[start, end]))]
            }
            _ => return None,
        })
    }

    pub fn reshape(&mut self, entry: &Entry) -> (Sides<'a>, Sides<'a>) {
        let [mut grid, mut block] =
            [self.grid, self.block].map(|sides| entry.axes.map(|axis| sides[usize::from(axis)]));
        let is_small = self.is(self.product(block), Predicate::Ult, u64::from(WARP_SIZE));
        let mut room = self.number(limits::SAFE_BLOCK);
        for axis in 0..3 {
            let (instances, groups) = (entry.instances[axis], entry.groups[axis]);
            let mut count = match entry.matrix_side(axis).and_then(|index| self.parameters.get(index)) {
                Some(&Parameter::Integer(side)) => side,
                _ => self.builder.apply(Kind::MulI, &[grid[axis], block[axis]]),
            };
            (grid[axis], block[axis]) = match entry.tile.map(|sides| sides[axis]) {
                Some(side) => {
                    if entry.rounds_up(axis) {
                        let span = i64::from(side * groups);
                        count = self.builder.with_constant(Kind::AddI, count, span - 1);
                        count = self
                            .builder
                            .apply(Kind::SubI, &[count, self.builder.with_constant(Kind::RemUI, count, span)]);
                    }
                    (self.divide(count, side * groups), self.number((side / instances).into()))
                }
                None if entry.regroup => {
                    let threads = self.divide(count, instances);
                    let as_before = self.builder.apply(Kind::MinUI, &[room, block[axis]]);
                    let wanted = if entry.axes[0] == 0 { self.builder.select(is_small, room, as_before) } else { room };
                    let most = self.builder.with_constant(Kind::MinUI, wanted, MAX_BLOCK[axis].into());
                    let side = self.largest_divisor(threads, most);
                    room = self.builder.apply(Kind::DivUI, &[room, side]);
                    (self.divide(self.builder.apply(Kind::DivUI, &[threads, side]), groups), side)
                }
                None => (self.divide(grid[axis], groups), self.divide(block[axis], instances)),
            };
        }
        block[0] = self.builder.with_constant(Kind::MulI, block[0], entry.team.into());
        (grid, block)
    }

    /// Goes on only if the division is exact.
    fn divide(&mut self, count: Value<'a>, by: u32) -> Value<'a> {
        if by == 1 {
            return count;
        }
        let by = self.number(by.into());
        self.require(&[self.divides(by, count)]);
        self.builder.apply(Kind::DivUI, &[count, by])
    }

    fn largest_divisor(&mut self, count: Value<'a>, most: Value<'a>) -> Value<'a> {
        let search = self.function.add_block(0);
        let divisor = search.add_argument(most.type_(), self.builder.location());
        self.builder.named("cf.br", &[most]).successors(&[search]).build();
        self.builder = self.builder.within(search);
        let smaller = self.builder.with_constant(Kind::SubI, divisor, 1);
        self.go_on_if(self.divides(divisor, count), search, &[smaller]);
        divisor
    }

    /// Whether a GPU takes this launch.
    fn is_valid(&self, grid: Sides<'a>, block: Sides<'a>) -> Value<'a> {
        let sides =
            [grid, block].concat().into_iter().zip([MAX_GRID.map(u64::from), MAX_BLOCK.map(u64::from)].concat());
        let fits = |(side, largest)| self.is(self.builder.with_constant(Kind::SubI, side, 1), Predicate::Ult, largest);
        let mut tests: Vec<_> = sides.map(fits).collect();
        tests.push(self.is(self.product(block), Predicate::Ule, u64::from(MAX_BLOCK_THREADS)));
        self.all(&tests)
    }

    fn all(&self, tests: &[Value<'a>]) -> Value<'a> {
        tests.iter().copied().reduce(|all, test| self.builder.apply(Kind::AndI, &[all, test])).expect("there is a test")
    }

    pub fn require(&mut self, tests: &[Value<'a>]) {
        self.go_on_if(self.all(tests), self.otherwise, &[]);
    }

    fn go_on_if(&mut self, condition: Value<'a>, otherwise: Block<'a>, arguments: &[Value<'a>]) {
        let next = self.function.add_block(0);
        (self.builder.named("cf.cond_br", &[&[condition], arguments].concat()).successors(&[next, otherwise]))
            .attr("operandSegmentSizes", self.builder.i32s_attr(&[1, 0, arguments.len() as i32]))
            .build();
        self.builder = self.builder.within(next);
    }

    fn number(&self, number: u64) -> Value<'a> {
        self.builder.bits(Scalar::I64, number)
    }

    pub fn is(&self, value: Value<'a>, predicate: Predicate, number: u64) -> Value<'a> {
        self.builder.compare(predicate, value, self.number(number))
    }

    fn divides(&self, divisor: Value<'a>, value: Value<'a>) -> Value<'a> {
        self.is(self.builder.apply(Kind::RemUI, &[value, divisor]), Predicate::Eq, 0)
    }

    fn product(&self, [x, y, z]: Sides<'a>) -> Value<'a> {
        self.builder.apply(Kind::MulI, &[self.builder.apply(Kind::MulI, &[x, y]), z])
    }
}
