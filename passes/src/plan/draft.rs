//! An entry while it is being built: a copy of its kernel, which the steps change in turn.

use kopt_dialects::{Builder, Cloner, Diagnostic, Function, Op, Result, Translate, names};
use serde::{Deserialize, Serialize};

use super::{
    recipe::{Assumption, Layout, Recipe},
    shared,
};

pub(super) struct Draft<'a> {
    pub kernel: Function<'a>,
    pub function: Function<'a>,
    pub state: State,
    pub detail: Detail,
    /// How many branches have needed a scalar fallback, for threads whose instances diverge.
    pub fallbacks: u32,
}

/// The part of a draft that is saved in a dump.
#[derive(Serialize, Deserialize)]
pub(super) struct State {
    pub recipe: Recipe,
    /// The part of the recipe's layout that has been applied so far. The draft can be launched with it after any step.
    pub layout: Layout,
    /// The names of the steps that have run.
    pub done: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    /// Without the scalar fallbacks. It is good only for an estimate, and must then be erased.
    Sketch,
    Full,
}

/// Why something was not done, at the operation that stands in the way.
#[derive(Clone, Copy)]
pub(super) struct Obstacle<'a> {
    pub op: Op<'a>,
    pub reason: &'static str,
}

/// Why a step does not finish.
pub(super) enum Failure<'a> {
    /// The recipe does not suit the kernel.
    Blocked(Obstacle<'a>),
    Error(Diagnostic),
}

impl From<Diagnostic> for Failure<'_> {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error)
    }
}

impl<'a> Draft<'a> {
    /// Copies `kernel` to just after it, with the recipe's assumptions as facts.
    pub fn new(kernel: Function<'a>, name: &str, recipe: &Recipe, detail: Detail) -> Result<Self> {
        let function = declare(kernel, name, recipe);
        let inside = Builder::at_end(function.body(), kernel.0.location());
        let (mut cloner, old) = (Cloner::default(), kernel.body().arguments());
        cloner.0.set_each(&old, &function.body().arguments());
        for &assumption in &recipe.assumptions {
            if let Assumption::Equal { parameter, value } = assumption {
                cloner.0.set(old[parameter], inside.int(old[parameter].ty(), value));
            }
        }
        cloner.translate_all(inside, &kernel.body().ops())?;
        let state = State { recipe: recipe.clone(), layout: Layout::default(), done: Vec::new() };
        Ok(Self { kernel, function, state, detail, fallbacks: 0 })
    }

    pub fn recipe(&self) -> &Recipe {
        &self.state.recipe
    }

    /// Gives up at an operation of the draft, which will be erased. So this names the kernel's at the same location.
    pub fn blocked(&self, op: Op<'a>, reason: &'static str) -> Failure<'a> {
        let original = self.kernel.0.walk().into_iter().find(|other| other.location() == op.location());
        Failure::Blocked(Obstacle { op: original.unwrap_or(self.kernel.0), reason })
    }

    /// Erases the entry, with its arrays.
    pub fn erase(self) {
        shared::owned_by(self.function).into_iter().for_each(Op::erase);
        self.function.0.erase();
    }
}

/// An empty function. A recipe has all of a kernel's `Disjoint` candidates or none, so each can mark both buffers
/// `restrict`.
fn declare<'a>(kernel: Function<'a>, name: &str, recipe: &Recipe) -> Function<'a> {
    let (module, location) = (kernel.0.block().expect("a kernel is in a module"), kernel.0.location());
    let builder = kernel.0.next().map_or(Builder::at_end(module, location), Builder::before).at(location);
    let mut parameters = kernel.parameters();
    let mut state = |parameter: usize, name: &'static str, fact| {
        let facts = &mut parameters[parameter].1;
        facts.retain(|&(other, _)| other != name);
        facts.push((name, fact));
    };
    for &assumption in &recipe.assumptions {
        match assumption {
            Assumption::Aligned { parameter, bytes } => state(parameter, names::ALIGN, builder.number_attr(bytes)),
            Assumption::Multiple { parameter, of } => state(parameter, names::MULTIPLE_OF, builder.number_attr(of)),
            Assumption::Disjoint { parameters } => {
                parameters.into_iter().for_each(|parameter| state(parameter, names::NOALIAS, builder.unit_attr()));
            }
            _ => {}
        }
    }
    let typed: Vec<_> =
        parameters.iter().map(|(value, facts)| (value.type_(), builder.dictionary_attr(facts))).collect();
    let function = Function::build(builder, name, &typed, &[]);
    // Whatever else the kernel declares may describe the launch, which changes.
    for name in [names::KERNEL, names::FLUSH_SUBNORMALS, names::TF32, names::MAX_REGISTERS] {
        kernel.0.attr(name).inspect(|&value| function.0.set_attr(name, value));
    }
    recipe.block.inspect(|sides| function.set_block_size(sides.map(i64::from)));
    function
}
