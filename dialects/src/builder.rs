//! Making operations, types and attributes.

use mlir_sys::*;
use smallvec::SmallVec;

use crate::{
    Attr, Block, Flags, Hints, Keyword, Kind, Location, Op, Predicate, Result, Scalar, Ty, Type, Value, Values, ffi,
    ir::{change, mlir},
    ops,
};

/// An insertion point, and the source location that they get.
#[derive(Clone, Copy)]
pub struct Builder<'a> {
    block: Block<'a>,
    before: Option<Op<'a>>,
    location: Location<'a>,
}

/// An operation that is being described. [`NewOp::build`] inserts it.
#[must_use]
pub struct NewOp<'a> {
    builder: Builder<'a>,
    state: MlirOperationState,
    flags: Flags,
}

impl<'a> Builder<'a> {
    /// Inserts before `op`, with its location.
    pub fn before(op: Op<'a>) -> Self {
        Self { block: op.block().expect("the operation is in a block"), before: Some(op), location: op.location() }
    }

    /// Appends to `block`.
    pub fn at_end(block: Block<'a>, location: Location<'a>) -> Self {
        Self { block, before: None, location }
    }

    /// The same insertion point with another source location.
    pub fn at(self, location: Location<'a>) -> Self {
        Self { location, ..self }
    }

    /// Appends to `block`, with the same location.
    pub fn within(self, block: Block<'a>) -> Self {
        Self::at_end(block, self.location)
    }

