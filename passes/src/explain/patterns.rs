//! Launches and accesses that waste most of a warp, or most of the memory that it fetches.

use indexmap::{IndexMap, IndexSet};
use kopt_dialects::{Access, Axis, Function, Kind, Space, target::SECTOR_BYTES};

use crate::analysis::{
    address::Addresses,
    strides::{SCATTERED, Strides},
};
use crate::source_names::memory_name;

pub(super) fn explain<'a>(function: Function<'a>, addresses: &Addresses<'a>) {
    if function.is_kernel() && has_one_thread_blocks(function) {
        return function.0.missed("launch", || {
            "one-thread blocks: 31 of a warp's 32 lanes are idle; give the work to the threads of larger blocks, \
             or launch by the plan of --plan, which regroups blocks that share nothing"
                .to_owned()
        });
    }
    let strides = Strides::new(function, Axis::X);
    // The bytes that a thread touches in each address family.
    let mut families = IndexMap::<_, (Access<'a>, IndexSet<_>)>::new();
    let accesses = function.0.walk().into_iter().filter_map(Access::of);
    for access in accesses.filter(|access| matches!(access.space(), Space::Global | Space::Generic)) {
        let address = addresses.of(access.address);
        let (_, pieces) =
            families.entry((address.family(), access.stored.is_some())).or_insert((access, IndexSet::new()));
        pieces.insert((address.offset.constant, access.ty.bytes()));
    }
    for (((root, _), _), (access, pieces)) in families {
        let (used, stride) = (pieces.iter().map(|piece| piece.1).sum::<u64>(), strides.of(access.address).abs());
        if used < SECTOR_BYTES && stride > 2.0 * used as f64 {
            access.op.missed("access-pattern", || {
                let apart =
                    if stride < SCATTERED { format!("{stride} bytes") } else { "an unknown distance".to_owned() };
                format!(
                    "uncoalesced access: neighbouring threads are {apart} apart in {}, so a warp fetches sectors \
                     that it hardly uses; let consecutive ids along x use consecutive elements",
                    memory_name(root)
                )
            });
        }
    }
}

/// Whether the kernel declares blocks of one thread, or reads block ids but no thread id.
fn has_one_thread_blocks(kernel: Function<'_>) -> bool {
    let kinds: Vec<_> = kernel.0.walk().into_iter().map(|op| op.kind()).collect();
    let sees_threads = |kind: &Kind| matches!(kind, Kind::ThreadId | Kind::GlobalId) || kind.sees_gangs();
    kernel
        .block_size()
        .map_or(kinds.contains(&Kind::BlockId) && !kinds.iter().any(sees_threads), |sides| sides == [1; 3])
}
