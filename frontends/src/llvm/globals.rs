//! A module's variables.

use kopt_dialects::{
    Attr, Builder, Diagnostic, Kind, Op, Result, Scalar, Space, Value,
    llvm::{ADDRESSES_SUFFIX, read_addresses},
    ops,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    layout::{self, Layout, Spaces},
    origin::Origin,
};
use crate::{objects, opencl};

/// What `spmd.dynamic_shared` promises.
const DYNAMIC_SHARED_ALIGN: u64 = 16;

pub(super) struct Globals<'a> {
    symbols: FxHashMap<&'a str, Op<'a>>,
    spaces: Spaces,
    origin: Origin,
    /// Those that have their `spmd.global`.
    defined: FxHashSet<&'a str>,
    /// Whether other modules may define its variables, and use them.
    pub is_relocatable: bool,
}

fn is_variable(op: &Op<'_>) -> bool {
    op.name() == "llvm.mlir.global"
}

fn is_defined(variable: Op<'_>) -> bool {
    variable.attr("value").is_some() || variable.entry(0).is_some()
}

fn is_internal(variable: Op<'_>) -> bool {
    variable.attr("linkage").is_some_and(|linkage| matches!(&*linkage.word(), "private" | "internal" | "appending"))
}

fn name_in<'a>(address_of: Op<'a>) -> Option<&'a str> {
    address_of.attr("global_name")?.text()
}

fn refusal(user: Op<'_>, name: &str, why: &str) -> Diagnostic {
    user.error(format!("'{}' {why}", opencl::source_name(name)))
}

impl<'a> Globals<'a> {
    pub(super) fn of(module: Op<'a>, origin: Origin) -> Self {
        let symbols = module.body().ops().into_iter().map(|op| (op.symbol(), op)).collect();
        let is_spir = module.attr("llvm.target_triple").and_then(Attr::text).is_some_and(|it| it.starts_with("spir"));
        Self { symbols, spaces: Spaces { is_spir }, origin, defined: FxHashSet::default(), is_relocatable: false }
    }

    pub(super) fn spaces(&self) -> Spaces {
        self.spaces
    }

