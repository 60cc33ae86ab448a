//! Parses, decodes and runs PTX. An input that is no module is taken as the body of an entry.

#![no_main]

use kopt_runtime::sim::{self, Options, Schedule};
use kopt_runtime::{Argument, Launch, ptx};

const BUFFER_BYTES: usize = 1024;

/// The registers are those of the simulator's tests, whose statements are the seeds.
const PRELUDE: &str = ".version 8.6 .shared .align 16 .b8 tile[4096]; .entry k(.param .u64 buffer) {
    .reg .pred p, p<3>; .reg .b16 h, h<3>; .reg .b32 t, r, r<4>; .reg .b64 data, mine, d, d<3>;
    ld.param.u64 data, [buffer]; mov.u32 t, %tid.x; mad.wide.u32 mine, t, 4, data;";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let whole = if text.contains(".version") { text.into() } else { format!("{PRELUDE}{text};}}") };
    let Ok(module) = ptx::Module::parse(&whole) else { return };
    let Some(entry) = module.entries().next() else { return };
    let mut launch = Launch::new(&entry.name, [2, 1, 1], entry.required_block.unwrap_or([37, 1, 1]));
    launch.shared_bytes = 256;
    let arguments = Vec::from_iter(entry.parameters.iter().map(|parameter| match parameter.size {
        8 => Argument::Pointer { buffer: 0, offset: 0 },
        size => Argument::Bytes(Vec::from_iter((0..size).map(|index| if index == 0 { 5 } else { 0 }))),
    }));
    let mut options = Options::default();
    options.step_limit = 2000;
    options.schedule = [Schedule::Together, Schedule::Apart, Schedule::Alone][text.len() % 3];
    (options.counts, options.barriers_by_source) = (text.len() % 5 == 0, text.len() % 2 == 0);
    let mut buffers = [vec![0; BUFFER_BYTES]];
    if let Err(fault) = sim::run(&module, &launch, &arguments, &mut buffers, options) {
        assert!(!fault.to_string().is_empty());
    }
    assert_eq!(buffers[0].len(), BUFFER_BYTES);
});
