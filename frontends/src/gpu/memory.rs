//! The `memref` dialect: allocations, globals, views and accesses.

use kopt_dialects::{Attr, Builder, Kind, Op, Predicate, Result, Scalar, Space, Value, Values, ops};

use super::{
    loops,
    memrefs::{Shape, View},
    translation::{Importer, one},
    views,
};
use crate::objects;

/// No GPU gives a thread more private memory, or a block more shared memory.
const MAX_BYTES: u64 = 512 << 10;

/// A global's initial value is written out byte by byte.
const MAX_INITIAL_BYTES: u64 = 1 << 30;

impl<'a> Importer<'a> {
    /// The results of an operation that makes or uses a `memref`.
    pub(super) fn memory(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Values<'a>> {
        let (operands, results) = (op.operands(), op.results());
        if let [result] = results[..]
            && let Some(shape) = Shape::of(result.type_())
            && op.name() != "memref.extract_strided_metadata"
        {
            return self.define(builder, op, &shape);
        }
        let (before, view, after) = self.split_at_memref(op).ok_or_else(|| op.unsupported())?;
        let (element, address) = (view.shape.element, || view.address(builder, &after));
        let align = op.number("alignment").unwrap_or(element.align);
        Ok(match op.name() {
            "memref.load" => one(element.load(builder, address(), align)),
            "memref.store" => {
                element.store(builder, address(), before[0], align);
                Values::new()
            }
            "memref.atomic_rmw" | "memref.generic_atomic_rmw" => one(self.atomic(builder, op, address())?),
            "memref.prefetch" => builder.op(Kind::Prefetch, &[address()]).build().results(),
            "memref.copy" => copy(builder, &view, &self.view(operands[1]).ok_or_else(|| op.unsupported())?, &[])?,
            "memref.rank" => one(builder.int(Scalar::Index, view.shape.rank() as i64)),
            "memref.dim" => one(match after[0].constant().filter(|&asked| asked < view.shape.rank() as u64) {
                Some(asked) => view.size(asked as usize),
                None => (0..view.shape.rank()).fold(builder.zero(Scalar::Index), |otherwise, dimension| {
                    let is_asked = builder.compare_with(Predicate::Eq, after[0], dimension as i64);
                    builder.select(is_asked, view.size(dimension), otherwise)
                }),
            }),
            // The first result is the buffer: the pointer, with offset 0.
            "memref.extract_strided_metadata" => {
                [&[view.parts[0], builder.zero(Scalar::Index)], &view.parts[1..]].concat().into()
            }
            "memref.extract_aligned_pointer_as_index" => {
                let pointer = objects::cast(builder, view.parts[0], view.shape.space);
                one(builder.resize(builder.convert(Kind::PtrToInt, pointer, Scalar::I64), Scalar::Index, false))
            }
            "memref.distinct_objects" => self.mapping.all(&operands),
            "memref.dealloc" => Values::new(),
            _ => return Err(op.unsupported()),
        })
    }

