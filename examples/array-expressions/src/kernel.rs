//! An expression as an `spmd` kernel.

use kopt::mlir::{
    melior::{
        Context,
        dialect::{arith, func, scf},
        ir::{
            Attribute, Block, BlockLike, Identifier, Location, Module, Operation, Region, RegionLike, Type, Value,
            attribute::{FloatAttribute, IntegerAttribute, StringAttribute, TypeAttribute},
            operation::OperationMutLike,
            r#type::{FunctionType, IntegerType},
        },
    },
    spmd::{self, Axis, Space},
};

use crate::Expression;

pub const NAME: &str = "evaluate";

/// `evaluate(result, arrays…, length)`, with one instance for each element.
pub fn build<'c>(context: &'c Context, expression: &Expression, array_count: usize) -> Module<'c> {
    let at = Location::unknown(context);
    let (pointer, long) = (spmd::pointer_type(context, Space::Global), IntegerType::new(context, 64).into());
    let types = [vec![pointer; 1 + array_count], vec![long]].concat();
    let body = Block::new(&types.iter().map(|&ty| (ty, at)).collect::<Vec<_>>());
    let parameter = |position| Value::from(body.argument(position).expect("the block has it"));

    let index = append(&body, spmd::global_id(context, long, spmd::keyword(context, Axis::X), at));
    let is_inside =
        append(&body, arith::cmpi(context, arith::CmpiPredicate::Ult, index, parameter(types.len() - 1), at));

    let inside = Block::new(&[]);
    let size = append(&inside, arith::constant(context, IntegerAttribute::new(long, 4).into(), at));
    let offset = append(&inside, arith::muli(index, size, at));
    let address = |position| append(&inside, spmd::ptradd(context, pointer, parameter(position), offset, at));
    let load = |position| append(&inside, spmd::load(context, Type::float32(context), address(position), at));
    let value = emit(context, &inside, expression, &(1..=array_count).map(load).collect::<Vec<_>>());
    inside.append_operation(spmd::store(context, address(0), value, at).into());
    inside.append_operation(scf::r#yield(&[], at));

    body.append_operation(scf::r#if(is_inside, &[], region(inside), Region::new(), at));
    body.append_operation(func::r#return(&[], at));

    let (name, ty) = (StringAttribute::new(context, NAME), FunctionType::new(context, &types, &[]));
    let marks = [(Identifier::new(context, "spmd.kernel"), Attribute::unit(context))];
    let module = Module::new(at);
    module.body().append_operation(func::func(context, name, TypeAttribute::new(ty.into()), region(body), &marks, at));
    module
}

fn emit<'c, 'b>(
    context: &'c Context,
    block: &'b Block<'c>,
    expression: &Expression,
    elements: &[Value<'c, 'b>],
) -> Value<'c, 'b> {
    let at = Location::unknown(context);
    let operand = |expression| emit(context, block, expression, elements);
    let mut operation = match expression {
        Expression::Array(array) => return elements[*array],
        Expression::Number(number) => {
            let number = FloatAttribute::new(context, Type::float32(context), f64::from(*number));
            return append(block, arith::constant(context, number.into(), at));
        }
        Expression::Sum(terms) => arith::addf(operand(&terms[0]), operand(&terms[1]), at),
        Expression::Product(factors) => arith::mulf(operand(&factors[0]), operand(&factors[1]), at),
    };
    // This lets kopt fuse products with sums.
    operation.set_attribute("fastmath", Attribute::parse(context, "#arith.fastmath<contract>").expect("it is valid"));
    append(block, operation)
}

fn append<'c, 'b>(block: &'b Block<'c>, operation: impl Into<Operation<'c>>) -> Value<'c, 'b> {
    block.append_operation(operation.into()).result(0).expect("it has a result").into()
}

fn region(block: Block<'_>) -> Region<'_> {
    let region = Region::new();
    region.append_block(block);
    region
}
