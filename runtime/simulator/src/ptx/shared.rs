//! Finds how much shared memory each entry declares.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Module;
use super::syntax::{Function, Symbol, Variable};
use super::types::Space;

/// What a function, variable or alias brings into an entry that names it.
#[derive(Default)]
struct Needs<'m> {
    variables: Vec<&'m Variable>,
    /// Other names of the module.
    names: Vec<&'m str>,
}

fn is_static_shared(variable: &Variable) -> bool {
    variable.space == Space::Shared && !variable.is_extern
}

impl<'m> Needs<'m> {
    fn add(&mut self, variable: &'m Variable) {
        self.variables.extend(is_static_shared(variable).then_some(variable));
        self.names.extend(variable.relocations.iter().map(|relocation| relocation.symbol.as_str()));
    }

    fn add_all(&mut self, function: &'m Function) {
        let mut seen = FxHashSet::default();
        for instruction in &function.instructions {
            let mut visit = |name| match function.find(name, instruction.scope) {
                Some((scope, Symbol::Variable(variable)))
                    if variable.space != Space::Register && seen.insert((Some(scope), name)) =>
                {
                    self.add(variable)
                }
                None if seen.insert((None, name)) => self.names.push(name),
                _ => {}
            };
            instruction.operands.iter().for_each(|operand| operand.names(&mut visit));
        }
    }
}

/// For each entry, the size of the shared variables that it can reach.
pub fn static_bytes(module: &Module) -> Vec<u64> {
    let mut needs = FxHashMap::<&str, Needs>::default();
    module.functions.iter().for_each(|(name, function)| needs.entry(name).or_default().add_all(function));
    module.variables.iter().for_each(|(name, variable)| needs.entry(name).or_default().add(variable));
    module.aliases.iter().for_each(|(alias, name)| needs.entry(alias).or_default().names.push(name));
    let of_entry = |entry| {
        let (mut bytes, mut seen, mut pending) = (0u64, FxHashSet::from_iter([entry]), vec![entry]);
        while let Some(name) = pending.pop() {
            let Some(Needs { variables, names }) = needs.get(name) else { continue };
            for variable in variables {
                bytes = bytes.min(1 << 62).next_multiple_of(variable.align) + variable.size;
            }
            pending.extend(names.iter().rev().filter(|&&name| seen.insert(name)));
        }
        bytes
    };
    module.entries().map(|entry| entry.name.as_str()).map(of_entry).collect()
}
