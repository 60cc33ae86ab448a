//! PTX's fundamental types and state spaces.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    /// IEEE 754's binary16, 32 and 64.
    Float,
    /// `bf16`.
    Brain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub class: Class,
    /// The width of one element.
    pub bits: u32,
    /// Whether a register holds two elements, as in `f16x2`.
    pub pair: bool,
}

impl Type {
    pub const PREDICATE: Self = Self::new(Class::Predicate, 1);
    pub const U32: Self = Self::new(Class::Unsigned, 32);
    pub const U64: Self = Self::new(Class::Unsigned, 64);
    pub const F16: Self = Self::new(Class::Float, 16);
    pub const F32: Self = Self::new(Class::Float, 32);
    pub const F64: Self = Self::new(Class::Float, 64);

    pub const fn new(class: Class, bits: u32) -> Self {
        Self { class, bits, pair: false }
    }

    /// The type of this name, which has no dot.
    pub fn named(name: &str) -> Option<Self> {
        let (element, pair) = name.strip_suffix("x2").map_or((name, false), |element| (element, true));
        let (class, bits) = match element.split_at_checked(1)? {
            ("p", "red") => (Class::Predicate, "1"),
            ("b", "f16") => (Class::Brain, "16"),
            ("b", bits @ ("8" | "16" | "32" | "64" | "128")) => (Class::Bits, bits),
            ("u", bits @ ("8" | "16" | "32" | "64")) => (Class::Unsigned, bits),
            ("s", bits @ ("8" | "16" | "32" | "64")) => (Class::Signed, bits),
            ("f", bits @ ("16" | "32" | "64")) => (Class::Float, bits),
            _ => return None,
        };
        let ty = Self { class, bits: bits.parse().ok()?, pair };
        (!pair || ty.bits == 16 || ty.element() == Self::F32).then_some(ty)
    }

    pub fn element(self) -> Self {
        Self { pair: false, ..self }
    }

    pub fn bytes(self) -> usize {
        (self.bits.div_ceil(8) as usize) << usize::from(self.pair)
    }

    pub fn is_float(self) -> bool {
        matches!(self.class, Class::Float | Class::Brain)
    }

    pub fn is_signed(self) -> bool {
        self.class == Class::Signed
    }

    /// The bits that one element occupies.
    pub fn mask(self) -> u64 {
        u64::MAX >> 64u32.saturating_sub(self.bits)
    }

    /// The top bit of one element.
    pub fn top(self) -> u64 {
        self.mask() ^ self.mask() >> 1
    }

    /// Widens an element to 64 bits, by its sign if it has one. It has no branch, so that loops over it vectorise.
    pub fn extender(self) -> impl Fn(u64) -> u64 + Copy {
        let (mask, sign) = (self.mask(), if self.is_signed() { self.top() } else { 0 });
        move |bits| (bits & mask ^ sign).wrapping_sub(sign)
    }

    /// The integer that an element holds.
    pub fn value(self, bits: u64) -> i128 {
        let wide = self.extender()(bits);
        if self.is_signed() { (wide as i64).into() } else { wide.into() }
    }

    /// The nearest integer of this type, widened to 64 bits.
    pub fn saturate(self, value: i128) -> u64 {
        let least = if self.is_signed() { -i128::from(self.top()) } else { 0 };
        value.clamp(least, least + i128::from(self.mask())) as u64
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    Register,
    Global,
    Shared,
    Local,
    Const,
    Param,
}

impl Space {
    /// The space of this name, which has no dot. A cluster is one block, so its shared memory is the block's.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "reg" => Self::Register,
            "global" => Self::Global,
            "shared" | "shared::cta" | "shared::cluster" => Self::Shared,
            "local" => Self::Local,
            "const" => Self::Const,
            "param" | "param::entry" | "param::func" => Self::Param,
            _ => return None,
        })
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
