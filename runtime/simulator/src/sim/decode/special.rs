//! Special registers. The device has one multiprocessor, and a cluster is one block.

use super::linker::Linker;
use crate::ptx::types::Space;
use crate::sim::block::coordinates;
use crate::sim::memory::window;
use crate::sim::program::Register;

impl<'m> Linker<'m> {
    /// The row of a special register that keeps its value while a thread runs.
    pub fn special(&mut self, name: &'m str) -> Option<Register> {
        if let Some(&register) = self.specials.get(name) {
            return Some(register);
        }
        let register = match name.strip_prefix('%')?.split_once('.') {
            Some((vector, axis)) => self.along_axis(vector, ["x", "y", "z"].iter().position(|&other| other == axis)?),
            None => self.scalar(&name[1..]),
        }?;
        self.specials.insert(name, register);
        Some(register)
    }

    fn along_axis(&mut self, name: &str, axis: usize) -> Option<Register> {
        let launch = self.launch;
        Some(match name {
            "tid" => self.per_thread(|thread| coordinates(thread, launch.block)[axis].into()),
            "ntid" => self.constant(launch.block[axis].into()),
            "ctaid" | "clusterid" => {
                let register = self.row();
                self.program.block_ids.push((register, axis));
                register
            }
            "nctaid" | "nclusterid" => self.constant(launch.grid[axis].into()),
            "cluster_ctaid" => self.constant(0),
            "cluster_nctaid" => self.constant(1),
            _ => return None,
        })
    }

    fn scalar(&mut self, name: &str) -> Option<Register> {
        let dynamic = u64::from(self.launch.shared_bytes);
        let is_environment = name.strip_prefix("envreg").is_some_and(|n| n.parse().is_ok_and(|n: u8| n < 32));
        Some(match name {
            "laneid" => self.per_thread(|thread| thread % 32),
            "warpid" => self.per_thread(|thread| thread / 32),
            "lanemask_eq" => self.per_thread(|thread| 1 << (thread % 32)),
            "lanemask_lt" => self.per_thread(|thread| (1 << (thread % 32)) - 1),
            "lanemask_le" => self.per_thread(|thread| (2 << (thread % 32)) - 1),
            "lanemask_ge" => self.per_thread(|thread| u64::MAX << (thread % 32)),
            "lanemask_gt" => self.per_thread(|thread| u64::MAX << (thread % 32 + 1)),
            "nwarpid" => self.constant(64),
            "nsmid" | "gridid" | "cluster_nctarank" => self.constant(1),
            "smid" | "cluster_ctarank" | "is_explicit_cluster" => self.constant(0),
            "dynamic_smem_size" => self.constant(dynamic),
            "total_smem_size" => {
                self.constant(dynamic + self.program.module.entry(&self.launch.entry)?.static_shared_bytes)
            }
            "reserved_smem_offset_1" => {
                // Cooperative groups keep the state of tiles wider than a warp there.
                let start = self.allocate("reserved shared memory", Space::Shared, 1024, 16, &[]).ok()?;
                self.constant(start - window(Space::Shared))
            }
            _ if is_environment => self.constant(0),
            _ => return None,
        })
    }

    fn per_thread(&mut self, value: impl Fn(u64) -> u64) -> Register {
        let warps = u64::from(self.launch.block.iter().product::<u32>().div_ceil(32));
        let rows = (0..warps).map(|warp| std::array::from_fn(|lane| value(32 * warp + lane as u64))).collect();
        let register = self.row();
        self.program.thread_ids.push((register, rows));
        register
    }
}
