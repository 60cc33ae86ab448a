//! The descriptors of `memref.subview`, `expand_shape` and `collapse_shape`.

use kopt_dialects::{Attr, Builder, Flags, Kind, Op, Predicate, Scalar, Value, Values};

use super::memrefs::{Shape, View};

/// In a list of static numbers, the mark of one that is an operand.
const DYNAMIC: i64 = i64::MIN;

pub(super) fn is_view(op: Op<'_>) -> bool {
    matches!(op.name(), "memref.subview" | "memref.expand_shape" | "memref.collapse_shape")
}

/// The numbers in these attributes of `op`, each a constant or the next of `operands`.
pub(super) fn mixed<'a>(builder: Builder<'a>, op: Op<'a>, names: &[&str], operands: &[Value<'a>]) -> Vec<Value<'a>> {
    let mut dynamic = operands.iter().copied();
    let number = |known| if known == DYNAMIC { dynamic.next() } else { Some(builder.int(Scalar::Index, known)) };
    names.iter().flat_map(|name| op.integers(name)).filter_map(number).collect()
}

/// The parts of the view that `op` takes of `source`. `operands` are those after the source.
pub(super) fn translate<'a>(
    builder: Builder<'a>,
    op: Op<'a>,
    source: &View<'a>,
    operands: &[Value<'a>],
    shape: &Shape<'a>,
) -> Values<'a> {
    let groups = op.attr("reassociation").map(Attr::members).unwrap_or_default();
    let groups: Vec<_> = groups.into_iter().map(Attr::integers).collect();
    let slicer = Slicer { builder, source };
    let (offset, dimensions) = match op.name() {
        "memref.subview" => slicer.subview(op, operands, shape),
        "memref.expand_shape" => {
            (source.parts[1], slicer.expand(&groups, &mixed(builder, op, &["static_output_shape"], operands)))
        }
        _ => (source.parts[1], groups.iter().map(|group| slicer.collapse(group)).collect()),
    };
    let (sizes, strides): (Vec<_>, Vec<_>) = dimensions.into_iter().map(|it| (it.size, it.stride)).unzip();
    let numbers = [&[offset], &sizes[..], &strides].concat();
    shape.parts(builder, source.parts[0], |position| numbers[position])
}

#[derive(Clone, Copy)]
struct Dimension<'a> {
    size: Value<'a>,
    stride: Value<'a>,
}

struct Slicer<'a, 's> {
    builder: Builder<'a>,
    source: &'s View<'a>,
}

impl<'a> Slicer<'a, '_> {
    /// A view lies within its source, so nothing overflows.
    fn exact(&self, kind: Kind, left: Value<'a>, right: Value<'a>) -> Value<'a> {
        self.builder.flagged(kind, &[left, right], Flags::NSW)
    }

    fn subview(&self, op: Op<'a>, operands: &[Value<'a>], shape: &Shape<'a>) -> (Value<'a>, Vec<Dimension<'a>>) {
        let numbers = mixed(self.builder, op, &["static_offsets", "static_sizes", "static_strides"], operands);
        let (rank, mut offset, mut kept) = (self.source.shape.rank(), self.source.parts[1], Vec::new());
        for (dimension, size) in op.integers("static_sizes").into_iter().enumerate() {
            let [start, length, step] = [0, 1, 2].map(|list| numbers[list * rank + dimension]);
            let stride = self.source.stride(dimension);
            offset = self.exact(Kind::AddI, offset, self.exact(Kind::MulI, start, stride));
            // Only dimensions of size 1 are dropped. Which of several does not matter, since their index is 0.
            if shape.memref.sizes.get(kept.len()) == Some(&Some(size).filter(|&size| size != DYNAMIC)) {
                kept.push(Dimension { size: length, stride: self.builder.apply(Kind::MulI, &[stride, step]) });
            }
        }
        (offset, kept)
    }

    fn expand(&self, groups: &[Vec<i64>], sizes: &[Value<'a>]) -> Vec<Dimension<'a>> {
        // A source of rank 0 has no groups.
        let stride = self.builder.int(Scalar::Index, 1);
        let mut dimensions: Vec<_> = sizes.iter().map(|&size| Dimension { size, stride }).collect();
        for (from, group) in groups.iter().enumerate() {
            let mut stride = self.source.stride(from);
            for &to in group.iter().rev() {
                dimensions[to as usize].stride = stride;
                stride = self.builder.apply(Kind::MulI, &[stride, sizes[to as usize]]);
            }
        }
        dimensions
    }

    /// The group is contiguous but for its dimensions of size 1, whose strides mean nothing.
    fn collapse(&self, group: &[i64]) -> Dimension<'a> {
        let part = |&from: &i64| Dimension {
            size: self.source.size(from as usize),
            stride: self.source.stride(from as usize),
        };
        let join = |outer: Dimension<'a>, inner: Dimension<'a>| {
            let is_unit = self.builder.compare_with(Predicate::Eq, inner.size, 1);
            let stride = self.builder.select(is_unit, outer.stride, inner.stride);
            Dimension { size: self.exact(Kind::MulI, outer.size, inner.size), stride }
        };
        group.iter().map(part).reduce(join).expect("the verifier refuses an empty group")
    }
}
