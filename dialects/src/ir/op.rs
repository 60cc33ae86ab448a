//! Operations.

use std::iter::successors;

use mlir_sys::*;
use smallvec::SmallVec;

use super::{Attr, Block, ERASED, Location, Value, Values, change, handle, mlir};
use crate::{Diagnostic, Flags, Keyword, Kind, Reported, ffi};

handle! {
    /// An operation.
    Op(MlirOperation)
}

impl<'a> Op<'a> {
    /// Its full name.
    pub fn name(self) -> &'a str {
        std::str::from_utf8(mlir!(ffi::bytes(mlirIdentifierStr(mlirOperationGetName(self.raw))))).unwrap_or("?")
    }

    /// Which operation it is.
    pub fn kind(self) -> Kind {
        Kind::of_class(mlir!(ffi::koptClass(self.raw)).addr(), || self.name())
    }

    /// Where it came from.
    pub fn location(self) -> Location<'a> {
        Location::wrap(mlir!(mlirOperationGetLocation(self.raw)))
    }

    /// Sets its source location.
    pub fn set_location(self, location: Location<'a>) {
        mlir!(mlirOperationSetLocation(self.raw, location.0.to_raw()));
    }

    /// An error at its source location, or at that of the nearest ancestor that has one.
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        let placed = self.ancestors().find(|op| op.location().place().is_some_and(|place| place.line > 0));
        let function = self.ancestors().find(|op| op.name().ends_with(".func")).map(|op| op.symbol().to_owned());
        Diagnostic { function, ..Diagnostic::at(placed.unwrap_or(self).location(), message) }
    }

    /// The error for an operation that kopt cannot compile.
    pub fn unsupported(self) -> Diagnostic {
        self.error(format!("unsupported operation '{}'", self.name()))
    }

    /// Its operands.
    pub fn operands(self) -> Values<'a> {
        self.values(ffi::koptOperands)
    }

    #[inline]
    fn values(self, fill: ffi::FillValues) -> Values<'a> {
        let wrap = |raw| Value::wrap(raw).expect("the operation is not erased");
        // Room that is not filled holds any handle that is not null, and is never read.
        let unused = MlirValue { ptr: self.raw.ptr };
        let mut few = [unused; 4];
        let count = mlir!(fill(self.raw, few.as_mut_ptr(), few.len()));
        if count <= few.len() {
            return Values::from_buf_and_len(few.map(wrap), count);
        }
        let mut all = vec![unused; count];
        mlir!(fill(self.raw, all.as_mut_ptr(), count));
        all.into_iter().map(wrap).collect()
    }

    /// One operand.
    pub fn operand(self, index: usize) -> Value<'a> {
        assert!(index < mlir!(mlirOperationGetNumOperands(self.raw)) as usize, "{} lacks that operand", self.name());
        Value::wrap(mlir!(mlirOperationGetOperand(self.raw, index as isize))).expect("the operation is not erased")
    }

    /// Replaces all its operands.
    pub fn set_operands(self, operands: &[Value<'a>]) {
        let raw: SmallVec<[_; 4]> = operands.iter().map(|operand| operand.raw).collect();
        change!(mlirOperationSetOperands(self.raw, raw.len() as isize, raw.as_ptr()));
    }

    /// Its results.
    pub fn results(self) -> Values<'a> {
        self.values(ffi::koptResults)
    }

    /// Its first result.
    pub fn result(self) -> Value<'a> {
        self.nth_result(0)
    }

    /// One result.
    pub fn nth_result(self, index: usize) -> Value<'a> {
        assert!(index < mlir!(mlirOperationGetNumResults(self.raw)) as usize, "{} lacks that result", self.name());
        Value::wrap(mlir!(mlirOperationGetResult(self.raw, index as isize))).expect("it is in range")
    }

    /// An attribute, inherent or not.
    pub fn attr(self, name: &str) -> Option<Attr<'a>> {
        Attr::wrap(mlir!(mlirOperationGetAttributeByName(self.raw, ffi::lend(name))))
    }

    /// An integer attribute.
    pub fn number(self, name: &str) -> Option<u64> {
        self.attr(name)?.bits()
    }

    /// The numbers in an array attribute.
    pub fn integers(self, name: &str) -> Vec<i64> {
        self.attr(name).map(Attr::integers).unwrap_or_default()
    }

    /// An enumeration that this kind of operation always has.
    pub fn keyword<K: Keyword>(self) -> K {
        K::ALL[self.number(K::ATTRIBUTE).expect("the verifier requires the keyword") as usize]
    }

    /// The symbol that it defines, or nothing.
    pub fn symbol(self) -> &'a str {
        self.attr("sym_name").and_then(Attr::text).unwrap_or_default()
    }

    /// All its attributes.
    pub fn attrs(self) -> Vec<(&'a str, Attr<'a>)> {
        let count = mlir!(mlirOperationGetNumAttributes(self.raw));
        (0..count).filter_map(|index| Attr::named(mlir!(mlirOperationGetAttribute(self.raw, index)))).collect()
    }

    /// Sets an attribute.
    pub fn set_attr(self, name: &str, value: Attr<'a>) {
        change!(mlirOperationSetAttributeByName(self.raw, ffi::lend(name), value.raw));
    }

    /// Removes an attribute, if it is there.
    pub fn remove_attr(self, name: &str) {
        change!(mlirOperationRemoveAttributeByName(self.raw, ffi::lend(name)));
    }

    /// Its fast-math or overflow flags.
    pub fn flags(self) -> Flags {
        Flags::from_bits_truncate(mlir!(ffi::koptFlags(self.raw)))
    }

    /// Sets those of the flags that this kind of operation takes.
    pub fn set_flags(self, flags: Flags) {
        change!(ffi::koptSetFlags(self.raw, flags.bits()));
    }

    /// Whether it has no side effect and cannot fault, so that it may be speculated.
    pub fn is_pure(self) -> bool {
        mlir!(ffi::koptIsPure(self.raw))
    }

    /// Whether it neither reads nor writes memory. It may still fault or not terminate.
    pub fn is_effect_free(self) -> bool {
        mlir!(ffi::koptIsEffectFree(self.raw))
    }

    /// Whether it is trivially dead: unused, and with no observable effect.
    pub fn is_dead(self) -> bool {
        mlir!(ffi::koptIsDead(self.raw))
    }

    /// The block that holds it.
    pub fn block(self) -> Option<Block<'a>> {
        Block::wrap(mlir!(mlirOperationGetBlock(self.raw)))
    }

    /// The operation that holds it.
    pub fn parent(self) -> Option<Self> {
        self.block()?.parent()
    }

    /// Itself, then its ancestors, outward.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |op| op.parent())
    }

    /// Whether `value` is defined in one of its regions.
    pub fn defines_inside(self, value: Value<'a>) -> bool {
        value.block().and_then(Block::parent).is_some_and(|ancestor| ancestor.ancestors().any(|op| op == self))
    }

    /// The operation after it.
    pub fn next(self) -> Option<Self> {
        self.block().and_then(|_| Self::wrap(mlir!(mlirOperationGetNextInBlock(self.raw))))
    }

    /// The blocks that a branch may go to.
    pub fn successors(self) -> Vec<Block<'a>> {
        let count = mlir!(mlirOperationGetNumSuccessors(self.raw));
        (0..count).filter_map(|index| Block::wrap(mlir!(mlirOperationGetSuccessor(self.raw, index)))).collect()
    }

    /// The number of its regions.
    pub fn region_count(self) -> usize {
        mlir!(mlirOperationGetNumRegions(self.raw)) as usize
    }

    fn region(self, index: usize) -> MlirRegion {
        assert!(index < self.region_count(), "{} lacks that region", self.name());
        mlir!(mlirOperationGetRegion(self.raw, index as isize))
    }

    /// The first block of a region, unless that is empty.
    pub fn entry(self, region: usize) -> Option<Block<'a>> {
        Block::wrap(mlir!(mlirRegionGetFirstBlock(self.region(region))))
    }

    /// The first block of its first region.
    pub fn body(self) -> Block<'a> {
        self.entry(0).expect("the region is not empty")
    }

    /// The blocks of all its regions.
    pub fn blocks(self) -> SmallVec<[Block<'a>; 2]> {
        if self.region_count() == 0 {
            return SmallVec::new();
        }
        let next = |block: &Block<'a>| Block::wrap(mlir!(mlirBlockGetNextInRegion(block.raw)));
        (0..self.region_count()).flat_map(|region| successors(self.entry(region), next)).collect()
    }

    /// Appends an empty block to a region.
    pub fn add_block(self, region: usize) -> Block<'a> {
        let region = self.region(region);
        let block = mlir!(mlirBlockCreate(0, std::ptr::null(), std::ptr::null()));
        change!(mlirRegionAppendOwnedBlock(region, block));
        Block::wrap(block).expect("a block was made")
    }

    /// Moves a block from another operation to the end of a region.
    pub fn adopt_block(self, region: usize, block: Block<'a>) {
        let region = self.region(region);
        mlir!(mlirBlockDetach(block.raw));
        change!(mlirRegionAppendOwnedBlock(region, block.raw));
    }

    /// Moves the blocks of each of `other`'s regions into its own empty ones.
    pub fn take_regions(self, other: Self) {
        for index in 0..self.region_count() {
            assert!(self.entry(index).is_none(), "taking a body would free the blocks that are there");
            change!(mlirRegionTakeBody(self.region(index), other.region(index)));
        }
    }

    /// All the operations nested in it, in pre-order.
    pub fn walk(self) -> Vec<Self> {
        match self.blocks()[..] {
            [block] => block.walk(),
            ref blocks => blocks.iter().flat_map(|block| block.walk()).collect(),
        }
    }

    /// Moves it to just before `other`.
    pub fn move_before(self, other: Self) {
        assert!(self.block().is_some() && other.block().is_some(), "an erased operation cannot move");
        change!(mlirOperationMoveBefore(self.raw, other.raw));
    }

    /// Moves it to the end of `block`.
    pub fn move_to_end(self, block: Block<'a>) {
        assert!(self.block().is_some(), "an erased operation cannot move");
        change!(mlirOperationRemoveFromParent(self.raw));
        change!(mlirBlockAppendOwnedOperation(block.raw, self.raw));
    }

    /// Replaces all uses of its results with `values`, and erases it.
    pub fn replace_with(self, values: &[Value<'a>]) {
        let results = self.results();
        assert_eq!(results.len(), values.len(), "{} has another number of results", self.name());
        results.into_iter().zip(values).for_each(|(result, &value)| result.replace_with(value));
        self.erase();
    }

    /// Takes it out of the IR. Its results must be unused.
    pub fn erase(self) {
        assert!(self.block().is_some(), "{} is erased twice", self.name());
        assert!(!self.results().into_iter().any(Value::is_used), "{} is erased while in use", self.name());
        mlir!(ffi::koptDropReferences(self.raw));
        change!(mlirOperationRemoveFromParent(self.raw));
        ERASED.with_borrow_mut(|erased| erased.push(self.raw));
    }

    /// Checks it and all that it holds.
    pub fn verify(self) -> Result<(), Reported> {
        if mlir!(mlirOperationVerify(self.raw)) { Ok(()) } else { Err(Reported) }
    }

    /// It as text, with source locations or without.
    pub fn print(self, locations: bool) -> String {
        let flags = mlir!(mlirOpPrintingFlagsCreate());
        mlir!(mlirOpPrintingFlagsEnableDebugInfo(flags, locations, false));
        let text = ffi::printed(|callback, state| mlir!(mlirOperationPrintWithFlags(self.raw, flags, callback, state)));
        mlir!(mlirOpPrintingFlagsDestroy(flags));
        text
    }
}
