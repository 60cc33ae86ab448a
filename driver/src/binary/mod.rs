//! `gpu-to-binary`: compiles each `gpu.module` alone, and puts a `gpu.binary` of its PTX in its place.

mod chooser;
mod dispatch;
mod parameters;
mod real;

use kopt_dialects::{Attr, Builder, Context, Module, Op, Result, names};
use kopt_frontends::gpu::{self, Launch};
use kopt_lowering::{cuda::Toolkit, ptx};
use kopt_runtime::{host::Signature, plan::Plan};

use crate::{
    Chip, Options, Pipeline, PtxVersion,
    outcome::Outcome,
    pipelines::{self, Form, Stage},
    signatures,
    steps::{Settings, Stepper},
};

/// What a `gpu.module` became.
struct Binary {
    chip: Chip,
    ptx: String,
    signatures: Vec<Signature>,
    plan: Plan,
}

/// Changes `module`, and describes its kernels. A name that clashes is given as `MODULE::NAME`.
pub(crate) fn compile(
    context: &Context,
    module: &mut Module<'_>,
    options: &Options,
    stepper: &mut Stepper<'_>,
) -> Outcome<(Vec<Signature>, Plan)> {
    if !module.edit(gpu::has_gpu_module) {
        return Err(module.edit(|top| top.error("gpu-to-binary needs a gpu.module or a gpu.launch")).into());
    }
    let needs = module.edit(gpu::needs_upstream_reduction);
    stepper.run(module, &[Stage::new(Pipeline::GpuToBinary, pipelines::gpu::outline(needs))])?;

    // Launches are read in a copy, so that the host code passes through as it is.
    let mut copy = context.parse(module.edit(|top| top.print_alone()).as_bytes(), "")?;
    stepper.run(&mut copy, &[Stage::new(Pipeline::GpuToBinary, pipelines::gpu::read_launches(options, needs))])?;
    let sources = copy.edit(|top| -> Result<Vec<_>> {
        let chosen = gpu::choose_modules(top, options.module.as_deref())?;
        chosen.into_iter().map(|gpu| Ok((gpu.print_alone(), chip_of(top, gpu)?))).collect()
    })?;
    let compiled = sources.into_iter().map(|(text, chip)| compile_device(context, &text, chip, options, stepper));
    let binaries = compiled.collect::<Outcome<Vec<_>>>()?;

    Ok(module.edit(|top| -> Result<_> {
        let chosen = gpu::choose_modules(top, options.module.as_deref())?;
        let (mut signatures, mut kernels) = (Vec::new(), Vec::new());
        for (gpu, binary) in chosen.into_iter().zip(&binaries) {
            let qualify = |name: &mut String| {
                if binaries.iter().flat_map(|binary| &binary.signatures).filter(|it| it.name == *name).count() > 1 {
                    *name = format!("{}::{name}", gpu.symbol());
                }
            };
            let (mut own_signatures, mut own_kernels) = (binary.signatures.clone(), binary.plan.kernels.clone());
            own_signatures.iter_mut().for_each(|signature| qualify(&mut signature.name));
            own_kernels.iter_mut().for_each(|kernel| qualify(&mut kernel.name));
            signatures.extend(own_signatures);
            kernels.extend(own_kernels);
            for launch in Launch::all(gpu) {
                dispatch::rewrite(launch, gpu, &binary.plan, options);
            }
            replace(gpu, binary);
        }
        top.remove_attr(names::CHIP);
        Ok((signatures, Plan::new(kernels)))
    })?)
}

/// The first of a `gpu.module`'s NVVM targets that kopt knows.
pub(crate) fn named_chip(gpu: Op<'_>) -> Option<Chip> {
    let named = |target: Attr<'_>| {
        let text = target.to_string();
        let chip = text.strip_prefix("#nvvm.target")?.split_once("chip = \"")?.1.split('"').next()?;
        chip.parse().ok()
    };
    gpu.attr("targets")?.members().into_iter().find_map(named)
}

/// The chip that was asked for, or else the module's own, or else the default.
fn chip_of(top: Op<'_>, gpu: Op<'_>) -> Result<Chip> {
    named_chip(gpu).filter(|_| top.attr(names::CHIP).is_none()).map_or_else(|| top.chip(), Ok)
}

fn compile_device(
    context: &Context,
    text: &str,
    chip: Chip,
    options: &Options,
    stepper: &mut Stepper<'_>,
) -> Outcome<Binary> {
    let mut module = context.parse(text.as_bytes(), "")?;
    let form = module.edit(|top| {
        top.set_attr(names::CHIP, Builder::at_end(top.body(), top.location()).string_attr(&chip.to_string()));
        Form::Gpu { needs_reduction: gpu::needs_upstream_reduction(top) }
    });
    let device_options = Options { pipeline: Pipeline::SpmdToNvvm, module: None, ..options.clone() };
    let stages = pipelines::stages(form, &device_options);
    let (on_spmd, lowering) = pipelines::split_at_lowering(&stages);
    stepper.settings = Settings::new(&device_options, chip);
    stepper.run(&mut module, on_spmd)?;
    let (signatures, plan) = (module.edit(signatures::read), module.edit(kopt_passes::plan::read_plan)?);
    stepper.run(&mut module, lowering)?;
    let version = module.edit(|top| PtxVersion::for_module(top, options.ptx_version))?;
    let toolkit = Toolkit::new(options.cuda_home.as_deref());
    Ok(Binary { chip, ptx: ptx::emit(&mut module, chip, version, &toolkit, |_| {})?, signatures, plan })
}

fn replace(gpu: Op<'_>, binary: &Binary) {
    let builder = Builder::before(gpu);
    builder.load_dialect("nvvm");
    // `O` is the level that the driver's compiler works at.
    let (chip, text) = (binary.chip, builder.string_attr(&binary.ptx));
    let object =
        format!("#gpu.object<#nvvm.target<chip = \"{chip}\">, properties = {{O = 4 : i32}}, assembly = {text}>");
    (builder.named("gpu.binary", &[]).attr("sym_name", builder.string_attr(gpu.symbol())))
        .attr("offloadingHandler", builder.parse_attr("#gpu.select_object"))
        .attr("objects", builder.array_attr(&[builder.parse_attr(&object)]))
        .build();
    gpu.erase();
}
