//! The enumerations and flags that operations carry. The numbers are those of `tablegen/Enums.td` and `arith`.

/// An enumeration that an operation holds as an integer attribute.
pub trait Keyword: Copy + 'static {
    /// The attribute's name.
    const ATTRIBUTE: &'static str;
    /// The attribute's width in bits.
    const BITS: u32;
    /// Every case, by number.
    const ALL: &'static [Self];

    /// This case's number.
    fn number(self) -> u32;
    /// This case as it is written.
    fn word(self) -> &'static str;

    /// The case that is written so.
    fn from_word(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|case| case.word() == word)
    }
}

macro_rules! keywords {
    ($(#[$doc:meta] $name:ident in $attribute:literal: $bits:literal { $($case:ident $word:literal),* $(,)? })*) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $(#[doc = concat!("`", $word, "`")] $case),* }

        impl Keyword for $name {
            const ATTRIBUTE: &'static str = $attribute;
            const BITS: u32 = $bits;
            const ALL: &'static [Self] = &[$(Self::$case),*];

            fn number(self) -> u32 {
                self as u32
            }

            fn word(self) -> &'static str {
                match self { $(Self::$case => $word),* }
            }
        }
    )*};
}

keywords! {
    /// A dimension of a block or grid.
    Axis in "axis": 32 { X "x", Y "y", Z "z" }
    /// Where a pointer points.
    Space in "space": 32 { Generic "generic", Global "global", Shared "shared", Constant "constant", Private "private" }
    /// The instances that a barrier or fence concerns.
    Scope in "scope": 32 { Gang "gang", Block "block", Grid "grid", System "system" }
    /// How an atomic or a reduction combines two values.
    Combiner in "combiner": 32 {
        Add "add", And "and", Or "or", Xor "xor", Min "min", Max "max", UMin "umin", UMax "umax", Sub "sub", Swap "swap",
        Mul "mul", Minimum "minimum", Maximum "maximum",
    }
    /// How an operation reads its integers.
    Sign in "sign": 32 { Signed "signed", Unsigned "unsigned" }
    /// How a shuffle picks its source lane.
    ShuffleMode in "mode": 32 { Index "idx", Xor "xor", Up "up", Down "down" }
    /// An approximate hardware instruction.
    Approximation in "function": 32 {
        Sin "sin", Cos "cos", Exp2 "exp2", Log2 "log2", Tanh "tanh", Sqrt "sqrt", Rsqrt "rsqrt", Div "div",
    }
    /// An integer comparison.
    Predicate in "predicate": 64 {
        Eq "eq", Ne "ne", Slt "slt", Sle "sle", Sgt "sgt", Sge "sge", Ult "ult", Ule "ule", Ugt "ugt", Uge "uge",
    }
}

impl Predicate {
    /// The comparison that is true where this one is false.
    pub fn negated(self) -> Self {
        use Predicate::*;
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }

    /// The same comparison with its operands exchanged.
    pub fn swapped(self) -> Self {
        use Predicate::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }

    /// Whether it orders its operands as unsigned numbers.
    pub fn is_unsigned(self) -> bool {
        self >= Self::Ult
    }
}

bitflags::bitflags! {
    /// An operation's fast-math or overflow flags.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Flags: u32 {
        /// Sums and products may be regrouped.
        const REASSOC = 1;
        /// A NaN operand or result is poison.
        const NNAN = 1 << 1;
        /// An infinite operand or result is poison.
        const NINF = 1 << 2;
        /// The sign of a zero does not matter.
        const NSZ = 1 << 3;
        /// Division may multiply by a reciprocal.
        const ARCP = 1 << 4;
        /// A product need not be rounded before it is added.
        const CONTRACT = 1 << 5;
        /// Functions may be approximated.
        const AFN = 1 << 6;
        /// Signed overflow is poison.
        const NSW = 1 << 7;
        /// Unsigned overflow is poison.
        const NUW = 1 << 8;
    }
}
