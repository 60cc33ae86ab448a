//! Analyses: ranges, uniformity, strides, induction variables, aliasing and memory dependence.
//!
//! Those with a lattice run on the solver of [`dataflow`]. Those that passes share implement
//! [`Analysis`](kopt_dialects::Analysis), and come from the cache: `cx.analysis::<Ranges>(function)`.

pub(crate) mod address;
pub(crate) mod affine;
pub(crate) mod axes;
pub(crate) mod bounds;
pub(crate) mod conditions;
pub(crate) mod dataflow;
pub(crate) mod dependence;
pub(crate) mod flow;
pub(crate) mod fold;
pub(crate) mod induction;
pub(crate) mod operator;
mod path;
pub(crate) mod print;
pub(crate) mod products;
pub(crate) mod range;
pub(crate) mod ranges;
pub(crate) mod strides;
mod uniformity;
pub(crate) mod wide;
pub(crate) mod writes;

pub use path::PathFacts;
pub use uniformity::{Uniformity, UniformityAnalysis};
