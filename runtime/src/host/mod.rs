//! The host's side of a launch: typed buffers, and the arguments that a kernel's signature asks for.
