//! The operations that kopt's passes know, so that they match on an enum and not on names.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

macro_rules! kinds {
    ($($dialect:literal { $($case:ident $name:literal),* $(,)? })*) => {
        /// Which operation an [`Op`](crate::Op) is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind {
            $($(#[doc = concat!("`", $dialect, ".", $name, "`")] $case,)*)*
            /// An operation that is not part of `spmd` or `simt`.
            Other,
        }

        impl Kind {
            /// The kind with this full name.
            pub fn from_name(name: &str) -> Self {
                Self::from_bytes(name.as_bytes())
            }

            pub(crate) fn from_bytes(name: &[u8]) -> Self {
                const ALL: &[Kind] = &[$($(Kind::$case,)*)*];
                static BY_NAME: LazyLock<FxHashMap<&[u8], Kind>> =
                    LazyLock::new(|| ALL.iter().map(|&kind| (kind.name().as_bytes(), kind)).collect());
                BY_NAME.get(name).copied().unwrap_or(Self::Other)
            }

            /// The full name, such as `arith.addf`.
            pub fn name(self) -> &'static str {
                match self {
                    $($(Self::$case => concat!($dialect, ".", $name),)*)*
                    Self::Other => "unknown.operation",
                }
            }
        }
    };
}

kinds! {
    "func" { Func "func", Call "call", Return "return" }
    "scf" { If "if", For "for", While "while", IndexSwitch "index_switch", Yield "yield", Condition "condition" }
    "ub" { Poison "poison" }
    "arith" {
        Constant "constant", Select "select", CmpI "cmpi", CmpF "cmpf",
        AddI "addi", SubI "subi", MulI "muli", DivSI "divsi", DivUI "divui", RemSI "remsi", RemUI "remui",
        CeilDivSI "ceildivsi", CeilDivUI "ceildivui", FloorDivSI "floordivsi",
        AddUIExtended "addui_extended", MulSIExtended "mulsi_extended", MulUIExtended "mului_extended",
        AndI "andi", OrI "ori", XOrI "xori", ShLI "shli", ShRSI "shrsi", ShRUI "shrui",
        MinSI "minsi", MaxSI "maxsi", MinUI "minui", MaxUI "maxui",
        AddF "addf", SubF "subf", MulF "mulf", DivF "divf", RemF "remf", NegF "negf",
        MinNumF "minnumf", MaxNumF "maxnumf", MinimumF "minimumf", MaximumF "maximumf",
        ExtSI "extsi", ExtUI "extui", TruncI "trunci", ExtF "extf", TruncF "truncf", Bitcast "bitcast",
        SIToFP "sitofp", UIToFP "uitofp", FPToSI "fptosi", FPToUI "fptoui",
        IndexCast "index_cast", IndexCastUI "index_castui",
    }
    "math" {
        Fma "fma", AbsF "absf", AbsI "absi", CopySign "copysign", Sqrt "sqrt", Rsqrt "rsqrt", ClampF "clampf",
        Floor "floor", Ceil "ceil", Round "round", RoundEven "roundeven", Trunc "trunc",
        CountLeadingZeros "ctlz", CountTrailingZeros "cttz", CountOnes "ctpop",
        IsFinite "isfinite", IsInf "isinf", IsNan "isnan", IsNormal "isnormal",
        Sin "sin", Cos "cos", SinCos "sincos", Tan "tan", Asin "asin", Acos "acos", Atan "atan", Atan2 "atan2",
        Sinh "sinh", Cosh "cosh", Tanh "tanh", Asinh "asinh", Acosh "acosh", Atanh "atanh",
        Exp "exp", Exp2 "exp2", ExpM1 "expm1", Log "log", Log2 "log2", Log10 "log10", Log1p "log1p",
        PowF "powf", PowI "fpowi", Cbrt "cbrt", Erf "erf", Erfc "erfc",
    }
    "vector" {
        Extract "extract", Insert "insert", FromElements "from_elements", ToElements "to_elements",
        Broadcast "broadcast", VectorShuffle "shuffle", VectorBitcast "bitcast", ShapeCast "shape_cast",
        VectorFma "fma", VectorReduction "reduction", Step "step",
        ExtractSlice "extract_strided_slice", InsertSlice "insert_strided_slice",
        Interleave "interleave", Deinterleave "deinterleave",
    }
    "spmd" {
        ThreadId "thread_id", BlockId "block_id", BlockDim "block_dim", GridDim "grid_dim", LaneId "lane_id",
        GlobalId "global_id", GlobalSize "global_size", GangSize "gang_size",
        PtrAdd "ptradd", Cast "cast", PtrToInt "ptr_to_int", IntToPtr "int_to_ptr",
        Alloca "alloca", Global "global", AddressOf "address_of",
        Load "load", Store "store", VLoad "vload", VStore "vstore", Atomic "atomic", AtomicCas "atomic_cas",
        Barrier "barrier", Fence "fence", Abort "abort", Freeze "freeze", Assume "assume", Mad "mad",
        Print "print", Assert "assert", Clock "clock", Prefetch "prefetch", DynamicShared "dynamic_shared",
        GangId "gang_id", GangCount "gang_count", ActiveMask "active_mask", LanesBelow "lanes_below",
        Ballot "ballot", Any "any", All "all", NoLane "none", CountBelow "count_below",
        Shuffle "shuffle", Shuffle2 "shuffle2", Rotate "rotate", Shift "shift",
        LaneBroadcast "broadcast", LaneExtract "extract", LaneInsert "insert",
        Reduce "reduce", InclusiveScan "inclusive_scan", ExclusiveScan "exclusive_scan",
        AllEqual "all_equal", Match "match",
        MaskedLoad "masked_load", MaskedStore "masked_store", Gather "gather", Scatter "scatter",
        PackedLoad "packed_load", PackedStore "packed_store", AosToSoa "aos_to_soa", SoaToAos "soa_to_aos",
        AvgUp "avg_up", AvgDown "avg_down", AddSat "add_sat", SubSat "sub_sat", Rcp "rcp",
        Foreach "foreach", ForeachYield "yield",
        Launch "launch", Sync "sync", TaskIndex "task_index", TaskCount "task_count",
        ToInt "to_int", ConvergedMask "converged_mask",
        WarpSync "warp_sync", WarpShuffle "warp_shuffle", WarpBallot "warp_ballot", WarpAny "warp_any",
        WarpAll "warp_all", WarpSame "warp_same", WarpRedux "warp_redux", WarpMatch "warp_match",
        WarpMatchAll "warp_match_all",
    }
    "simt" {
        SimtThreadId "thread_id", SimtBlockId "block_id", SimtBlockDim "block_dim", SimtGridDim "grid_dim",
        SimtLaneId "lane_id",
        SimtPtrAdd "ptradd", SimtCast "cast", SimtPtrToInt "ptr_to_int", SimtIntToPtr "int_to_ptr",
        SimtAlloca "alloca", SimtGlobal "global", SimtAddressOf "address_of",
        SimtLoad "load", SimtStore "store", SimtAtomic "atomic", SimtAtomicCas "atomic_cas",
        SimtBarrier "barrier", SimtFence "fence", SimtAbort "abort", SimtFreeze "freeze", Approx "approx",
        SimtWarpSync "warp_sync", SimtShuffle "shuffle", SimtBallot "ballot", SimtAny "any", SimtAll "all",
        SimtSame "same", SimtRedux "redux", SimtMatch "match", SimtMatchAll "match_all", LowerLanes "lower_lanes",
        SimtConvergedMask "converged_mask", SimtExit "exit", SimtToInt "to_int",
        SimtPrint "print", SimtClock "clock", SimtPrefetch "prefetch", SimtDynamicShared "dynamic_shared",
    }
}

