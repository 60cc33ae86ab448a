//! Orders a launch with the other work on its arrays.

use pyo3::prelude::*;

use super::{Entered, api::*};
use crate::errors::Error;

/// What `_streams.py` has found out.
#[derive(FromPyObject)]
pub(crate) struct Streams(
    /// The launch's own.
    Handle,
    /// Those of its arrays that are on others.
    Vec<Handle>,
    /// Whether an array's owner has no stream that could wait for the launch, so that the host must.
    bool,
);

impl Default for Streams {
    fn default() -> Self {
        Self(DEFAULT_STREAM, Vec::new(), false)
    }
}

impl Streams {
    /// Has `launch` queue its work after all that is on the other streams, and before all that comes later.
    pub(super) fn order(&self, _: &Entered, launch: impl FnOnce(Handle) -> Result<(), Error>) -> Result<(), Error> {
        let &Self(own, ref others, host_waits) = self;
        others.iter().try_for_each(|&other| wait(own, other))?;
        launch(own)?;
        others.iter().try_for_each(|&other| wait(other, own))?;
        if host_waits && !is_capturing(own)? {
            // SAFETY: the caller has given this stream.
            unsafe { cuStreamSynchronize(own) }.or_say("the kernel stopped on the GPU")?;
        }
        Ok(())
    }
}

fn is_capturing(stream: Handle) -> Result<bool, Error> {
    let mut status = 0;
    // SAFETY: it writes one integer.
    unsafe { cuStreamIsCapturing(stream, &mut status) }.or_say("cannot use the stream").map(|()| status != 0)
}

/// Makes the later work of `waiter` wait for the present work of `stream`.
fn wait(waiter: Handle, stream: Handle) -> Result<(), Error> {
    let (mut event, what) = (0, "cannot order the arrays' streams");
    // SAFETY: the event is destroyed once, and the driver keeps what a waiting stream needs of it.
    unsafe {
        cuEventCreate(&mut event, EVENT_DISABLE_TIMING).or_say(what)?;
        let recorded = cuEventRecord(event, stream).or_say(what);
        let outcome = recorded.and_then(|()| cuStreamWaitEvent(waiter, event, 0).or_say(what));
        _ = cuEventDestroy_v2(event);
        outcome
    }
}
