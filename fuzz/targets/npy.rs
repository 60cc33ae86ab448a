//! Reads a `.npy` file, which must come back the same when it is written and read again.

#![no_main]

use kopt_runtime::host::Buffer;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(buffer) = Buffer::read_npy(file) else { return };
    let mut copy = Vec::new();
    buffer.write_npy(&mut copy).unwrap();
    assert_eq!(Buffer::read_npy(&copy[..]).unwrap(), buffer);
});
