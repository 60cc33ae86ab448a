//! Values and blocks.

use std::{ffi::c_void, iter::successors};

use mlir_sys::*;
use smallvec::SmallVec;

use super::{Location, Op, Scalar, Ty, Type, change, handle, mlir};
use crate::{Kind, ffi, ops};

/// A short list of values.
pub type Values<'a> = SmallVec<[Value<'a>; 4]>;

handle! {
    /// An operation's result, or a block's argument.
    Value(MlirValue)
}

impl<'a> Value<'a> {
    /// Its MLIR type.
    pub fn type_(self) -> Type<'a> {
        Type::expect(mlir!(mlirValueGetType(self.raw)))
    }

    /// Changes its type, and nothing else.
    pub fn set_type(self, ty: Type<'a>) {
        change!(mlirValueSetType(self.raw, ty.raw));
    }

    /// Its type's plain description.
    pub fn ty(self) -> Ty {
        mlir!(ffi::koptValueTypeParts(self.raw)).into()
    }

    /// Its type, or a vector's element type.
    pub fn scalar(self) -> Scalar {
        self.ty().scalar
    }

    /// Where it is defined in the source.
    pub fn location(self) -> Location<'a> {
        Location::wrap(mlir!(mlirValueGetLocation(self.raw)))
    }

    /// The operation whose result it is.
    pub fn def(self) -> Option<Op<'a>> {
        Op::wrap(mlir!(ffi::koptDefinition(self.raw)))
    }

    /// The operation whose result it is, if that is of this kind.
    pub fn def_of(self, kind: Kind) -> Option<Op<'a>> {
        self.def().filter(|op| op.kind() == kind)
    }

    /// The block that defines it.
    pub fn block(self) -> Option<Block<'a>> {
        match self.def() {
            Some(op) => op.block(),
            None => Block::wrap(mlir!(mlirBlockArgumentGetOwner(self.raw))),
        }
    }

    /// Its number among its operation's results or its block's arguments.
    pub fn position(self) -> usize {
        (match self.def() {
            Some(_) => mlir!(mlirOpResultGetResultNumber(self.raw)),
            None => mlir!(mlirBlockArgumentGetArgNumber(self.raw)),
        }) as usize
    }

    /// The bits of a scalar constant, zero-extended.
    pub fn constant(self) -> Option<u64> {
        ops::Constant::of(self.def()?)?.value().bits()
    }

    /// An integer constant, as a signed number.
    pub fn signed_constant(self) -> Option<i64> {
        self.constant().map(|bits| self.scalar().signed(bits))
    }

    /// Each operation that uses it, with the operand's number.
    pub fn uses(self) -> Vec<(Op<'a>, usize)> {
        self.each_use().collect()
    }

    /// Its use, if it has just one. This takes constant time.
    pub fn only_use(self) -> Option<(Op<'a>, usize)> {
        let mut uses = self.each_use();
        uses.next().filter(|_| uses.next().is_none())
    }

    fn each_use(self) -> impl Iterator<Item = (Op<'a>, usize)> {
        let live = |operand| (!mlir!(mlirOpOperandIsNull(operand))).then_some(operand);
        successors(live(mlir!(mlirValueGetFirstUse(self.raw))), move |&operand| {
            live(mlir!(mlirOpOperandGetNextUse(operand)))
        })
        .filter_map(|operand| {
            let user = Op::wrap(mlir!(mlirOpOperandGetOwner(operand)))?;
            Some((user, mlir!(mlirOpOperandGetOperandNumber(operand)) as usize))
        })
    }

    /// Whether anything uses it.
    pub fn is_used(self) -> bool {
        !mlir!(mlirOpOperandIsNull(mlirValueGetFirstUse(self.raw)))
    }

    /// Replaces all its uses with `other`.
    pub fn replace_with(self, other: Self) {
        if self != other {
            change!(mlirValueReplaceAllUsesOfWith(self.raw, other.raw));
        }
    }
}

handle! {
    /// A list of operations.
    Block(MlirBlock)
}

impl<'a> Block<'a> {
    /// Its arguments.
    pub fn arguments(self) -> Values<'a> {
        let count = mlir!(mlirBlockGetNumArguments(self.raw));
        (0..count).filter_map(|index| Value::wrap(mlir!(mlirBlockGetArgument(self.raw, index)))).collect()
    }

    /// One argument.
    pub fn argument(self, index: usize) -> Value<'a> {
        assert!(index < mlir!(mlirBlockGetNumArguments(self.raw)) as usize, "the block lacks that argument");
        Value::wrap(mlir!(mlirBlockGetArgument(self.raw, index as isize))).expect("it is in range")
    }

    /// Appends an argument.
    pub fn add_argument(self, ty: Type<'a>, location: Location<'a>) -> Value<'a> {
        Value::wrap(change!(mlirBlockAddArgument(self.raw, ty.raw, location.0.to_raw())))
            .expect("an argument was added")
    }

    /// Its operations as they are now, so that the caller may edit while it iterates.
    pub fn ops(self) -> Vec<Op<'a>> {
        self.collect(false)
    }

    fn collect(self, is_deep: bool) -> Vec<Op<'a>> {
        unsafe extern "C" fn push(op: MlirOperation, found: *mut c_void) {
            // SAFETY: `found` is the vector below.
            unsafe { (*found.cast::<Vec<Op<'_>>>()).extend(Op::wrap(op)) }
        }
        let mut found = Vec::with_capacity(32);
        mlir!(ffi::koptWalk(self.raw, is_deep, push, (&raw mut found).cast()));
        found
    }

    /// Its operations but the terminator.
    pub fn body(self) -> Vec<Op<'a>> {
        let mut ops = self.ops();
        ops.pop();
        ops
    }

    /// Its first operation.
    pub fn first(self) -> Option<Op<'a>> {
        Op::wrap(mlir!(mlirBlockGetFirstOperation(self.raw)))
    }

    /// Its terminator, which every block in a function has.
    pub fn terminator(self) -> Op<'a> {
        Op::wrap(mlir!(mlirBlockGetTerminator(self.raw))).expect("the block has a terminator")
    }

    /// The operation that holds it.
    pub fn parent(self) -> Option<Op<'a>> {
        Op::wrap(mlir!(mlirBlockGetParentOperation(self.raw)))
    }

    /// Its operations and all those nested in them, in pre-order.
    pub fn walk(self) -> Vec<Op<'a>> {
        self.collect(true)
    }

    /// Dead-code elimination in this block: erases the operations that are unused and have no side effect.
    pub fn erase_dead_ops(self) {
        self.ops().into_iter().rev().filter(|op| op.is_dead()).for_each(Op::erase);
    }
}
