//! An entry in words, for remarks.

use kopt_dialects::{Axis, Function, Keyword};

use super::recipe::{Assumption, Recipe};
use crate::source_names::parameter_name;

pub(super) fn entry(kernel: Function<'_>, entry: &str, recipe: &Recipe) -> String {
    let name = |parameter: usize| parameter_name(kernel.body().arguments()[parameter]);
    let condition = |&assumption: &Assumption| match assumption {
        Assumption::Aligned { parameter, bytes } => format!("{} is aligned to {bytes} bytes", name(parameter)),
        Assumption::Multiple { parameter, of } => format!("{} is a multiple of {of}", name(parameter)),
        Assumption::Equal { parameter, value } => format!("{} is {value}", name(parameter)),
        Assumption::Disjoint { .. } => "written buffers overlap no other".to_owned(),
    };
    let block = recipe.block.map(|[x, y, z]| format!("the block is {x} by {y} by {z}"));
    let mut conditions: Vec<_> = block.into_iter().chain(recipe.assumptions.iter().map(condition)).collect();
    conditions.dedup();
    let mut text = match recipe.layout.instances {
        [1, 1, 1] => format!("specialised as `{entry}`"),
        [x, 1, 1] => format!("coarsened as `{entry}`, with {x} instances a thread"),
        [x, y, _] => format!("coarsened as `{entry}`, with {x} by {y} instances a thread"),
    };
    if recipe.layout.axes[0] != 0 {
        text += &format!(" and warps along {}", Axis::ALL[usize::from(recipe.layout.axes[0])].word());
    }
    if conditions.is_empty() { text } else { format!("{text}, for when {}", conditions.join(", ")) }
}
