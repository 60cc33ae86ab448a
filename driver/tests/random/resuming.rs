//! Every dump resumes to the same PTX: those of each example, and some of random kernels.

use std::{fs, path::Path};

use kopt::{Language, Options, Source};

use crate::{dice::Dice, kernel};

/// Resumes every `stride`th dump.
fn resume_dumps(source: &Source, options: &Options, stride: usize, name: &str) {
    let mut dumps = Vec::new();
    let whole = kopt::Compiler::new().compile_observed(source, options, |step| {
        let language = if step.extension() == "ll" { Language::Llvm } else { Language::Mlir };
        dumps.push((format!("{}-{}", step.number(), step.name()), Source::text(step.text(), language)));
    });
    let ptx = whole.ptx().unwrap_or_else(|| panic!("{name}: {:?}", whole.diagnostics));
    assert!(dumps.len() > 20);
    for (step, dump) in dumps.into_iter().skip(ptx.len() % stride).step_by(stride) {
        let mut options = Options::default();
        options.start_after = Some(step.clone());
        let resumed = kopt::compile(&dump, &options);
        assert!(resumed.ptx() == Some(ptx), "{name} differs after {step}: {:?}", resumed.diagnostics);
    }
}

#[test]
fn every_dump_of_every_example() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("examples");
    let mut count = 0;
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let language = match path.extension().and_then(|extension| extension.to_str()) {
            Some("cl") => Language::OpenCl,
            Some("mlir") => Language::Mlir,
            _ => continue,
        };
        let mut options = Options::default();
        (options.line_tables, options.plan) = (count % 2 == 0, language == Language::OpenCl);
        resume_dumps(&Source::file(&path, language).unwrap(), &options, 1, &path.display().to_string());
        count += 1;
    }
    assert!(count >= 8);
}

#[test]
fn dumps_of_random_kernels() {
    for seed in 0..std::env::var("KOPT_RESUMED").map_or(6, |count| count.parse().unwrap()) {
        let (case, _) = kernel::generate(Dice::seeded(seed));
        let mut options = crate::trial::options(&case);
        options.line_tables = seed % 2 == 0;
        resume_dumps(&Source::text(case.text, Language::Mlir), &options, 9, &format!("seed {seed}"));
    }
}