    pub(super) fn view(&self, memref: Value<'a>) -> Option<View<'a>> {
        Some(View { shape: Shape::of(memref.type_())?, parts: self.mapping.parts(memref) })
    }

    /// The translated operands before the first `memref`, that one, and those after it.
    pub(super) fn split_at_memref(&self, op: Op<'a>) -> Option<(Values<'a>, View<'a>, Values<'a>)> {
        let operands = op.operands();
        let (position, view) = operands.iter().enumerate().find_map(|(at, &value)| Some((at, self.view(value)?)))?;
        Some((self.mapping.all(&operands[..position]), view, self.mapping.all(&operands[position + 1..])))
    }

    fn define(&mut self, builder: Builder<'a>, op: Op<'a>, shape: &Shape<'a>) -> Result<Values<'a>> {
        let operands = self.mapping.all(&op.operands());
        let zero = |_| builder.zero(Scalar::Index);
        match op.name() {
            "memref.alloca" | "memref.alloc" => {
                let pointer = self.allocate(builder, op, shape)?;
                let mut sizes = operands.into_iter();
                return Ok(shape.dense_parts(builder, pointer, |_| sizes.next().expect("each size has an operand")));
            }
            "memref.get_global" => return Ok(shape.parts(builder, self.global(builder, op, shape)?, zero)),
            // Upstream gives it the size 0 too.
            "gpu.dynamic_shared_memory" => {
                return Ok(shape.parts(builder, dynamic_shared(builder, self.buffer_align), zero));
            }
            _ => {}
        }
        let (_, source, rest) = self.split_at_memref(op).ok_or_else(|| op.unsupported())?;
        let pointer = source.parts[0];
        Ok(match op.name() {
            "memref.cast" | "memref.memory_space_cast" | "memref.distinct_objects" => {
                shape.parts(builder, pointer, |position| source.parts[1 + position])
            }
            "memref.assume_alignment" => {
                // The promise is about the first element, which is past the pointer by the offset.
                let first = source.address(builder, &[]);
                let align = op.number("alignment").unwrap_or(1).min(1 << 30);
                let mut aligned = builder.op(Kind::Assume, &[first]).number("multiple_of", align).value(pointer.ty());
                if first != pointer {
                    let back = builder.apply(Kind::SubI, &[zero(0), source.parts[1]]);
                    aligned = builder.indexed(aligned, back, shape.element.size());
                }
                shape.parts(builder, aligned, |position| source.parts[1 + position])
            }
            "memref.reinterpret_cast" => {
                let numbers = views::mixed(builder, op, &["static_offsets", "static_sizes", "static_strides"], &rest);
                [pointer].into_iter().chain(numbers).collect()
            }
            _ if views::is_view(op) => views::translate(builder, op, &source, &rest, shape),
            "memref.transpose" => {
                let order = op.attr("permutation").map(Attr::map_dimensions).unwrap_or_default();
                let order = || order.iter().flatten().copied();
                let numbers = order().map(|from| source.size(from)).chain(order().map(|from| source.stride(from)));
                source.parts[..2].iter().copied().chain(numbers).collect()
            }
            "memref.view" => {
                let mut sizes = rest[1..].iter().copied();
                let start = builder.indexed(pointer, rest[0], 1);
                shape.dense_parts(builder, start, |_| sizes.next().expect("each size has an operand"))
            }
            "memref.reshape" => {
                let sizes = self.view(op.operand(1)).ok_or_else(|| op.unsupported())?;
                shape.dense_parts(builder, pointer, |dimension| {
                    let address = sizes.address(builder, &[builder.int(Scalar::Index, dimension as i64)]);
                    builder.resize(sizes.load(builder, address), Scalar::Index, true)
                })
            }
            "vector.type_cast" => shape.dense_parts(builder, source.address(builder, &[]), zero),
            _ => return Err(op.unsupported()),
        })
    }

    fn allocate(&mut self, builder: Builder<'a>, op: Op<'a>, shape: &Shape<'a>) -> Result<Value<'a>> {
        let dense_size = || {
            let mut dynamic = self.mapping.all(&op.operands()).into_iter();
            let mut sizes = shape.memref.sizes.iter().map(|size| size.or_else(|| dynamic.next()?.signed_constant()));
            let size = sizes.try_fold(shape.element.size(), |bytes, size| bytes.checked_mul(size?.try_into().ok()?));
            size.filter(|_| op.result().type_().has_identity_layout())
        };
        let size = shape.extent().or_else(dense_size);
        let size = size.ok_or_else(|| op.error("memory that a kernel allocates needs a constant size"))?;
        if size > MAX_BYTES {
            return Err(op.error(format!("a kernel cannot allocate {size} bytes; pass the buffer as an argument")));
        }
        let align = op.number("alignment").unwrap_or(1).max(shape.element.align);
        let is_loop = |op: Op<'_>| matches!(op.name(), "scf.for" | "scf.while" | "scf.parallel");
        match shape.space {
            _ if op.ancestors().any(is_loop) && is_carried(op.result()) => {
                Err(op.error("this buffer outlives the iteration that allocates it; allocate it before the loop"))
            }
            Space::Shared => Ok(self.shared(builder, size, align.max(self.buffer_align))),
            Space::Generic | Space::Private => Ok(objects::private(builder, size, align)),
            Space::Global | Space::Constant => Err(op.error("a kernel can allocate only private or workgroup memory")),
        }
    }

    /// A new object in the current kernel's shared memory.
    pub(super) fn shared(&mut self, builder: Builder<'a>, size: u64, align: u64) -> Value<'a> {
        let mut names = (0..).map(|number| format!("{}.shared{number}", self.kernel.symbol()));
        let name = names.find(|name| !self.symbols.contains_key(name.as_str()) && self.defined.insert(name.clone()));
        let name = name.expect("some name is free");
        let first = self.kernel.block().and_then(|module| module.first()).unwrap_or(self.kernel);
        objects::object(Builder::before(first).at(builder.location()), &name, Space::Shared, size, align, None).build();
        objects::address_of(builder, &name, Space::Shared)
    }

    fn global(&mut self, builder: Builder<'a>, op: Op<'a>, shape: &Shape<'a>) -> Result<Value<'a>> {
        let name = op.attr("name").and_then(Attr::text).unwrap_or_default();
        let global = *self.symbols.get(name).ok_or_else(|| op.unsupported())?;
        // CUDA's `extern __shared__` array.
        if shape.space == Space::Shared && shape.memref.sizes.contains(&Some(0)) {
            return Ok(dynamic_shared(builder, self.buffer_align));
        }
        Ok(objects::address_of(builder, name, self.define_global(global, shape)?))
    }

    /// Defines those of `ops` that are globals which only the host uses.
    pub(super) fn define_public(&mut self, ops: &[Op<'a>]) -> Result<()> {
        for &global in ops.iter().filter(|op| op.name() == "memref.global" && is_public(**op)) {
            let shape = global.attr("type").and_then(Attr::as_type).and_then(Shape::of);
            let shape = shape.ok_or_else(|| global.error("this global has an unsupported type"))?;
            if shape.space != Space::Shared && global.attr("initial_value").is_some() {
                self.define_global(global, &shape)?;
            }
        }
        Ok(())
    }

    /// Makes the `spmd.global` of a `memref.global` once, and returns the space that it lies in.
    fn define_global(&mut self, global: Op<'a>, shape: &Shape<'a>) -> Result<Space> {
        let (builder, name) = (Builder::before(global), global.symbol());
        let space = match shape.space {
            Space::Generic | Space::Global if global.attr("constant").is_some() => Space::Constant,
            Space::Generic => Space::Global,
            space => space,
        };
        if !self.defined.insert(name.to_owned()) {
            return Ok(space);
        }
        let initial = global.attr("initial_value");
        let size = shape.extent().filter(|&size| size > 0 && (initial.is_some() || space == Space::Shared));
        let size = size.ok_or_else(|| global.error(format!("'{name}' is declared but not defined")))?;
        let contents = match initial.filter(|&value| value != builder.unit_attr()) {
            Some(value) => {
                let width = Some(shape.element.size()).filter(|_| shape.element.row.length.is_none());
                let bytes = width.and_then(|width| bytes_of(value, size / width, width));
                Some(bytes.ok_or_else(|| global.error("unsupported initial value"))?)
            }
            None => None,
        };
        let align = global.number("alignment").unwrap_or(1).max(shape.element.align).max(self.buffer_align);
        (objects::object(builder, name, space, size, align, contents.as_deref()))
            .marked("external", space == Space::Constant && is_public(global))
            .marked("bank", shape.space == Space::Constant)
            .build();
        Ok(space)
    }
}

fn is_public(global: Op<'_>) -> bool {
    global.attr("sym_visibility").and_then(Attr::text).is_none_or(|visibility| visibility == "public")
}

fn dynamic_shared(builder: Builder<'_>, align: u64) -> Value<'_> {
    // It has 16 unasked.
    let align = (align > 16).then(|| (ops::DynamicShared::ALIGN, builder.number_attr(align)));
    builder.op(Kind::DynamicShared, &[]).attrs(align).value(Scalar::Ptr(Space::Shared))
}

/// Whether a buffer, or a view of it, may be passed on to a loop's next iteration.
fn is_carried(memref: Value<'_>) -> bool {
    memref.uses().into_iter().any(|(user, _)| match user.parent().filter(|_| user.next().is_none()) {
        Some(parent) if matches!(parent.kind(), Kind::For | Kind::While) => true,
        parent => {
            parent.unwrap_or(user).results().into_iter().filter(|it| it.type_().memref().is_some()).any(is_carried)
        }
    })
}

/// Copies the elements whose indices start with `outer`.
fn copy<'a>(builder: Builder<'a>, from: &View<'a>, to: &View<'a>, outer: &[Value<'a>]) -> Result<Values<'a>> {
    if outer.len() == from.shape.rank() {
        to.store(builder, to.address(builder, outer), from.load(builder, from.address(builder, outer)));
        return Ok(Values::new());
    }
    loops::repeat(builder, from.size(outer.len()), |inside, index| copy(inside, from, to, &[outer, &[index]].concat()))
}

/// A number, or a dense constant of `count` numbers, as it lies in memory. Each takes `width` bytes.
pub(super) fn bytes_of(value: Attr<'_>, count: u64, width: u64) -> Option<Vec<u8>> {
    if count.checked_mul(width)? > MAX_INITIAL_BYTES {
        return None;
    }
    let mut bytes = Vec::new();
    for index in 0..count as usize {
        let bits = value.element(index).unwrap_or(value).bits()?;
        bytes.extend_from_slice(bits.to_le_bytes().get(..width as usize)?);
    }
    Some(bytes)
}
