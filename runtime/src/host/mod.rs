//! The host's side of a launch: typed buffers, and the arguments that a kernel's signature asks for.

mod bind;
mod buffer;
mod element;
mod memref;
mod npy;
mod signature;
mod value;

pub use bind::Bound;
pub use buffer::Buffer;
pub use element::Element;
pub use memref::MemRef;
pub use signature::{Parameter, Role, Signature};
pub use value::{Field, Value, ValueError};
