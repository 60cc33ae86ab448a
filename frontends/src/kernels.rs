//! What the command line says of a module's kernels: which to compile, and their registers.

use kopt_dialects::{Builder, Diagnostic, Function, Op, PassContext, Result, names};

use crate::{UNTRANSLATED_KERNEL, opencl::source_name};

/// The kernels that are wanted.
#[derive(Clone, Default)]
pub struct Selection {
    /// Symbols, or names in the source. With none, every kernel is wanted.
    pub only: Vec<String>,
    /// What a name that no kernel has means.
    pub if_absent: IfAbsent,
    /// Symbols that are not wanted, whatever else says so.
    pub except: Vec<String>,
}

/// What to do about a name that no kernel has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum IfAbsent {
    /// It is an error.
    #[default]
    Refuse,
    /// Another module may have it.
    Skip,
    /// If no name is found, every kernel is wanted.
    TakeAll,
}

/// Whether `name` is the kernel's symbol or its name in the source. A template's plain name stands for each instance.
pub fn names_kernel(name: &str, symbol: &str) -> bool {
    let squeeze = |text: &str| text.replace("(anonymous namespace)::", "").replace(' ', "");
    name == symbol
        || symbol.starts_with("_Z") && {
            let (name, source) = (squeeze(name), squeeze(&source_name(symbol)));
            name == source || source.split('<').next() == Some(&name)
        }
}

impl Selection {
    /// Whether each of the kernels with these symbols is wanted.
    pub fn of(&self, symbols: &[String]) -> Result<Vec<bool>> {
        let is_found = |name: &&String| symbols.iter().any(|symbol| names_kernel(name, symbol));
        if let Some(name) = self.only.iter().find(|name| self.if_absent == IfAbsent::Refuse && !is_found(name)) {
            let all: Vec<_> = symbols.iter().map(|symbol| source_name(symbol)).collect();
            return Err(Diagnostic::error(format!("there is no kernel '{name}'; the kernels are: {}", all.join(", "))));
        }
        let only: Vec<_> = self.only.iter().filter(is_found).collect();
        let takes_all = self.only.is_empty() || only.is_empty() && self.if_absent == IfAbsent::TakeAll;
        let is_named = |symbol: &String| takes_all || only.iter().any(|name| names_kernel(name, symbol));
        Ok(symbols.iter().map(|symbol| is_named(symbol) && !self.except.contains(symbol)).collect())
    }
}

/// The kernels of a module of MLIR, in any form.
pub fn kernels_of(module: Op<'_>) -> Vec<Op<'_>> {
    let is_kernel = |op: &Op<'_>| Function(*op).is_kernel() || op.attr(UNTRANSLATED_KERNEL).is_some();
    let modules = [module].into_iter().chain(crate::gpu::gpu_modules(module));
    modules.flat_map(|module| module.body().ops()).filter(is_kernel).collect()
}

/// `spmd-select-kernels`. Its lists are separated by semicolons.
pub(crate) fn select(module: Op<'_>, cx: &PassContext<'_>) -> Result<()> {
    let list = |name| {
        Ok::<_, Diagnostic>(cx.option::<String>(name)?.iter().flat_map(|it| it.split(';')).map(str::to_owned).collect())
    };
    let if_absent = match cx.option::<String>("if-absent")?.as_deref() {
        None | Some("Refuse") => IfAbsent::Refuse,
        Some("Skip") => IfAbsent::Skip,
        Some("TakeAll") => IfAbsent::TakeAll,
        Some(other) => return Err(Diagnostic::error(format!("if-absent is Refuse, Skip or TakeAll, not '{other}'"))),
    };
    let selection = Selection { only: list("only")?, if_absent, except: list("except")? };
    let kernels = kernels_of(module);
    let wanted = selection.of(&kernels.iter().map(|kernel| kernel.symbol().to_owned()).collect::<Vec<_>>())?;
    let callees: Vec<_> = module.walk().iter().filter_map(|op| op.attr("callee")?.text()).collect();
    for (kernel, _) in kernels.into_iter().zip(wanted).filter(|(_, is_wanted)| !is_wanted) {
        match callees.contains(&kernel.symbol()) {
            true => [names::KERNEL, UNTRANSLATED_KERNEL].into_iter().for_each(|mark| kernel.remove_attr(mark)),
            false => kernel.erase(),
        }
    }
    Ok(())
}

/// `spmd-limit-registers`. As in nvcc, a kernel's own limit or launch bounds come first.
pub(crate) fn limit_registers<'a>(kernel: Function<'a>, cx: &PassContext<'a>) -> Result<()> {
    let count =
        cx.option("count")?.ok_or_else(|| Diagnostic::error("spmd-limit-registers needs the option 'count'"))?;
    if [names::MAX_REGISTERS, names::MAX_BLOCK_SIZE].into_iter().all(|name| kernel.0.attr(name).is_none()) {
        kernel.0.set_attr(names::MAX_REGISTERS, Builder::before(kernel.0).number_attr(count));
    }
    Ok(())
}
