//! What can be known about a function without changing it.

pub(crate) mod address;
pub(crate) mod affine;
pub(crate) mod bounds;
pub(crate) mod conditions;
pub(crate) mod cost;
pub(crate) mod dependence;
pub(crate) mod facts;
pub(crate) mod fold;
pub(crate) mod known;
pub(crate) mod operator;
mod path;
pub(crate) mod print;
pub(crate) mod strides;
mod uniformity;
pub(crate) mod wide;
pub(crate) mod writes;

pub use path::PathFacts;
pub use uniformity::{Spread, Uniformity};
