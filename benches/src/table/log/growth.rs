//! What a proof costs in a small log and in a large one.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tamandua_client::Client;
use tamandua_client::modules::log::Log;
use tamandua_ledger::modules::log::{Action, MAX_LEAVES, Step};

use super::land;
use crate::error::{Error, node};
use crate::table::row::{Row, Target, against};
use crate::timing::{medians, timed};

const SIZES: [usize; 2] = [1000, 1_000_000];
const PROOFS: usize = 200;
/// What an archive's pool takes from one payer.
const APPENDS_AT_ONCE: usize = 4;

pub(super) fn row(client: &mut Client) -> Result<Row, Error> {
    let mut logs = Vec::new();
    for size in SIZES {
        let name = format!("of-{size}").parse().map_err(node)?;
        let action = |step| Action { log: Clone::clone(&name), step };
        land(client, [action(Step::Create { writers: Vec::new() })])?;
        let leaves: Vec<_> = (0..size as u64).map(|number| number.to_le_bytes().to_vec()).collect();
        for batch in leaves.chunks(APPENDS_AT_ONCE * MAX_LEAVES) {
            land(
                client,
                batch.chunks(MAX_LEAVES).map(|leaves| action(Step::Append { leaves: leaves.to_vec() })),
            )?;
        }
        logs.push(name);
    }
    let (head, mut rng) = (client.head().map_err(node)?, ChaCha8Rng::seed_from_u64(0));
    let mut seconds_each = |place: usize| {
        let mut log = Log::new(client, head, Clone::clone(&logs[place]));
        let tree = log.checkpoint().map_err(node)?;
        let (proved, seconds) = timed(|| {
            (0..PROOFS).try_for_each(|_| log.prove(tree, &[rng.random_range(0..tree.size)]).map(drop))
        });
        proved.map(|()| seconds / PROOFS as f64).map_err(node)
    };
    let [small, large] = medians(|| Ok([seconds_each(0)?, seconds_each(1)?]))?;
    let name = "log, a thousand times the leaves: growth in time to fetch and check a proof";
    Ok(Row::ratio(name, large / small, against(large, small), Target::AtMost(2.0)))
}
