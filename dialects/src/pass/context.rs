//! What a pass can ask for: its options, the target, and analyses.
//!
//! An analysis of a function is computed on first use and cached. Consecutive Rust passes share the cache, and any
//! change to any function invalidates all of it. A result that a pass already holds stays alive, but is not updated.

use std::{
    any::TypeId,
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
    str::FromStr,
};

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use crate::{Chip, Diagnostic, Function, Op, Pass, Result, ir, ops};

/// Facts about a function. Implement it for the `'static` form of the type that holds them.
pub trait Analysis: 'static {
    /// The facts, which hold handles.
    type Of<'a>: 'a;

    /// Analyses a function as it is now.
    fn compute<'a>(function: Function<'a>, cx: &PassContext<'a>) -> Self::Of<'a>;
}

trait AnyResult {}

impl<T> AnyResult for T {}

type Results<'a> = FxHashMap<(TypeId, Op<'a>), Rc<dyn AnyResult + 'a>>;

pub(crate) struct AnalysisCache<'a> {
    arena: &'a Bump,
    results: RefCell<Results<'a>>,
    /// The count of changes for which the results hold.
    valid_at: Cell<u64>,
}

impl<'a> AnalysisCache<'a> {
    pub fn new(arena: &'a Bump) -> Rc<Self> {
        Rc::new(Self { arena, results: RefCell::default(), valid_at: Cell::new(ir::change_count()) })
    }
}

/// One run of a pass on a module.
pub struct PassContext<'a> {
    pass: &'static Pass,
    module: Op<'a>,
    options: Vec<(&'static str, String)>,
    cache: Rc<AnalysisCache<'a>>,
    chip: OnceCell<Chip>,
    objects: RefCell<FxHashMap<&'a str, ops::Global<'a>>>,
    pub(crate) reported: RefCell<Vec<Diagnostic>>,
}

impl<'a> PassContext<'a> {
    pub(crate) fn new(
        pass: &'static Pass,
        module: Op<'a>,
        options: Vec<(&'static str, String)>,
        cache: Rc<AnalysisCache<'a>>,
    ) -> Self {
        Self {
            pass,
            module,
            options,
            cache,
            chip: OnceCell::new(),
            objects: RefCell::default(),
            reported: RefCell::default(),
        }
    }

    /// The pass that is running.
    pub fn pass(&self) -> &'static Pass {
        self.pass
    }

    /// An option's value, if the pipeline gave one, as in `name{option=value}`.
    pub fn option<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let Some((_, text)) = self.options.iter().find(|(key, text)| *key == name && !text.is_empty()) else {
            return Ok(None);
        };
        let refusal =
            |_| Diagnostic::error(format!("'{text}' is no value for the option '{name}' of {}", self.pass.name()));
        text.parse().map(Some).map_err(refusal)
    }

    /// The chip to optimise for. One that is unknown is left for the lowering to refuse.
    pub fn chip(&self) -> Chip {
        *self.chip.get_or_init(|| self.module.chip().unwrap_or_default())
    }

    /// A named object of the module.
    pub fn object(&self, name: &str) -> Option<ops::Global<'a>> {
        let mut objects = self.objects.borrow_mut();
        // The pass may have added or erased it since it last asked.
        if objects.get(name).is_none_or(|object| object.0.block().is_none()) {
            let all = self.module.body().ops().into_iter().filter_map(ops::Global::of);
            *objects = all.map(|object| (object.sym_name(), object)).collect();
        }
        objects.get(name).copied()
    }

    /// Adds an error, or a note on one, and lets the pass go on to find more. It then fails, whatever it returns.
    pub fn report(&self, diagnostic: Diagnostic) {
        self.reported.borrow_mut().push(diagnostic);
    }

    /// Memory that lives as long as the handles do.
    pub fn arena(&self) -> &'a Bump {
        self.cache.arena
    }

    /// An analysis of `function` as it is now.
    pub fn analysis<A: Analysis>(&self, function: Function<'a>) -> Rc<A::Of<'a>> {
        let AnalysisCache { results, valid_at, .. } = &*self.cache;
        if valid_at.replace(ir::change_count()) != ir::change_count() {
            results.borrow_mut().clear();
        }
        let key = (TypeId::of::<A>(), function.0);
        if let Some(result) = results.borrow().get(&key) {
            // SAFETY: only the last line inserts, and under this key it inserts this type.
            return unsafe { Rc::from_raw(Rc::into_raw(Rc::clone(result)).cast()) };
        }
        let result = Rc::new(A::compute(function, self));
        results.borrow_mut().insert(key, result.clone());
        result
    }
}
