//! The operations that kopt's passes know, so that they match on an enum and not on names.
//!
//! The cases and their traits are generated from `tablegen/`.

use std::{cell::Cell, sync::LazyLock};

use rustc_hash::FxHashMap;

macro_rules! kinds {
    (
        cases { $($case:ident $name:literal,)* }
        traits { $(#[$doc:meta] $method:ident [$($member:ident)*])* }
        twins { $($spmd:ident $simt:ident)* }
    ) => {
        /// Which operation an [`Op`](crate::Op) is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind {
            $(#[doc = concat!("`", $name, "`")] $case,)*
            /// An operation that is not part of `spmd` or `simt`.
            Other,
        }

        impl Kind {
            const ALL: &[Self] = &[$(Self::$case,)*];

            /// The full name, such as `arith.addf`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$case => $name,)*
                    Self::Other => "unknown.operation",
                }
            }

            /// The operation of `simt` that it is, or that shares its definition.
            pub fn in_simt(self) -> Option<Self> {
                match self {
                    $(Self::$spmd | Self::$simt => Some(Self::$simt),)*
                    _ => None,
                }
            }

            $(#[$doc] pub fn $method(self) -> bool {
                matches!(self, $(Self::$member)|*)
            })*
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/kinds.rs"));

impl Kind {
    /// The kind with this full name.
    pub fn from_name(name: &str) -> Self {
        static BY_NAME: LazyLock<FxHashMap<&str, Kind>> =
            LazyLock::new(|| Kind::ALL.iter().map(|&kind| (kind.name(), kind)).collect());
        BY_NAME.get(name).copied().unwrap_or(Self::Other)
    }

    /// The kind of the operations of one C++ class, whose type id is the same in every context, and is 0 if it is
    /// not registered.
    #[inline]
    pub(crate) fn of_class<'n>(class: usize, name: impl FnOnce() -> &'n str) -> Self {
        const SLOTS: usize = 1024;
        thread_local!(static SEEN: [Cell<(usize, Kind)>; SLOTS] = const { [const { Cell::new((0, Kind::Other)) }; SLOTS] });
        if class == 0 {
            return Self::Other;
        }
        SEEN.with(|seen| {
            let slot = &seen[class / 8 % SLOTS];
            if slot.get().0 != class {
                slot.set((class, Self::from_name(name())));
            }
            slot.get().1
        })
    }

    /// The dialect's name.
    pub fn dialect(self) -> &'static str {
        let name = self.name();
        &name[..name.bytes().position(|byte| byte == b'.').unwrap_or(0)]
    }

    /// The warp instruction of `simt` that it is or becomes, if it takes a member mask.
    pub fn warp_instruction(self) -> Option<Self> {
        self.in_simt().filter(|_| self.takes_member_mask())
    }

    /// Whether its result or effect depends on how instances are grouped into gangs.
    pub fn sees_gangs(self) -> bool {
        self.is_convergent() || self.reads_gang_layout()
    }
}
