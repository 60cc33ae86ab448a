//! `memcpy`, `memmove` and `memset` as loads and stores.

use kopt_dialects::{Access, Attr, Builder, Kind, Op, Predicate, Scalar, Value};

/// Longer copies become loops.
const MAX_PIECES: u64 = 64;

/// The usual size of a field, so that the pieces of a struct line up with its other accesses.
const PIECE_BYTES: u64 = 4;

pub(super) enum Contents<'a> {
    Repeated(Value<'a>),
    CopyOf { source: Value<'a>, align: u64, may_overlap: bool },
}

pub(super) struct Fill<'a> {
    pub target: Value<'a>,
    pub align: u64,
    pub length: Value<'a>,
    pub contents: Contents<'a>,
    pub volatile: bool,
}

impl<'a> Fill<'a> {
    pub(super) fn of(builder: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Self {
        let attributes = op.attr("arg_attrs").map(|all| all.members()).unwrap_or_default();
        let align = |index: usize| {
            let entries = attributes.get(index).map(|dictionary| dictionary.entries()).unwrap_or_default();
            Attr::among(&entries, "llvm.align").and_then(Attr::bits).unwrap_or(1)
        };
        let contents = match op.name() {
            "llvm.intr.memset" | "llvm.intr.memset.inline" => Contents::Repeated(operands[1]),
            name => Contents::CopyOf { source: operands[1], align: align(1), may_overlap: name == "llvm.intr.memmove" },
        };
        let volatile = op.number("isVolatile") == Some(1);
        let length = op.number("len").map_or_else(|| operands[2], |length| builder.bits(Scalar::I64, length));
        Self { target: operands[0], align: align(0), length, contents, volatile }
    }

    pub(super) fn build(&self, builder: Builder<'a>) {
        let source_align = if let Contents::CopyOf { align, .. } = self.contents { align } else { PIECE_BYTES };
        let length = self.length.constant();
        let size = Access::align_at(self.align | source_align | PIECE_BYTES, length.unwrap_or(1));
        let piece = Scalar::Int(8 * size as u32);
        match length.map(|length| length / size).filter(|&count| count <= MAX_PIECES) {
            Some(count) => {
                // Reading everything first is right even if the two overlap.
                let offsets =
                    || (0..count).map(|index| (index * size, builder.int(Scalar::I64, (index * size) as i64)));
                let values: Vec<_> =
                    offsets().map(|(known, offset)| self.read(builder, piece, offset, known)).collect();
                offsets().zip(values).for_each(|((known, offset), value)| self.write(builder, value, offset, known));
            }
            None => self.build_loop(builder, piece),
        }
    }

    fn build_loop(&self, builder: Builder<'a>, piece: Scalar) {
        let size = piece.bytes();
        let length = builder.resize(self.length, Scalar::I64, false);
        let bounds = [builder.int(Scalar::I64, 0), length, builder.int(Scalar::I64, size as i64)];
        let body = builder.op(Kind::For, &bounds).regions(1).build().add_block(0);
        let inside = builder.within(body);
        let mut offset = body.add_argument(length.type_(), builder.location());
        if let Contents::CopyOf { source, may_overlap: true, .. } = self.contents {
            let address = |pointer| {
                let generic = crate::objects::cast(inside, pointer, kopt_dialects::Space::Generic);
                inside.convert(Kind::PtrToInt, generic, Scalar::I64)
            };
            let goes_up = inside.compare(Predicate::Ult, address(self.target), address(source));
            let last = inside.with_constant(Kind::SubI, length, size as i64);
            offset = inside.select(goes_up, offset, inside.apply(Kind::SubI, &[last, offset]));
        }
        self.write(inside, self.read(inside, piece, offset, size), offset, size);
        inside.op(Kind::Yield, &[]).build();
    }

    /// `offset` is as aligned as `known`.
    fn read(&self, builder: Builder<'a>, piece: Scalar, offset: Value<'a>, known: u64) -> Value<'a> {
        match self.contents {
            Contents::Repeated(byte) => {
                builder.with_constant(Kind::MulI, builder.resize(byte, piece, false), 0x0101_0101)
            }
            Contents::CopyOf { source, align, .. } => {
                let address = builder.apply(Kind::PtrAdd, &[source, offset]);
                builder.load(address, piece.into(), Access::align_at(align, known), self.volatile)
            }
        }
    }

    fn write(&self, builder: Builder<'a>, value: Value<'a>, offset: Value<'a>, known: u64) {
        let address = builder.apply(Kind::PtrAdd, &[self.target, offset]);
        builder.store(address, value, Access::align_at(self.align, known), self.volatile);
    }
}
