//! Accesses with a cache policy. LLVM has no form for them but inline PTX.

use kopt_dialects::{Access, Builder, CachePolicy, Hints, Kind, Op, Scalar, Space, Type, Value, Values, ops};

use super::{
    calls,
    opaque::{assembly, reinterpret},
};

/// An instruction that moves `count` words.
pub(super) struct Hinted {
    opcode: String,
    word: Scalar,
    count: usize,
}

impl Hinted {
    /// The instruction for an access of `count` scalars, unless it has no policy that PTX can give it.
    pub fn of(op: Op<'_>, scalar: Scalar, count: usize) -> Option<Self> {
        let (view, hints, is_load) = (ops::LoadOrStore(op), Hints::of(op), op.kind() == Kind::SimtLoad);
        let bytes = scalar.bytes() * count as u64;
        let is_number = scalar.space().is_none() && matches!(scalar.bits(), 8 | 16 | 32 | 64);
        let is_aligned = view.align().unwrap_or(Access::natural_align(scalar)) >= bytes;
        let fits =
            is_number && is_aligned && !view.is_volatile() && view.address().scalar().space() == Some(Space::Global);
        let coherence = if hints.read_only { ".nc" } else { "" };
        let policy = match hints.cache.filter(|_| fits)? {
            CachePolicy::LastUse if is_load && !hints.read_only => ".lu".to_owned(),
            CachePolicy::Streaming | CachePolicy::LastUse => format!(".cs{coherence}"),
            CachePolicy::EvictFirst => format!("{coherence}.L1::evict_first"),
            CachePolicy::EvictLast => format!("{coherence}.L1::evict_last"),
            CachePolicy::NoAllocate => format!("{coherence}.L1::no_allocate"),
        };
        if policy.contains("L1::") {
            op.require_ptx(74);
        }
        let bits = 8 * bytes.min(4) as u32;
        let count = bytes.div_ceil(4) as usize;
        let vector = if count > 1 { format!(".v{count}") } else { String::new() };
        let opcode = format!("{}.global{policy}{vector}.b{bits}", if is_load { "ld" } else { "st" });
        Some(Self { opcode, word: Scalar::Int(bits), count })
    }

    /// The type of a word's register, and its constraint.
    fn register(&self) -> (Scalar, &'static str) {
        if self.word == Scalar::I32 { (Scalar::I32, "r") } else { (Scalar::Int(16), "h") }
    }

    fn registers(&self) -> String {
        let names: Vec<_> = (0..self.count).map(|number| format!("${number}")).collect();
        if self.count > 1 { format!("{{{}}}", names.join(", ")) } else { names.concat() }
    }

    pub fn load<'a>(&self, builder: Builder<'a>, address: Value<'a>, ty: Type<'a>) -> Value<'a> {
        let (register, constraint) = self.register();
        let code = format!("{} {}, [${}];", self.opcode, self.registers(), self.count);
        let constraints = format!("={constraint},").repeat(self.count) + "l,~{memory}";
        let result = calls::packed_type(builder, &vec![builder.type_(register); self.count]);
        let load = assembly(builder, code.as_bytes(), &constraints, &[address]).result_types(result.as_slice());
        let words = calls::unpack(builder, load.build().results());
        let whole = self.word.vector(self.count);
        let insert = |vector, (index, word)| {
            let operands = [vector, builder.resize(word, self.word, false), builder.int(Scalar::I32, index)];
            builder.named("llvm.insertelement", &operands).value(whole)
        };
        reinterpret(builder, (0..).zip(words).fold(builder.named("llvm.mlir.poison", &[]).value(whole), insert), ty)
    }

    pub fn store<'a>(&self, builder: Builder<'a>, address: Value<'a>, value: Value<'a>) {
        let (register, constraint) = self.register();
        let whole = reinterpret(builder, value, builder.type_(self.word.vector(self.count)));
        let word = |index| {
            let word = builder.named("llvm.extractelement", &[whole, builder.int(Scalar::I32, index as i64)]);
            builder.resize(word.value(self.word), register, false)
        };
        let operands: Values<'a> = (0..self.count).map(word).chain([address]).collect();
        let code = format!("{} [${}], {};", self.opcode, self.count, self.registers());
        let constraints = format!("{constraint},").repeat(self.count) + "l,~{memory}";
        assembly(builder, code.as_bytes(), &constraints, &operands).marked("has_side_effects", true).build();
    }
}
