//! Records a launch as JSON, so that a GPU can repeat it, and plays a GPU's result back, so that kopt can judge it.

use std::{env, ffi::OsString, fs};

use kopt_runtime::{Argument, Launch};
use serde::{Deserialize, Serialize};

/// All that a driver is given for one launch, and what the simulator made of it.
#[derive(Serialize)]
pub struct Recording {
    #[serde(skip)]
    path: OsString,
    ptx: String,
    #[serde(flatten)]
    launch: Launch,
    parameters: Vec<Vec<u8>>,
    addresses: Vec<u64>,
    before: Vec<Vec<u8>>,
    after: Vec<Vec<u8>>,
    printed: String,
}

impl Recording {
    /// There is one if `KOPT_STAND_IN_RECORD` names a file for it.
    pub fn start(ptx: &str, launch: &Launch, arguments: &[Argument], buffers: &[Vec<u8>]) -> Option<Self> {
        Some(Self {
            path: env::var_os("KOPT_STAND_IN_RECORD")?,
            ptx: ptx.to_owned(),
            launch: launch.clone(),
            parameters: arguments.iter().map(|argument| argument.bytes(Argument::simulated_address)).collect(),
            addresses: (0..buffers.len()).map(Argument::simulated_address).collect(),
            before: buffers.to_vec(),
            after: Vec::new(),
            printed: String::new(),
        })
    }

    pub fn finish(mut self, buffers: &[Vec<u8>], printed: &[u8]) {
        (self.after, self.printed) = (buffers.to_vec(), String::from_utf8_lossy(printed).into_owned());
        fs::write(&self.path, serde_json::to_vec(&self).unwrap()).expect("KOPT_STAND_IN_RECORD can be written");
    }
}

#[derive(Deserialize)]
struct Answer {
    entry: String,
    after: Vec<Vec<u8>>,
}

/// Fills the buffers from the file that `KOPT_STAND_IN_PLAY` names, if that is for this launch's entry.
pub fn play(launch: &Launch, buffers: &mut [Vec<u8>]) -> bool {
    let Some(path) = env::var_os("KOPT_STAND_IN_PLAY") else { return false };
    let text = fs::read(path).expect("KOPT_STAND_IN_PLAY can be read");
    let answer: Answer = serde_json::from_slice(&text).expect("KOPT_STAND_IN_PLAY holds an entry and buffers");
    if answer.entry == launch.entry {
        assert!(answer.after.iter().map(Vec::len).eq(buffers.iter().map(Vec::len)), "the buffers are another launch's");
        buffers.clone_from_slice(&answer.after);
    }
    answer.entry == launch.entry
}
