//! Turns an entry, and all that it calls, into a `Program`. An instruction that is not known in full is refused.

mod asynchronous;
mod bits;
mod compare;
mod control;
mod convert;
mod float;
mod integer;
mod linker;
mod matrix;
mod memory;
mod operands;
mod special;
mod symbols;
mod warp;

pub use linker::link;
use operands::Decoder;

use super::program::Action;

/// A value, or why its instruction is refused.
type Decoded<T = Action> = Result<T, String>;

/// An instruction's action, and its kind for the counts.
fn decode(d: &mut Decoder) -> Decoded<(Action, &'static str)> {
    let on_floats = d.has_float_type();
    let (kind, decode): (_, fn(&mut Decoder) -> Decoded) = match d.opcode {
        "add" | "sub" | "mul" | "fma" | "mad" if on_floats => ("float", float::arithmetic),
        "div" | "rcp" | "sqrt" | "rsqrt" | "sin" | "cos" | "ex2" | "lg2" | "tanh" if on_floats => {
            ("float", float::function)
        }
        "min" | "max" if on_floats => ("float", float::extreme),
        "abs" | "neg" | "copysign" if on_floats => ("float", float::sign),
        "add" | "sub" | "addc" | "subc" => ("integer", integer::add),
        "mul" | "mad" | "madc" | "mul24" | "mad24" => ("integer", integer::multiply),
        "div" | "rem" | "abs" | "neg" | "min" | "max" | "sad" => ("integer", integer::simple),
        "dp4a" | "dp2a" => ("integer", integer::dot),
        "vadd2" | "vadd4" | "vsub2" | "vsub4" | "vabsdiff2" | "vabsdiff4" | "vmin2" | "vmin4" | "vmax2" | "vmax4" => {
            ("integer", integer::packed)
        }
        "vshl" | "vshr" => ("integer", integer::video_shift),
        "and" | "or" | "xor" | "not" | "cnot" | "shl" | "shr" => ("integer", bits::logic),
        "popc" | "clz" | "brev" | "bfind" | "fns" => ("integer", bits::scan),
        "bfe" | "bfi" | "bmsk" | "szext" | "shf" => ("integer", bits::field),
        "lop3" => ("integer", bits::table),
        "prmt" => ("integer", bits::permute),
        "setp" | "set" => ("compare", compare::compare),
        "selp" | "slct" => ("compare", compare::select),
        "testp" => ("compare", compare::classify),
        "cvt" => ("convert", convert::convert),
        "mov" => ("move", convert::copy),
        "cvta" | "isspacep" => ("move", memory::space),
        "ld" | "ldu" | "st" => ("memory", memory::transfer),
        "atom" | "red" => ("memory", memory::atomic),
        "prefetch" | "prefetchu" | "membar" | "fence" | "createpolicy" | "applypriority" | "discard" => {
            ("memory", memory::hint)
        }
        "cp" => ("memory", asynchronous::copy),
        "mbarrier" => ("barrier", asynchronous::barrier),
        "mma" => ("tensor", matrix::mma::decode),
        "wgmma" => ("tensor", matrix::wgmma::decode),
        "wmma" if d.modifiers.contains(&"mma") => ("tensor", matrix::wmma::product),
        "wmma" => ("memory", matrix::wmma::transfer),
        "ldmatrix" | "stmatrix" => ("memory", matrix::rows::transfer),
        "movmatrix" => ("warp", matrix::rows::transpose),
        "alloca" | "stacksave" | "stackrestore" => ("memory", memory::stack),
        "shfl" | "vote" | "match" | "redux" | "elect" | "activemask" => ("warp", warp::collective),
        "bar" | "barrier" => ("barrier", warp::barrier),
        "bra" | "brx" | "ret" | "exit" | "trap" | "brkpt" | "nanosleep" | "griddepcontrol" | "pmevent" => {
            ("control", control::flow)
        }
        "call" => ("control", control::call),
        _ => return Err("the simulator lacks it".into()),
    };
    let action = decode(d)?;
    d.finish()?;
    Ok((action, kind))
}
