//! Compiles a module's kernels on several threads, as modules of their own, and joins the PTX.

mod merge;

use std::{
    collections::{HashMap, HashSet},
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use kopt_dialects::{Function, Kind, Op, Scalar, Space, names, ops};
use kopt_runtime::plan::Plan;

use self::merge::merge;
use crate::{Compilation, Language, Options, Pipeline, Source};

/// More parts than threads even out the load, but each has a cost of its own.
const PARTS_PER_THREAD: usize = 2;

/// Compiles imported `spmd` to PTX. With no result, the module must be compiled whole: it cannot be cut, or a part
/// was refused, and the errors should be those of the whole.
pub(crate) fn compile(
    module: Op<'_>,
    name: &str,
    options: &Options,
    compile_part: impl Fn(&Source, &Options) -> Compilation + Sync,
) -> Option<Compilation> {
    let parts = cut(module, options.threads.saturating_mul(PARTS_PER_THREAD))?;
    let mut rest = Options {
        pipeline: Pipeline::SpmdToPtx,
        threads: 1,
        fp: None,
        module: None,
        isolation: None,
        kernels: Vec::new(),
        excluded: Vec::new(),
        keep_going: false,
        ..options.clone()
    };
    rest.passes_after.retain(|(stage, _)| *stage > Pipeline::Import);

    let (next, results) = (AtomicUsize::new(0), vec![OnceLock::new(); parts.len()]);
    let work = || {
        let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < parts.len());
        for index in std::iter::from_fn(claim) {
            let source = Source::text(&*parts[index], Language::Mlir).named(name);
            results[index].get_or_init(|| compile_part(&source, &rest));
        }
    };
    thread::scope(|scope| {
        for _ in 1..options.threads.min(parts.len()) {
            // If no thread can start, this one does all the work.
            _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    join(results.into_iter().map(OnceLock::into_inner).collect::<Option<_>>()?)
}

/// The module as texts that each hold a run of its kernels, of about equal size, and all that is no kernel.
fn cut(module: Op<'_>, most: usize) -> Option<Vec<String>> {
    let kernels: Vec<_> = Function::all(module).into_iter().filter(|it| it.is_kernel()).map(|it| it.0).collect();
    let uses_kernel = |op: &Op<'_>| {
        let mut symbols = op.attrs().into_iter().flat_map(|(_, value)| value.symbol_path());
        matches!(op.kind(), Kind::Call | Kind::Launch)
            && symbols.any(|symbol| kernels.iter().any(|kernel| kernel.symbol() == symbol))
    };
    // libdevice is told once for a module whether to flush.
    let flushing: HashSet<_> = kernels.iter().map(|kernel| kernel.attr(names::FLUSH_SUBNORMALS).is_some()).collect();
    // A specialised entry takes a name that is free in the whole module.
    let may_clash = module.body().ops().iter().any(|op| op.symbol().contains("__plan"));
    if kernels.len() < 2
        || may_clash
        || flushing.len() > 1
        || module.walk().iter().any(uses_kernel)
        || share_an_object(&kernels)
        || module.body().ops().into_iter().any(stays_a_function)
    {
        return None;
    }
    let sizes: Vec<_> = kernels.iter().map(|kernel| kernel.walk().len()).collect();
    let (count, total) = (most.min(kernels.len()), sizes.iter().sum::<usize>());
    let (mut texts, mut before) = (vec![String::new(); count], 0);
    for (kernel, size) in kernels.iter().zip(sizes) {
        texts[(before + size / 2) * count / total] += &(kernel.print_alone() + "\n");
        before += size;
    }
    let others = module.body().ops().into_iter().filter(|op| !kernels.contains(op));
    let shared: String = others.map(|op| op.print_alone() + "\n").collect();
    let attributes: Vec<_> = module.attrs().iter().map(|(name, value)| format!("{name:?} = {value}")).collect();
    let whole = |text| format!("module attributes {{{}}} {{\n{shared}{text}}}", attributes.join(", "));
    Some(texts.into_iter().filter(|text| !text.is_empty()).map(whole).collect())
}

/// What LLVM makes of such a function, and of the objects that it uses, depends on all its callers.
fn stays_a_function(op: Op<'_>) -> bool {
    op.kind() == Kind::Func && (op.attr(ops::Func::NO_INLINE).is_some() || Function(op).is_external())
}

/// LLVM moves a shared variable into the kernel that alone uses it, so in a part it would look different.
fn share_an_object(kernels: &[Op<'_>]) -> bool {
    let mut users = HashMap::new();
    let is_shared = |op: &Op<'_>| op.kind() == Kind::AddressOf && op.result().scalar() == Scalar::Ptr(Space::Shared);
    kernels.iter().any(|kernel| {
        let attributes = kernel.walk().into_iter().filter(is_shared).flat_map(|op| op.attrs());
        let mut objects = attributes.flat_map(|(_, value)| value.symbol_path());
        objects.any(|object| *users.entry(object).or_insert(kernel) != kernel)
    })
}

fn join(parts: Vec<Compilation>) -> Option<Compilation> {
    let ptx = merge(&parts.iter().map(Compilation::ptx).collect::<Option<Vec<_>>>()?)?;
    let mut whole = Compilation { output: Some(ptx.into()), is_ptx: true, ..Compilation::default() };
    for part in parts {
        whole.signatures.extend(part.signatures);
        whole.remarks.extend(part.remarks);
        whole.diagnostics.extend(part.diagnostics);
        if let Some(plan) = part.plan {
            whole.plan.get_or_insert_with(Plan::default).kernels.extend(plan.kernels);
        }
    }
    Some(whole)
}