    /// The location that new operations get.
    pub fn location(self) -> Location<'a> {
        self.location
    }

    /// Starts an operation of `spmd` or `simt`.
    pub fn op(self, kind: Kind, operands: &[Value<'a>]) -> NewOp<'a> {
        self.named(kind.name(), operands)
    }

    /// Starts an operation of any dialect.
    pub fn named(self, name: &str, operands: &[Value<'a>]) -> NewOp<'a> {
        // The state keeps a pointer to the name, so give it one that the context owns.
        let name = mlir!(mlirIdentifierStr(mlirIdentifierGet(self.context(), ffi::lend(name))));
        let mut state = mlir!(mlirOperationStateGet(name, self.location.0.to_raw()));
        let operands: SmallVec<[_; 4]> = operands.iter().map(|operand| operand.raw).collect();
        mlir!(mlirOperationStateAddOperands(&mut state, operands.len() as isize, operands.as_ptr()));
        NewOp { builder: self, state, flags: Flags::empty() }
    }

    /// An operation like `op`, with these operands and result types, and with empty regions.
    pub(crate) fn copy(self, op: Op<'a>, operands: &[Value<'a>], results: &[Type<'a>]) -> Op<'a> {
        let operands: SmallVec<[_; 4]> = operands.iter().map(|operand| operand.raw).collect();
        let results: SmallVec<[_; 4]> = results.iter().map(|ty| ty.raw).collect();
        let location = self.location.0.to_raw();
        self.insert(mlir!(ffi::koptCopy(
            op.raw,
            location,
            operands.as_ptr(),
            operands.len(),
            results.as_ptr(),
            results.len()
        )))
    }

    fn insert(self, new: MlirOperation) -> Op<'a> {
        let (Self { block, before, .. }, op) = (self, Op::wrap(new).expect("no type is inferred"));
        assert!(before.is_none_or(|op| op.block() == Some(block)), "the builder's place is gone");
        match before {
            Some(before) => change!(mlirBlockInsertOwnedOperationBefore(block.raw, before.raw, op.raw)),
            None => change!(mlirBlockAppendOwnedOperation(block.raw, op.raw)),
        }
        op
    }

    /// Loads a dialect, which a pass must do before it makes that dialect's operations or types.
    pub fn load_dialect(self, name: &str) {
        mlir!(mlirContextGetOrLoadDialect(self.context(), ffi::lend(name)));
    }

    fn context(self) -> MlirContext {
        self.location.context()
    }
}

/// Types and attributes.
impl<'a> Builder<'a> {
    /// The MLIR type with this description.
    pub fn type_(self, ty: impl Into<Ty>) -> Type<'a> {
        Type::new(self.context(), ty.into())
    }

    /// A type of another dialect, from text that is known to be right.
    pub fn parse_type(self, text: &str) -> Type<'a> {
        Type::expect(mlir!(mlirTypeParseGet(self.context(), ffi::lend(text))))
    }

    /// `!llvm.ptr<space>`. The dialect must be loaded.
    pub fn llvm_pointer_type(self, space: u32) -> Type<'a> {
        Type::expect(mlir!(mlirLLVMPointerTypeGet(self.context(), space)))
    }

    /// A function's type.
    pub fn function_type(self, inputs: &[Type<'a>], results: &[Type<'a>]) -> Type<'a> {
        let [inputs, results] = [inputs, results].map(|types| types.iter().map(|ty| ty.raw).collect::<Vec<_>>());
        let (input_count, result_count) = (inputs.len() as isize, results.len() as isize);
        Type::expect(mlir!(mlirFunctionTypeGet(
            self.context(),
            input_count,
            inputs.as_ptr(),
            result_count,
            results.as_ptr()
        )))
    }

    fn attr(raw: MlirAttribute) -> Attr<'a> {
        Attr::wrap(raw).expect("MLIR returned an attribute")
    }

    /// An attribute of another dialect, from text that is known to be right.
    pub fn parse_attr(self, text: &str) -> Attr<'a> {
        Self::attr(mlir!(mlirAttributeParseGet(self.context(), ffi::lend(text))))
    }

    /// The integer or float with these bits.
    pub fn bits_attr(self, scalar: Scalar, bits: u64) -> Attr<'a> {
        assert!(scalar.is_int() || scalar.is_float(), "only numbers have constants");
        Self::attr(mlir!(ffi::koptAttributeFromBits(self.type_(scalar).raw, bits)))
    }

    /// An `i64`.
    pub fn number_attr(self, number: u64) -> Attr<'a> {
        self.bits_attr(Scalar::I64, number)
    }

    /// The unit attribute.
    pub fn unit_attr(self) -> Attr<'a> {
        Self::attr(mlir!(mlirUnitAttrGet(self.context())))
    }

    /// A string of any bytes.
    pub fn string_attr(self, bytes: &(impl AsRef<[u8]> + ?Sized)) -> Attr<'a> {
        Self::attr(mlir!(mlirStringAttrGet(self.context(), ffi::lend(bytes))))
    }

    /// A reference to a symbol.
    pub fn symbol_attr(self, name: &str) -> Attr<'a> {
        Self::attr(mlir!(mlirFlatSymbolRefAttrGet(self.context(), ffi::lend(name))))
    }

    /// A type as an attribute.
    pub fn type_attr(self, ty: Type<'a>) -> Attr<'a> {
        Self::attr(mlir!(mlirTypeAttrGet(ty.raw)))
    }

    /// `array<i32: …>`
    pub fn i32s_attr(self, numbers: &[i32]) -> Attr<'a> {
        Self::attr(mlir!(mlirDenseI32ArrayGet(self.context(), numbers.len() as isize, numbers.as_ptr())))
    }

    /// `array<i64: …>`
    pub fn i64s_attr(self, numbers: &[i64]) -> Attr<'a> {
        Self::attr(mlir!(mlirDenseI64ArrayGet(self.context(), numbers.len() as isize, numbers.as_ptr())))
    }

    /// An array of attributes.
    pub fn array_attr(self, members: &[Attr<'a>]) -> Attr<'a> {
        let raw: Vec<_> = members.iter().map(|member| member.raw).collect();
        Self::attr(mlir!(mlirArrayAttrGet(self.context(), raw.len() as isize, raw.as_ptr())))
    }

    /// A dictionary.
    pub fn dictionary_attr(self, entries: &[(impl AsRef<str>, Attr<'a>)]) -> Attr<'a> {
        let raw: Vec<_> = entries.iter().map(|(name, value)| self.entry(name.as_ref(), *value)).collect();
        Self::attr(mlir!(mlirDictionaryAttrGet(self.context(), raw.len() as isize, raw.as_ptr())))
    }

    fn entry(self, name: &str, value: Attr<'a>) -> MlirNamedAttribute {
        mlir!(mlirNamedAttributeGet(mlirIdentifierGet(self.context(), ffi::lend(name)), value.raw))
    }
}

/// Common operations. Those on numbers take scalars or vectors.
impl<'a> Builder<'a> {
    /// The constant that an integer or float attribute holds, splat if the type is a vector.
    pub fn constant_of(self, ty: impl Into<Ty>, value: Attr<'a>) -> Value<'a> {
        let ty = ty.into();
        let splat = || Self::attr(mlir!(mlirDenseElementsAttrSplatGet(self.type_(ty).raw, value.raw)));
        self.op(Kind::Constant, &[])
            .attr(ops::Constant::VALUE, if ty.length.is_some() { splat() } else { value })
            .value(ty)
    }

    /// The number with these bits.
    pub fn bits(self, ty: impl Into<Ty>, bits: u64) -> Value<'a> {
        let ty = ty.into();
        self.constant_of(ty, self.bits_attr(ty.scalar, bits))
    }

    /// An integer of at most 64 bits, or a wider one that is not negative.
    pub fn int(self, ty: impl Into<Ty>, number: i64) -> Value<'a> {
        self.bits(ty, number as u64)
    }

    /// The float nearest to `number`.
    pub fn float(self, ty: impl Into<Ty>, number: f64) -> Value<'a> {
        let ty = ty.into();
        assert!(ty.scalar.is_float(), "a float needs a float type");
        let scalar = self.type_(ty.scalar).raw;
        self.constant_of(ty, Self::attr(mlir!(mlirFloatAttrDoubleGet(self.context(), scalar, number))))
    }

    /// Zero, or a null pointer.
    pub fn zero(self, ty: impl Into<Ty>) -> Value<'a> {
        match ty.into() {
            ty if ty.scalar.space().is_some() => self.convert(Kind::IntToPtr, self.int(Scalar::I64, 0), ty),
            ty => self.bits(ty, 0),
        }
    }

    /// An operation whose result has the type of its first operand.
    pub fn apply(self, kind: Kind, operands: &[Value<'a>]) -> Value<'a> {
        self.flagged(kind, operands, Flags::empty())
    }

    /// [`Self::apply`], with flags.
    pub fn flagged(self, kind: Kind, operands: &[Value<'a>], flags: Flags) -> Value<'a> {
        self.op(kind, operands).flags(flags).result_types(&[operands[0].type_()]).build().result()
    }

    /// An integer operation with a constant second operand.
    pub fn with_constant(self, kind: Kind, left: Value<'a>, right: i64) -> Value<'a> {
        self.apply(kind, &[left, self.int(left.ty(), right)])
    }

    /// A conversion, or the value itself if it has the type already.
    pub fn convert(self, kind: Kind, value: Value<'a>, to: impl Into<Ty>) -> Value<'a> {
        let to = to.into();
        if value.ty() == to { value } else { self.op(kind, &[value]).value(to) }
    }

    /// An integer at another width, or as or from `index`.
    pub fn resize(self, value: Value<'a>, to: Scalar, signed: bool) -> Value<'a> {
        let from = value.ty();
        let kind = match (from.scalar == Scalar::Index || to == Scalar::Index, signed) {
            (true, true) => Kind::IndexCast,
            (true, false) => Kind::IndexCastUI,
            _ if to.bits() < from.scalar.bits() => Kind::TruncI,
            (_, true) => Kind::ExtSI,
            (_, false) => Kind::ExtUI,
        };
        self.convert(kind, value, from.of(to))
    }

    /// Compares integers.
    pub fn compare(self, predicate: Predicate, left: Value<'a>, right: Value<'a>) -> Value<'a> {
        self.op(Kind::CmpI, &[left, right]).keyword(predicate).value(left.ty().of(Scalar::BOOL))
    }

    /// Compares an integer with a constant.
    pub fn compare_with(self, predicate: Predicate, left: Value<'a>, right: i64) -> Value<'a> {
        self.compare(predicate, left, self.int(left.ty(), right))
    }

    /// Compares floats, by one of `arith.cmpf`'s predicates, such as `olt`.
    pub fn compare_floats(self, predicate: &str, left: Value<'a>, right: Value<'a>) -> Value<'a> {
        let number = crate::float_predicate(predicate).expect("the predicate is one of cmpf's");
        self.op(Kind::CmpF, &[left, right])
            .number(ops::CmpF::PREDICATE, number.into())
            .value(left.ty().of(Scalar::BOOL))
    }

    /// One of two values.
    pub fn select(self, condition: Value<'a>, yes: Value<'a>, no: Value<'a>) -> Value<'a> {
        self.op(Kind::Select, &[condition, yes, no]).result_types(&[yes.type_()]).build().result()
    }

    /// An `spmd` pointer moved by a constant number of bytes.
    pub fn offset(self, pointer: Value<'a>, bytes: i64) -> Value<'a> {
        if bytes == 0 { pointer } else { self.apply(Kind::PtrAdd, &[pointer, self.int(Scalar::I64, bytes)]) }
    }

    /// An `spmd` pointer moved by a signed index times `stride` bytes.
    pub fn indexed(self, pointer: Value<'a>, index: Value<'a>, stride: u64) -> Value<'a> {
        let index = self.resize(index, Scalar::I64, true);
        let bytes = if stride == 1 { index } else { self.with_constant(Kind::MulI, index, stride as i64) };
        self.apply(Kind::PtrAdd, &[pointer, bytes])
    }

    /// `spmd.load` or `spmd.vload`.
    pub fn load(self, address: Value<'a>, ty: Ty, align: u64, volatile: bool) -> Value<'a> {
        self.start_load(address, ty, align, volatile).value(ty)
    }

    /// [`Self::load`], to which more can be added.
    pub fn start_load(self, address: Value<'a>, ty: Ty, align: u64, volatile: bool) -> NewOp<'a> {
        let kind = if ty.length.is_some() { Kind::VLoad } else { Kind::Load };
        self.op(kind, &[address]).access(ty.scalar, align, volatile)
    }

    /// `spmd.store` or `spmd.vstore`.
    pub fn store(self, address: Value<'a>, value: Value<'a>, align: u64, volatile: bool) {
        self.start_store(address, value, align, volatile).build();
    }

    /// [`Self::store`], to which more can be added.
    pub fn start_store(self, address: Value<'a>, value: Value<'a>, align: u64, volatile: bool) -> NewOp<'a> {
        let kind = if value.ty().length.is_some() { Kind::VStore } else { Kind::Store };
        self.op(kind, &[address, value]).access(value.scalar(), align, volatile)
    }

    /// A vector's element.
    pub fn extract(self, vector: Value<'a>, lane: usize) -> Value<'a> {
        self.op(Kind::Extract, &[vector])
            .attr(ops::Extract::STATIC_POSITION, self.i64s_attr(&[lane as i64]))
            .value(vector.scalar())
    }

    /// A vector's elements, or a scalar alone.
    pub fn elements(self, value: Value<'a>) -> Values<'a> {
        match value.ty().length {
            Some(lanes) => (0..lanes).map(|lane| self.extract(value, lane)).collect(),
            None => [value].into_iter().collect(),
        }
    }

    /// The vector with these elements.
    pub fn vector(self, elements: &[Value<'a>]) -> Value<'a> {
        self.op(Kind::FromElements, elements).value(elements[0].scalar().vector(elements.len()))
    }

    /// The inverse of [`Self::elements`].
    pub fn assemble(self, elements: &[Value<'a>], ty: Ty) -> Value<'a> {
        if ty.length.is_some() { self.vector(elements) } else { elements[0] }
    }

    /// An `scf.if`. `arm` fills each branch, the true one first, and returns what it yields.
    pub fn branch(
        self,
        condition: Value<'a>,
        results: &[Type<'a>],
        mut arm: impl FnMut(Self, bool) -> Result<Values<'a>>,
    ) -> Result<Op<'a>> {
        let branch = self.op(Kind::If, &[condition]).result_types(results).regions(2).build();
        for (region, taken) in [true, false].into_iter().enumerate() {
            let inside = self.within(branch.add_block(region));
            let yielded = arm(inside, taken)?;
            inside.op(Kind::Yield, &yielded).build();
        }
        Ok(branch)
    }
}

impl<'a> NewOp<'a> {
    /// Adds results.
    pub fn result_types(mut self, types: &[Type<'a>]) -> Self {
        types.iter().for_each(|ty| mlir!(mlirOperationStateAddResults(&mut self.state, 1, &ty.raw)));
        self
    }

    /// Adds an attribute.
    pub fn attr(mut self, name: &str, value: Attr<'a>) -> Self {
        mlir!(mlirOperationStateAddAttributes(&mut self.state, 1, &self.builder.entry(name, value)));
        self
    }

    /// Adds attributes.
    pub fn attrs(self, entries: impl IntoIterator<Item = (impl AsRef<str>, Attr<'a>)>) -> Self {
        entries.into_iter().fold(self, |op, (name, value)| op.attr(name.as_ref(), value))
    }

    /// Adds an `i64` attribute.
    pub fn number(self, name: &str, number: u64) -> Self {
        let value = self.builder.number_attr(number);
        self.attr(name, value)
    }

    /// Adds a unit attribute, if `present`.
    pub fn marked(self, name: &str, present: bool) -> Self {
        let unit = self.builder.unit_attr();
        if present { self.attr(name, unit) } else { self }
    }

    /// Adds an enumeration.
    pub fn keyword<K: Keyword>(self, case: K) -> Self {
        let value = self.builder.bits_attr(Scalar::Int(K::BITS), case.number().into());
        self.attr(K::ATTRIBUTE, value)
    }

    /// Adds the attributes of a load or store.
    pub fn access(self, element: Scalar, align: u64, volatile: bool) -> Self {
        let op = self.marked(ops::LoadOrStore::IS_VOLATILE, volatile);
        if align == crate::Access::natural_align(element) {
            op
        } else {
            op.number(ops::LoadOrStore::ALIGN, align.min(1 << 30))
        }
    }

    /// Adds the hints of a load or store.
    pub fn hints(self, hints: Hints) -> Self {
        hints.cache.into_iter().fold(self.marked(ops::LoadOrStore::IS_READ_ONLY, hints.read_only), Self::keyword)
    }

    /// Sets the fast-math or overflow flags.
    pub fn flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// Adds empty regions.
    pub fn regions(mut self, count: usize) -> Self {
        (0..count).for_each(|_| mlir!(mlirOperationStateAddOwnedRegions(&mut self.state, 1, &mlirRegionCreate())));
        self
    }

    /// Adds the blocks that a branch may go to.
    pub fn successors(mut self, blocks: &[Block<'a>]) -> Self {
        blocks.iter().for_each(|block| mlir!(mlirOperationStateAddSuccessors(&mut self.state, 1, &block.raw)));
        self
    }

    /// Inserts the operation.
    pub fn build(mut self) -> Op<'a> {
        let op = self.builder.insert(mlir!(mlirOperationCreate(&mut self.state)));
        if !self.flags.is_empty() {
            op.set_flags(self.flags);
        }
        op
    }

    /// Inserts the operation with one result, and returns that.
    pub fn value(self, ty: impl Into<Ty>) -> Value<'a> {
        let ty = self.builder.type_(ty);
        self.typed_value(ty)
    }

    /// [`Self::value`], for any MLIR type.
    pub fn typed_value(self, ty: Type<'a>) -> Value<'a> {
        self.result_types(&[ty]).build().result()
    }
}
