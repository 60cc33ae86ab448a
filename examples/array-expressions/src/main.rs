//! A small compiler for expressions over arrays. Each becomes one kernel, with no temporary array.

mod kernel;
mod run;

use std::{error::Error, ops};

use kopt::{
    Compiler, Options, Source,
    mlir::{self, melior::Context},
};

/// A value for each element.
#[derive(Clone)]
enum Expression {
    Array(usize),
    Number(f32),
    Sum(Box<[Self; 2]>),
    Product(Box<[Self; 2]>),
}

impl ops::Add for Expression {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::Sum(Box::new([self, other]))
    }
}

impl ops::Mul for Expression {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::Product(Box::new([self, other]))
    }
}

impl Expression {
    fn at(&self, arrays: &[Vec<f32>], index: usize) -> f32 {
        match self {
            Self::Array(array) => arrays[*array][index],
            Self::Number(number) => *number,
            Self::Sum(terms) => terms.iter().map(|term| term.at(arrays, index)).sum(),
            Self::Product(factors) => factors.iter().map(|factor| factor.at(arrays, index)).product(),
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    use Expression::{Array, Number};
    let context = Context::new();
    mlir::register(&context);
    let compiler = Compiler::new();

    // Small integers, so that fusing changes no result.
    let arrays = [3, 5].map(|period| (0..1000).map(|index| (index % period) as f32).collect::<Vec<_>>());
    for (text, expression) in [
        ("2a + b", Number(2.0) * Array(0) + Array(1)),
        ("(a + 1)(ab + 3)", (Array(0) + Number(1.0)) * (Array(0) * Array(1) + Number(3.0))),
    ] {
        let module = kernel::build(&context, &expression, arrays.len());
        let compilation = compiler.compile(&Source::module(&module), &Options::default()).accepted()?;
        let ptx = compilation.ptx().ok_or("the default pipeline gives PTX")?;

        let result = run::launch(ptx, kernel::NAME, &arrays)?;
        let expected: Vec<_> = (0..result.len()).map(|index| expression.at(&arrays, index)).collect();
        assert_eq!(result, expected);
        println!("{text}: {} fma, {:?}", ptx.matches("fma.rn").count(), &result[..6]);
    }
    Ok(())
}
