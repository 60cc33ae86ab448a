//! `random_kernels COUNT FOLDER` writes the first random kernels of the tests to files, each with a `RUN:` line.

#[allow(dead_code, unused_imports, reason = "only the tests run and shrink kernels")]
#[path = "../tests/random"]
mod generator {
    pub mod arithmetic;
    pub mod control;
    pub mod dice;
    pub mod idioms;
    pub mod indices;
    pub mod kernel;
    pub mod lanes;
    pub mod matrices;
    pub mod memory;
    pub mod pairs;
    pub mod trial;
    pub mod values;
    pub mod warps;
}

use std::{env, error::Error, fs, path::Path};

use generator::*;

fn main() -> Result<(), Box<dyn Error>> {
    let [count, folder]: [String; 2] =
        Vec::from_iter(env::args().skip(1)).try_into().or(Err("the arguments are COUNT FOLDER"))?;
    for seed in 0..count.parse()? {
        let (case, _) = kernel::generate(dice::Dice::seeded(seed));
        fs::write(Path::new(&folder).join(format!("{seed}.mlir")), case.as_test())?;
    }
    Ok(())
}
