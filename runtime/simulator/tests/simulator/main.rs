//! Tests of the simulator, through its public interface. They make one program, since each costs a link.

mod approximate;
mod compiled;
mod copies;
mod estimate;
mod faults;
mod instructions;
mod matrices;
mod modules;
mod printf;
mod stats;
mod support;
mod warps;
