//! The tensor cores. Products are of small integers, so they are exact in every type and order of summation.

mod mma;
mod rows;
mod support;
mod wgmma;
mod wmma;
