//! A module's variables.

use kopt_dialects::{
    Attr, Builder, Function, Kind, Op, Predicate, Result, Scalar, Space, Translate, Value, Values,
    llvm::{ADDRESSES_SUFFIX, UNSET_ADDRESS},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    layout::{self, Spaces},
    translation::Importer,
};
use crate::{objects, opencl};

/// What `spmd.dynamic_shared` promises.
const DYNAMIC_SHARED_ALIGN: u64 = 16;

pub(super) struct Globals<'a> {
    symbols: FxHashMap<&'a str, Op<'a>>,
    spaces: Spaces,
    /// Those that have their `spmd.global`.
    defined: FxHashSet<&'a str>,
}

fn is_variable(op: &Op<'_>) -> bool {
    op.name() == "llvm.mlir.global"
}

fn is_defined(variable: Op<'_>) -> bool {
    variable.attr("value").is_some() || variable.entry(0).is_some()
}

fn name_in<'a>(address_of: Op<'a>) -> Option<&'a str> {
    address_of.attr("global_name")?.text()
}

fn declared_space(spaces: Spaces, variable: Op<'_>) -> Option<Space> {
    spaces.space(variable.number("addr_space").unwrap_or(0) as u32)
}

impl<'a> Globals<'a> {
    pub(super) fn of(module: Op<'a>) -> Self {
        let ops = module.body().ops();
        let is_spir = module.attr("llvm.target_triple").and_then(Attr::text).is_some_and(|it| it.starts_with("spir"));
        let mut spaces = Spaces { is_spir, constant: Space::Constant };
        let is_written =
            |op: &Op<'a>| declared_space(spaces, *op) == Some(Space::Constant) && op.attr("constant").is_none();
        if ops.iter().filter(|op| is_variable(op)).any(is_written) {
            spaces.constant = Space::Global;
        }
        Self { symbols: ops.into_iter().map(|op| (op.symbol(), op)).collect(), spaces, defined: FxHashSet::default() }
    }

    pub(super) fn spaces(&self) -> Spaces {
        self.spaces
    }

    pub(super) fn function(&self, name: &str) -> Option<Op<'a>> {
        self.symbols.get(name).copied().filter(|op| op.name() == "llvm.func")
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

    /// Translates `llvm.mlir.addressof`.
    pub(super) fn address_of(&mut self, builder: Builder<'a>, op: Op<'a>) -> Result<Value<'a>> {
        let name = name_in(op).unwrap_or_default();
        let refuse = |why: &str| op.error(format!("'{}' {why}", opencl::source_name(name)));
        let global = self
            .variable(name)
            .ok_or_else(|| refuse("is a function, so it can only be called, and only with its own signature"))?;
        let declared =
            declared_space(self.spaces, global).ok_or_else(|| refuse("is in an unsupported address space"))?;
        let stored = global.attr("global_type").and_then(Attr::as_type).expect("a global has a type");
        let layout = layout::of(stored).ok_or_else(|| refuse("has an unsupported type"))?;
        let align = global.number("alignment").unwrap_or(layout.align);
        if !is_defined(global) {
            return match declared {
                Space::Shared if align > DYNAMIC_SHARED_ALIGN => Err(refuse("needs more alignment than 16 bytes")),
                Space::Shared => Ok(builder.op(Kind::DynamicShared, &[]).value(Scalar::Ptr(Space::Shared))),
                _ => Err(refuse("is declared but not defined")),
            };
        }
        let space = match declared {
            Space::Generic if global.attr("constant").is_some() => Space::Constant,
            Space::Generic => Space::Global,
            _ => declared,
        };
        if self.defined.insert(name) {
            let is_bytes = stored.llvm_array().is_some_and(|(element, _)| element.ty() == Scalar::I8.into())
                && global.walk().iter().all(|op| op.name() != "llvm.mlir.addressof");
            let contents = global.attr("value").and_then(Attr::bytes);
            if space == Space::Shared && contents.is_some() {
                return Err(refuse("is in shared memory, which cannot have an initial value"));
            }
            let is_blank = |op: &Op<'_>| {
                op.attr("value").is_none()
                    && matches!(op.name(), "llvm.mlir.global" | "llvm.mlir.undef" | "llvm.mlir.poison" | "llvm.return")
            };
            if !(is_bytes || space == Space::Shared && global.walk().iter().all(is_blank)) {
                return Err(refuse("has an initial value that is not supported"));
            }
            objects::define(Builder::before(global).at(builder.location()), name, space, layout.size, align, contents);
        }
        Ok(objects::cast(builder, objects::address_of(builder, name, space), declared))
    }
}

impl<'a> Importer<'a> {
    /// An object's contents in `spmd` are plain bytes. So a kernel starts by writing the addresses that belong in
    /// the objects that it can reach, unless an earlier instance has.
    pub(super) fn set_addresses(&mut self, builder: Builder<'a>, kernel: Function<'a>) -> Result<()> {
        if !self.globals.symbols.keys().any(|name| name.ends_with(ADDRESSES_SUFFIX)) {
            return Ok(());
        }
        let (mut pending, mut seen) = (kernel.0.walk(), FxHashSet::default());
        while let Some(op) = pending.pop() {
            let name = name_in(op).filter(|&name| seen.insert(name));
            let Some(list) = name.and_then(|name| self.globals.variable(&format!("{name}{ADDRESSES_SUFFIX}"))) else {
                continue;
            };
            pending.extend(list.walk());
            list.walk().into_iter().for_each(|inner| inner.set_location(builder.location()));
            let object = objects::cast(builder, self.globals.address_of(builder, op)?, Space::Global);
            for entry in self.inline(builder, list.body())?.chunks(2) {
                let slot = builder.apply(Kind::PtrAdd, &[object, entry[0]]);
                let (address, unset) =
                    (builder.convert(Kind::PtrToInt, entry[1], Scalar::I64), builder.bits(Scalar::I64, UNSET_ADDRESS));
                let is_unset = builder.compare(Predicate::Eq, builder.load(slot, unset.ty(), 8, true), unset);
                builder.branch(is_unset, &[], |inside, taken| {
                    taken.then(|| inside.op(Kind::AtomicCas, &[slot, unset, address]).value(Scalar::I64));
                    Ok(Values::new())
                })?;
            }
        }
        Ok(())
    }
}
