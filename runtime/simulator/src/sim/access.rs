//! Executes loads, stores and atomics.

use smallvec::SmallVec;

use super::Schedule;
use super::execute::Machine;
use super::fault::Stop;
use super::memory::{Request, read, space_of};
use super::program::{Access, Address, Mask, Operation, Row, assign, first, lanes};
use super::warp::Warp;
use crate::ptx::types::Space;

impl<'a> Machine<'a, '_> {
    pub fn access(&mut self, warp: &mut Warp<'a>, access: &Access, mask: Mask) -> Result<(), Stop> {
        let Address { space, uniform, .. } = access.address;
        let addresses = access.address.in_each_lane(&warp.rows);
        let (lane, size, writes) = (first(mask), access.bytes(), !matches!(access.operation, Operation::Load));
        let (may_overhang, is_atomic) = (access.may_overhang, matches!(access.operation, Operation::Atomic(_)));
        let request =
            Request { lane, address: addresses[lane], size, align: size, space, writes, is_atomic, may_overhang };
        if let Some(counter) = &mut self.counter {
            counter.access(size, is_atomic, &addresses, mask);
        }
        if !writes {
            warp.idle_polls += u32::from(access.signals);
        } else if matches!(access.operation, Operation::Store) {
            warp.idle_polls = 0;
        }
        if access.signals {
            self.epoch.publish();
        }
        let is_shared = space_of(request.address) == Space::Shared;
        let may_be_stale = is_shared && !writes && self.epoch.has_stores();
        if uniform && !writes && !may_overhang && !may_be_stale {
            let bytes = self.memory.locate(&mut warp.stacks[lane], request)?;
            for (&register, part) in access.registers.iter().zip(bytes.chunks(access.ty.bytes())) {
                let value = access.ty.extender()(read(part));
                assign(&mut warp.rows[register], mask, |_| value);
            }
            return Ok(());
        }
        let is_done = self.within_one_region(warp, access, &addresses, mask, request).is_some();
        if is_atomic || !is_done {
            self.count_lanes(mask);
        }
        if is_done {
            return Ok(());
        }
        if writes && lanes(mask).any(|lane| space_of(addresses[lane]) == Space::Shared) {
            self.epoch.publish();
        }
        let mut changed = false;
        for lane in lanes(mask) {
            let request = Request { lane, address: addresses[lane], ..request };
            let bytes = self.memory.locate(&mut warp.stacks[lane], request)?;
            changed |= one_lane(access, bytes, space_of(request.address), &mut warp.rows, lane);
        }
        if is_atomic {
            warp.note_atomic(changed);
        }
        Ok(())
    }

    /// The usual case: an access whose lanes all pass their checks in one buffer or variable.
    fn within_one_region(
        &mut self,
        warp: &mut Warp,
        access: &Access,
        addresses: &Row,
        mask: Mask,
        request: Request,
    ) -> Option<()> {
        if request.is_atomic && access.registers.len() > 1 || !request.is_allowed() {
            return None;
        }
        let region = self.memory.region_before(request.address)?;
        let last = region.bytes.len().checked_sub(request.size)? as u64;
        let mut offsets = [0; 32];
        assign(&mut offsets, mask, |lane| addresses[lane].wrapping_sub(region.start));
        // An offset outside the region sets the top bit of itself or of its distance from the last.
        let (low_bits, outside) = offsets.iter().fold((region.start, 0), |(low_bits, outside), &offset| {
            (low_bits | offset, outside | offset | last.wrapping_sub(offset))
        });
        if low_bits & (request.align as u64 - 1) != 0 || outside >> 63 != 0 {
            return None;
        }
        let transfer = match access.ty.bytes() {
            1 => transfer::<1>,
            2 => transfer::<2>,
            4 => transfer::<4>,
            _ => transfer::<8>,
        };
        let space = space_of(region.start);
        let hides = self.options.schedule == Schedule::Apart && !access.signals && space == Space::Shared;
        let spans = lanes(mask).map(|lane| (lane, offsets[lane] as usize..offsets[lane] as usize + request.size));
        if hides && request.writes {
            spans.clone().for_each(|(lane, span)| self.epoch.note_store(region, lane, span));
        }
        transfer(access, &mut region.bytes, space, &offsets, warp, mask);
        if hides && !request.writes && self.epoch.has_stores() {
            for (lane, span) in spans {
                if let Some(mut view) = self.epoch.stale_view(region, lane, span) {
                    one_lane(access, &mut view, space, &mut warp.rows, lane);
                }
            }
        }
        Some(())
    }
}

fn transfer<const SIZE: usize>(
    access: &Access,
    bytes: &mut [u8],
    space: Space,
    offsets: &Row,
    warp: &mut Warp,
    mask: Mask,
) {
    let (extend, rows) = (access.ty.extender(), &mut warp.rows);
    let widen = |part: &[u8; SIZE]| {
        let mut wide = [0; 8];
        wide[..SIZE].copy_from_slice(part);
        u64::from_le_bytes(wide)
    };
    let (slot, mut changed) = (|lane: usize| offsets[lane] as usize / SIZE, false);
    for (index, &register) in access.registers.iter().enumerate() {
        let (parts, _) = bytes[index * SIZE..].as_chunks_mut::<SIZE>();
        match &access.operation {
            Operation::Load => assign(&mut rows[register], mask, |lane| extend(widen(&parts[slot(lane)]))),
            Operation::Store => {
                let row = &rows[register];
                lanes(mask).for_each(|lane| parts[slot(lane)].copy_from_slice(&row[lane].to_le_bytes()[..SIZE]));
            }
            Operation::Atomic((operands, update)) => {
                // Only a compare-and-swap has a second operand.
                let operands = [operands[0], operands[operands.len() - 1]];
                for lane in lanes(mask) {
                    let part = &mut parts[slot(lane)];
                    let old = widen(part);
                    let mut value = [old];
                    rows[register][lane] =
                        update(&mut value, &operands.map(|row| rows[row][lane]), space).unwrap_or(old);
                    part.copy_from_slice(&value[0].to_le_bytes()[..SIZE]);
                    changed |= widen(part) != old;
                }
            }
        }
    }
    if matches!(access.operation, Operation::Atomic(_)) {
        warp.note_atomic(changed);
    }
}

/// Tells whether an atomic changed memory.
fn one_lane(access: &Access, bytes: &mut [u8], space: Space, rows: &mut [Row], lane: usize) -> bool {
    let (size, extend) = (access.ty.bytes(), access.ty.extender());
    let put = |part: &mut [u8], value: u64| part.copy_from_slice(&value.to_le_bytes()[..part.len()]);
    let mut changed = false;
    match &access.operation {
        Operation::Load => {
            access.registers.iter().zip(bytes.chunks(size)).for_each(|(&to, part)| rows[to][lane] = extend(read(part)));
        }
        Operation::Store => {
            access.registers.iter().zip(bytes.chunks_mut(size)).for_each(|(&from, part)| put(part, rows[from][lane]));
        }
        Operation::Atomic((operands, update)) => {
            let mut values: SmallVec<[u64; 8]> = bytes.chunks(size).map(read).collect();
            let operands: SmallVec<[u64; 8]> = operands.iter().map(|&operand| rows[operand][lane]).collect();
            access.registers.iter().zip(&values).for_each(|(&to, &old)| rows[to][lane] = old);
            if let Some(result) = update(&mut values, &operands, space) {
                rows[access.registers[0]][lane] = result;
            }
            for (part, value) in bytes.chunks_mut(size).zip(values) {
                changed |= read(part) != value & access.ty.mask();
                put(part, value);
            }
        }
    }
    changed
}