impl Kind {
    /// The dialect's name.
    pub fn dialect(self) -> &'static str {
        self.name().split_once('.').map_or("", |(dialect, _)| dialect)
    }

    /// The warp instruction of `simt` that it is or becomes, if it takes a member mask.
    pub fn warp_instruction(self) -> Option<Self> {
        use Kind::*;
        Some(match self {
            WarpSync | SimtWarpSync => SimtWarpSync,
            WarpShuffle | SimtShuffle => SimtShuffle,
            WarpBallot | SimtBallot => SimtBallot,
            WarpAny | SimtAny => SimtAny,
            WarpAll | SimtAll => SimtAll,
            WarpSame | SimtSame => SimtSame,
            WarpRedux | SimtRedux => SimtRedux,
            WarpMatch | SimtMatch => SimtMatch,
            WarpMatchAll | SimtMatchAll => SimtMatchAll,
            _ => return None,
        })
    }

    /// Whether its result or effect depends on which other instances reach it.
    pub fn is_convergent(self) -> bool {
        self.joins_active_lanes() || self.warp_instruction().is_some() || self == Self::ConvergedMask
    }

    /// Whether it works on the lanes that structured control flow brought to it.
    pub fn joins_active_lanes(self) -> bool {
        use Kind::*;
        matches!(self, Barrier | ActiveMask | LanesBelow | Ballot | Any | All | NoLane | CountBelow)
            || matches!(self, Shuffle | Shuffle2 | Rotate | Shift | LaneBroadcast | LaneExtract)
            || matches!(self, Reduce | InclusiveScan | ExclusiveScan | AllEqual | Match)
            || matches!(self, PackedLoad | PackedStore | AosToSoa | SoaToAos | Foreach | Launch | Sync)
    }

    /// Whether its result or effect depends on how instances are grouped into gangs.
    pub fn sees_gangs(self) -> bool {
        use Kind::*;
        self.is_convergent() || matches!(self, LaneId | GangId | GangCount | LaneInsert | TaskIndex | TaskCount)
    }

    /// Whether its first two operands can be exchanged.
    pub fn is_commutative(self) -> bool {
        use Kind::*;
        matches!(self, AddI | MulI | AndI | OrI | XOrI | MinSI | MaxSI | MinUI | MaxUI | AddF | MulF | Fma | Mad)
    }
}