    pub(super) fn function(&self, name: &str) -> Option<Op<'a>> {
        self.symbols.get(name).copied().filter(|op| op.name().ends_with(".func"))
    }

    fn variable(&self, name: &str) -> Option<Op<'a>> {
        self.symbols.get(name).copied().filter(is_variable)
    }

    /// The constant string that an LLVM pointer is the start of.
    pub(super) fn text(&self, pointer: Value<'a>) -> Option<&'a [u8]> {
        let op = pointer.def()?;
        let stays =
            op.name() == "llvm.getelementptr" && op.integers("rawConstantIndices").iter().all(|&index| index == 0);
        if stays || op.name() == "llvm.addrspacecast" {
            return self.text(op.operand(0));
        }
        let variable = self.variable(name_in(op)?).filter(|variable| variable.attr("constant").is_some())?;
        // Only a value that is all zeros is imported as something other than a string.
        let bytes = is_defined(variable).then(|| variable.attr("value").and_then(Attr::bytes).unwrap_or_default())?;
        bytes.split(|&byte| byte == 0).next()
    }

    /// The space that a variable's address has in the source, and the one that it lies in.
    fn spaces_of(&self, variable: Op<'a>) -> Option<(Space, Space)> {
        let declared = self.spaces.space(variable.number("addr_space").unwrap_or(0) as u32)?;
        Some(match declared {
            Space::Generic if variable.attr("constant").is_some() => (declared, Space::Constant),
            Space::Generic => (declared, Space::Global),
            _ => (declared, declared),
        })
    }

    /// Whether the host or another module can look a variable up. OpenCL's host has no way to reach a constant.
    fn is_external(&self, variable: Op<'a>) -> bool {
        let is_reachable = match self.spaces_of(variable) {
            Some((_, Space::Constant)) => self.origin != Origin::OpenCl || self.is_relocatable,
            spaces => spaces.is_some_and(|(_, space)| space == Space::Global),
        };
        is_reachable && is_defined(variable) && !is_internal(variable)
    }

    /// Defines the variables that only the host or another module uses.
    pub(crate) fn define_external(&mut self, all: &[Op<'a>]) -> Result<()> {
        let variables = all.iter().filter(|op| is_variable(op) && !op.symbol().ends_with(ADDRESSES_SUFFIX));
        let is_exported = |variable| self.is_relocatable && is_defined(variable) && !is_internal(variable);
        let external: Vec<_> = variables.filter(|&&it| self.is_external(it) || is_exported(it)).collect();
        external.into_iter().try_for_each(|&variable| self.define(variable, variable))
    }

    /// Translates `llvm.mlir.addressof`.
    pub(super) fn address_of(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Value<'a>> {
        let name = name_in(op).unwrap_or_default();
        let refuse = |why| refusal(op, name, why);
        let variable = self.variable(name).ok_or_else(|| match self.is_relocatable {
            true => refuse("is a function, whose address cannot be taken in linked inputs or with --relocatable"),
            false => refuse("is a function, so it can only be called, and only with its own signature"),
        })?;
        let (declared, space) = self.spaces_of(variable).ok_or_else(|| refuse("is in an unsupported address space"))?;
        let is_imported = self.is_relocatable && layout_of(variable).is_some_and(|layout| layout.size > 0);
        if space == Space::Shared && !is_defined(variable) && !is_imported {
            let align = layout_of(variable).map(|layout| layout.align).filter(|&align| align > DYNAMIC_SHARED_ALIGN);
            let align = align.map(|align| (ops::DynamicShared::ALIGN, builder.number_attr(align)));
            return Ok(builder.op(Kind::DynamicShared, &[]).attrs(align).value(Scalar::Ptr(Space::Shared)));
        }
        self.define(variable, op)?;
        Ok(objects::cast(builder, objects::address_of(builder, name, space), declared))
    }

    /// Makes the `spmd.global` of a variable that `user` needs, and of those that it points to.
    fn define(&mut self, variable: Op<'a>, user: Op<'a>) -> Result<()> {
        let mut pending = vec![variable];
        while let Some(variable) = pending.pop() {
            let name = variable.symbol();
            if !self.defined.insert(name) {
                continue;
            }
            let list = self.variable(&format!("{name}{ADDRESSES_SUFFIX}")).and_then(|list| list.attr("value")?.bytes());
            let addresses = read_addresses(list.unwrap_or_default());
            for (_, target) in &addresses {
                let target =
                    self.variable(target).filter(|&it| self.spaces_of(it).is_some_and(|it| it.1 != Space::Shared));
                pending.push(target.ok_or_else(|| refusal(user, name, "starts with an address in shared memory"))?);
            }
            let builder = Builder::before(variable).at(user.location());
            self.build(builder, variable, &addresses).map_err(|why| refusal(user, name, why))?;
        }
        Ok(())
    }

    fn build(&self, builder: Builder<'a>, variable: Op<'a>, addresses: &[(u64, &str)]) -> Result<(), &'static str> {
        let (declared, space) = self.spaces_of(variable).ok_or("is in an unsupported address space")?;
        let Layout { size, align } = layout_of(variable).ok_or("has an unsupported type")?;
        let contents = variable.attr("value").and_then(Attr::bytes);
        let stored = variable.attr("global_type").and_then(Attr::as_type).and_then(|ty| ty.llvm_array());
        let is_bytes = stored.is_some_and(|(element, _)| element.ty() == Scalar::I8.into())
            && variable.walk().iter().all(|op| op.name() != "llvm.mlir.addressof");
        let is_blank = |op: &Op<'_>| {
            matches!(op.name(), "llvm.mlir.zero" | "llvm.mlir.undef" | "llvm.mlir.poison" | "llvm.return")
        };
        match space {
            _ if !is_defined(variable) && self.is_relocatable => {}
            _ if !is_defined(variable) => return Err("is declared but not defined"),
            Space::Shared if contents.is_some() => {
                return Err("is in shared memory, which cannot have an initial value");
            }
            _ if is_bytes || contents.is_none() && variable.walk().iter().all(is_blank) && has_no_value(variable) => {}
            _ if self.is_relocatable
                && variable.walk().into_iter().filter_map(name_in).any(|it| self.function(it).is_some()) =>
            {
                return Err("holds a function's address, which cannot be taken in linked inputs or with --relocatable");
            }
            _ => return Err("has an initial value that is not supported"),
        }
        let entry = |&(offset, target): &(u64, &str)| {
            builder.array_attr(&[builder.number_attr(offset), builder.symbol_attr(target)])
        };
        let entries: Vec<_> = addresses.iter().map(entry).collect();
        (objects::object(builder, variable.symbol(), space, size, align, contents))
            .marked(
                ops::Global::EXTERNAL,
                space == Space::Constant && (self.is_external(variable) || !is_defined(variable)),
            )
            .marked(ops::Global::INTERNAL, self.is_relocatable && is_internal(variable))
            .marked(ops::Global::DECLARED, !is_defined(variable))
            .marked(ops::Global::MANAGED, variable.attr("section").and_then(Attr::text) == Some("nvvm.managed"))
            // OpenCL's constant pointers may be buffers, so all that they point to lies in global memory.
            .marked(
                ops::Global::BANK,
                declared == Space::Constant && self.origin != Origin::OpenCl && !self.spaces.is_spir,
            )
            .attrs((!entries.is_empty()).then(|| (ops::Global::ADDRESSES, builder.array_attr(&entries))))
            .build();
        Ok(())
    }
}

fn has_no_value(variable: Op<'_>) -> bool {
    variable.attr("value").is_none_or(|value| value.to_string() == "#llvm.undef")
}

fn layout_of(variable: Op<'_>) -> Option<Layout> {
    let layout = layout::of(variable.attr("global_type")?.as_type()?)?;
    Some(Layout { align: variable.number("alignment").unwrap_or(layout.align), ..layout })
}
