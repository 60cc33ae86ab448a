//! An entry in words, for remarks.

use kopt_dialects::{Axis, Function, Keyword};
use kopt_runtime::plan::{Entry, Requirement};

use crate::explain::parameter_name;

pub(super) fn entry(kernel: Function<'_>, entry: &Entry) -> String {
    let name = |parameter: usize| parameter_name(kernel.body().arguments()[parameter]);
    let condition = |requirement: &Requirement| match *requirement {
        Requirement::Aligned { parameter, bytes } => Some(format!("{} is aligned to {bytes} bytes", name(parameter))),
        Requirement::Multiple { parameter, of } => Some(format!("{} is a multiple of {of}", name(parameter))),
        Requirement::Equal { parameter, value } => Some(format!("{} is {value}", name(parameter))),
        Requirement::Block { sides: [x, y, z] } => Some(format!("the block is {x} by {y} by {z}")),
        Requirement::Disjoint { .. } => Some("written buffers overlap no other".to_owned()),
        _ => None,
    };
    let mut conditions: Vec<_> = entry.requires.iter().filter_map(condition).collect();
    conditions.dedup();
    let mut text = match entry.instances {
        [1, 1, 1] => format!("specialised as `{}`", entry.name),
        [x, 1, 1] => format!("coarsened as `{}`, with {x} instances a thread", entry.name),
        [x, y, _] => format!("coarsened as `{}`, with {x} by {y} instances a thread", entry.name),
    };
    if entry.axes[0] != 0 {
        text += &format!(" and warps along {}", Axis::ALL[usize::from(entry.axes[0])].word());
    }
    if conditions.is_empty() { text } else { format!("{text}, for when {}", conditions.join(", ")) }
}
