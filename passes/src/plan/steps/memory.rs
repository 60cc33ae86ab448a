//! The passes on memory, for an entry. Its assumptions stand in for the run-time tests that they would otherwise make.

use super::Transformation;
use crate::{
    loops::{
        scalar_promotion::{OnAlias, promote},
        widen::{Alignment, widen_loops},
    },
    memory::forwarding,
};

pub(super) static PROMOTE: Transformation =
    Transformation::new("plan-accumulate", "Keep in a register what an entry's loop updates in memory", |draft, cx| {
        Ok(promote(draft.function, cx, OnAlias::GiveUp)?)
    });

pub(super) static WIDEN: Transformation =
    Transformation::new("plan-widen-loops", "Unroll an entry's loops whose accesses can merge", |draft, cx| {
        Ok(widen_loops(draft.function, cx, Alignment::AsStated)?)
    });

pub(super) static FORWARD: Transformation =
    Transformation::new("plan-reuse", "Share loads and address bases between a thread's instances", |draft, cx| {
        Ok(forwarding::run(draft.function, cx)?)
    });
