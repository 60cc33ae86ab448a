//! Branches, loops and barriers at which the threads of a warp or a block may part.

use kopt_dialects::{Access, Function, Kind, Op, Predicate, Value};
use rustc_hash::FxHashMap;

use super::at_line;
use crate::analysis::{Spread, Uniformity, operator::is_id};

/// How a value changes from one thread to the next.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Course {
    #[default]
    Level,
    /// It rises or falls with the ids, or tests such a value against a bound. That parts only the warps at the bound.
    Even,
    Irregular,
}

pub(super) fn explain(function: Function<'_>) {
    let uniformity = Uniformity::new(function);
    let mut courses = Courses { uniformity: &uniformity, of: FxHashMap::default() };
    let ops = function.0.walk();
    ops.iter().for_each(|&op| courses.visit(op));
    for op in ops {
        let (steering, what) = match op.kind() {
            Kind::If => (op.operands(), "divergent branch: a warp whose threads differ here runs both ways"),
            Kind::For => (op.operands()[..3].into(), LOOP),
            Kind::While => (op.body().terminator().operands()[..1].into(), LOOP),
            Kind::Barrier if op.is_block_barrier() && op.attr("unaligned").is_none() => {
                barrier(op, &uniformity);
                continue;
            }
            _ => continue,
        };
        if courses.widest(&steering) == Course::Irregular {
            op.missed("divergence", || format!("{what}; give neighbouring threads work of the same kind"));
        }
    }
}

const LOOP: &str = "divergent loop: a warp goes round until its last thread is done";

fn barrier<'a>(op: Op<'a>, uniformity: &Uniformity<'a>) {
    let mut holders = op.ancestors().skip(1).take_while(|holder| holder.kind() != Kind::Func);
    if let Some(holder) = holders.find(|&holder| uniformity.of_control(holder) != Spread::BlockUniform) {
        let (what, line) = (if holder.kind() == Kind::If { "branch" } else { "loop" }, at_line(holder));
        op.missed("divergence", || {
            format!(
                "divergent barrier: the threads of a block may part at the {what}{line}, so this takes the slower \
                 unaligned form, and hangs if some wait at another; move it out of the {what}"
            )
        });
    }
}

struct Courses<'a, 'u> {
    uniformity: &'u Uniformity<'a>,
    of: FxHashMap<Value<'a>, Course>,
}

impl<'a> Courses<'a, '_> {
    fn widest(&self, values: &[Value<'a>]) -> Course {
        let course = |&value: &Value<'a>| match self.uniformity.of(value) {
            Spread::Varying => self.of.get(&value).copied().unwrap_or(Course::Irregular),
            _ => Course::Level,
        };
        values.iter().map(course).max().unwrap_or_default()
    }

    fn visit(&mut self, op: Op<'a>) {
        use Kind::*;
        let operands = op.operands();
        let (target, course) = match (op.kind(), self.widest(&operands)) {
            (For, _) => (op.body().arguments()[..1].into(), self.widest(&[operands[0], operands[2]])),
            // A counter that starts at an id, as in a loop that strides over the grid.
            (While, course) => (op.body().arguments(), course),
            (Yield, _) => return self.join_arm(op),
            _ if op.region_count() > 0 => return,
            // kopt's own tests of whether buffers overlap.
            (PtrToInt, _) => (op.results(), Course::Level),
            (kind, _) if is_id(kind) => (op.results(), Course::Even),
            (CmpI, Course::Even) if matches!(op.keyword(), Predicate::Eq | Predicate::Ne) => {
                // One chosen thread, as in `if (id == 0)`, parts one warp.
                let picks_one = self.widest(&operands[..1]).min(self.widest(&operands[1..])) == Course::Level;
                (op.results(), if picks_one { Course::Even } else { Course::Irregular })
            }
            (AddI | SubI | MulI | ShLI | ExtSI | ExtUI | TruncI | MinSI | MaxSI | MinUI | MaxUI | CmpI, course) => {
                (op.results(), course)
            }
            (AndI | OrI | XOrI | Select, course) if op.result().scalar().bits() == 1 => (op.results(), course),
            (_, Course::Level) if op.is_effect_free() && !operands.is_empty() || Access::of(op).is_some() => {
                (op.results(), Course::Level)
            }
            _ => return,
        };
        self.of.extend(target.into_iter().map(|value| (value, course)));
    }

    /// The `&&` of two tests may be a branch that yields the second.
    fn join_arm(&mut self, end: Op<'a>) {
        let Some(branch) = end.parent().filter(|holder| holder.kind() == Kind::If) else { return };
        for (result, yielded) in branch.results().into_iter().zip(end.operands()) {
            let course = self.widest(&[yielded, branch.operand(0)]);
            self.of.entry(result).and_modify(|known| *known = course.max(*known)).or_insert(course);
        }
    }
}
