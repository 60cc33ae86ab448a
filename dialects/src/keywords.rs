//! The enumerations and flags that operations carry. The enumerations are generated from `tablegen/`.

use crate::{Attr, ir::FromAttr};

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

macro_rules! keyword {
    (#[$doc:meta] $name:ident in $attribute:literal: $bits:literal { $($case:ident $word:literal,)* }) => {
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

        impl<'a> FromAttr<'a> for $name {
            fn from_attr(attr: Option<Attr<'a>>) -> Option<Self> {
                Self::ALL.get(attr?.bits()? as usize).copied()
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/keywords.rs"));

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

/// The number of one of `arith.cmpf`'s predicates, such as `olt`.
pub fn float_predicate(word: &str) -> Option<u32> {
    let predicates = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true";
    predicates.split(' ').zip(0..).find_map(|(known, number)| (known == word).then_some(number))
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
