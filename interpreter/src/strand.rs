//! Strands: the lanes of one gang that run together, and how they diverge and reconverge.
//!
//! A gang is one strand until some of its lanes must wait for others that are elsewhere. Then the rest go on as a
//! strand of their own. Strands merge again where their branch or loop ends, unless waiting there would block the gang.

use kopt_dialects::{Kind, Op};

use crate::{program::Instruction, step::Lanes, tasks::Task};

/// A block that some lanes have entered.
#[derive(Clone, Copy, Default)]
pub(crate) struct Frame<'m, 'a> {
    /// The operation that holds or called it.
    pub owner: Option<&'m Instruction<'a>>,
    pub block: usize,
    pub next: usize,
    pub active: Lanes,
    /// Lanes that belong here too, but are in another strand.
    pub absent: Lanes,
    /// The barrier at which the absent lanes wait.
    pub held_at: Option<Op<'a>>,
    /// The task that a launch is running here.
    pub launched: Option<Task>,
    /// In a `foreach`, the number of lanes that began it.
    pub stride: u32,
}

#[derive(Clone)]
pub(crate) struct Strand<'m, 'a> {
    /// The last is running. Each of the others has yet to start, or waits for those after it.
    pub frames: Vec<Frame<'m, 'a>>,
}

impl<'m, 'a> Strand<'m, 'a> {
    pub fn new(active: Lanes) -> Self {
        Self { frames: vec![Frame { active, ..Frame::default() }] }
    }

    pub fn top(&self) -> Frame<'m, 'a> {
        *self.frames.last().expect("a strand that has not finished has a frame")
    }

    /// Keeps the lanes in `kept`, and returns the strand of the others. `held_at` is the barrier that `kept` is at.
    pub fn split(&mut self, kept: Lanes, held_at: Option<Op<'a>>) -> Option<Self> {
        if self.frames[0].active.without(kept).is_empty() {
            return None;
        }
        let mut others = self.clone();
        for (ours, theirs) in self.frames.iter_mut().zip(&mut others.frames) {
            theirs.active = ours.active.without(kept);
            ours.active = ours.active.without(theirs.active);
            ours.absent = ours.absent.with(theirs.active);
            theirs.absent = theirs.absent.with(ours.active);
            theirs.held_at = theirs.held_at.or(held_at.filter(|_| !ours.active.is_empty()));
        }
        [&mut self.frames, &mut others.frames].into_iter().for_each(|all| all.retain(|it| !it.active.is_empty()));
        Some(others)
    }

    /// Takes out lanes that have finished.
    pub fn remove(&mut self, lanes: Lanes) {
        self.frames.iter_mut().for_each(|frame| frame.active = frame.active.without(lanes));
        self.frames.retain(|frame| !frame.active.is_empty());
    }

    /// The frames that the running lanes are in, from the outermost.
    fn path(&self) -> impl Iterator<Item = &Frame<'m, 'a>> {
        let running = self.top().active;
        self.frames.iter().filter(move |frame| running.without(frame.active).is_empty())
    }

    /// Where it is. Of two strands, the one that the other may be waiting for has the lesser position.
    pub fn position(&self) -> Vec<(usize, usize)> {
        self.path().map(|frame| (frame.block, frame.next)).chain([(usize::MAX, 0)]).collect()
    }

    /// The calls that it is in.
    pub fn calls(&self) -> impl Iterator<Item = Op<'a>> {
        let owners = self.path().filter_map(|frame| frame.owner);
        owners.filter(|owner| matches!(owner.kind, Kind::Call | Kind::Launch)).map(|call| call.op)
    }

    /// Takes in a strand that has the same position.
    pub fn merge(&mut self, other: Self) {
        let (ours, theirs) = (self.top().active, other.top().active);
        let (mut own, mut merged) = (std::mem::take(&mut self.frames).into_iter(), Vec::new());
        for frame in other.frames {
            if !theirs.without(frame.active).is_empty() {
                merged.push(frame);
                continue;
            }
            for mut twin in own.by_ref() {
                let is_on_path = ours.without(twin.active).is_empty();
                if is_on_path {
                    twin.active = twin.active.with(frame.active);
                    twin.absent = twin.absent.with(frame.absent).without(twin.active);
                    twin.held_at = twin.held_at.or(frame.held_at);
                }
                merged.push(twin);
                if is_on_path {
                    break;
                }
            }
        }
        self.frames = merged;
    }
}
