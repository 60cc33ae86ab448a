//! Writes the chosen nodes back. Each is made where its class was first computed, so a load keeps its place.

use egg::Id;
use kopt_dialects::{Builder, Value, Values};
use rustc_hash::FxHashMap;

use super::{extract::Choices, graph::Head, import::Imported};

pub(super) fn export(imported: &Imported<'_>, choices: &Choices) {
    let mut exporter = Exporter { imported, choices, values: FxHashMap::default() };
    for old in &imported.replaced {
        let classes = old.wide.into_iter().chain([old.class]).map(|class| imported.graph.find(class));
        for class in classes.filter(|class| choices.contains_key(class)) {
            exporter.make(Builder::before(old.op), class);
        }
    }
    for old in imported.replaced.iter().rev() {
        if old.is_root {
            old.op.result().replace_with(exporter.values[&imported.graph.find(old.class)]);
        }
        old.op.erase();
    }
}

struct Exporter<'a, 'e> {
    imported: &'e Imported<'a>,
    choices: &'e Choices,
    values: FxHashMap<Id, Value<'a>>,
}

impl<'a> Exporter<'a, '_> {
    /// Makes a class, after those of its descendants that are not made yet.
    fn make(&mut self, builder: Builder<'a>, class: Id) {
        let mut pending = vec![class];
        while let Some(&class) = pending.last() {
            let node = &self.choices[&class];
            if let Some(&missing) = node.children.iter().find(|child| !self.values.contains_key(child)) {
                pending.push(missing);
                continue;
            }
            pending.pop();
            let operands: Values<'a> = node.children.iter().map(|child| self.values[child]).collect();
            self.values.entry(class).or_insert_with(|| build(builder, node.head, operands, &self.imported.inputs));
        }
    }
}

fn build<'a>(builder: Builder<'a>, head: Head, mut operands: Values<'a>, inputs: &[Value<'a>]) -> Value<'a> {
    match head {
        Head::Constant(ty, bits) => builder.bits(ty, bits),
        Head::Input(index) => inputs[index as usize],
        Head::StandIn(_) => operands[0],
        Head::Element(lane) => builder.extract(operands[0], lane),
        Head::Load { ty, align, hints, .. } => builder.start_load(operands[0], ty, align, false).hints(hints).value(ty),
        Head::Apply(operator) => {
            if operator.kind.is_commutative() && operands[0].constant().is_some() {
                operands.swap(0, 1);
            }
            operator.build(builder, &operands)
        }
    }
}
