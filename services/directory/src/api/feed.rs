//! What a replica asks of the operator, and gets. Both ways it is the canonical encoding, not JSON.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_http::ApiError;
use tamandua_ledger::modules::directory::State;
use tamandua_ozks::Entry;
use tamandua_primitives::codec;

use crate::ServiceError;
use crate::epochs::Epochs;
use crate::shared::Shared;
use crate::store::{self, Base, ENTRIES, Lifetime, Page};

pub(crate) const PATH: &str = "/v1/feed";
const MAX_REQUEST_BYTES: usize = 1024;

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) enum Request {
    /// For the [`Base`] of the epoch that is served.
    Base,
    /// For 32 bytes.
    Secret(Lifetime),
    /// For [`Entries`]: those up to `epoch` among the next rows past the key `after`.
    Entries { epoch: u64, after: Vec<u8> },
    /// For the first epoch that the journal has after this one, if any. The replica has this one on disk.
    After(Box<State>),
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct Entries {
    pub(crate) rows: Page,
    /// Where to go on from, unless this is the end.
    pub(crate) last: Option<Vec<u8>>,
}

pub(super) fn answer(shared: &Shared, request: &[u8]) -> Result<Vec<u8>, ApiError> {
    let epochs = &shared.epochs;
    let answer = match codec::decode(request, MAX_REQUEST_BYTES).map_err(ApiError::bad_request)? {
        Request::Base => Ok(codec::encode(&Base {
            chain: epochs.chain,
            name: epochs.name.clone(),
            state: epochs.served().state,
        })),
        Request::Secret(lifetime) => epochs.disk.secrets.get(lifetime).map(|secret| secret.to_vec()),
        Request::Entries { epoch, after } => {
            entries(epochs, epoch, &after).map(|entries| codec::encode(&entries))
        }
        Request::After(state) => {
            shared.set_copied(&state);
            epochs.disk.written_after(state.epoch).map(|written| codec::encode(&written))
        }
    };
    answer.map_err(ApiError::internal)
}

/// Entries never change, so pages that are read at different times still add up to one epoch.
fn entries(epochs: &Epochs, epoch: u64, after: &[u8]) -> Result<Entries, ServiceError> {
    let page = epochs.disk.page(after.max(&[ENTRIES]), &[ENTRIES + 1])?;
    let mut entries = Entries { last: page.last().map(|(key, _)| key.clone()), rows: Vec::new() };
    for (key, value) in page {
        if store::decode::<Entry>(&value)?.leaf.epoch <= epoch {
            entries.rows.push((key, value));
        }
    }
    Ok(entries)
}
