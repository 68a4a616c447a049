//! What a replica asks of the operator, and gets. Both ways it is the canonical encoding, not JSON.

use axum::http::StatusCode;
use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_client_core::modules::directory::NOTICE_ACCOUNT;
use tamandua_http::ApiError;
use tamandua_ledger::modules::directory::State;
use tamandua_ozks::Entry;
use tamandua_primitives::codec;

use crate::ServiceError;
use crate::epochs::Epochs;
use crate::shared::Shared;
use crate::store::{self, Base, ENTRIES, Lifetime, Moment, Pair};

pub(crate) const PATH: &str = "/v1/feed";
/// The query by which a replica says that it knows names that change hands. Release 1 ignores it.
pub(crate) const KNOWS_RELEASES: &str = "names=2";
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
    /// For the period that was last prepared, if any, with its secret. The replica has carried the accounts into this one.
    Coming(u64),
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct Entries {
    pub(crate) rows: Vec<Pair>,
    /// Where to go on from, unless this is the end.
    pub(crate) last: Option<Vec<u8>>,
}

pub(super) fn answer(shared: &Shared, query: Option<&str>, request: &[u8]) -> Result<Vec<u8>, ApiError> {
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
        Request::Coming(period) => {
            shared.set_shadowed(period);
            Ok(codec::encode(&shared.coming.lock().as_ref().map(|(coming, secret)| (coming, &**secret))))
        }
    };
    // Checked last, so that it covers whatever the answer has.
    if query != Some(KNOWS_RELEASES)
        && epochs.disk.notice().map_err(ApiError::internal)? == Some(NOTICE_ACCOUNT)
    {
        let message = "names change hands here, and a replica of release 1 would serve their former holders' keys: upgrade it";
        return Err(ApiError::new(StatusCode::CONFLICT, "outdated", message));
    }
    answer.map_err(ApiError::internal)
}

/// Entries never change, so chunks that are read at different times still add up to one epoch.
fn entries(epochs: &Epochs, epoch: u64, after: &[u8]) -> Result<Entries, ServiceError> {
    let (chunk, state) = (epochs.disk.chunk(after.max(&[ENTRIES]), &[ENTRIES + 1])?, epochs.served().state);
    let mut entries = Entries { last: chunk.last().map(|(key, _)| key.clone()), rows: Vec::new() };
    for (key, value) in chunk {
        let own = state
            .previous
            .into_iter()
            .chain([state.current()])
            .find(|period| store::period_of(&key) == period.number);
        let (entry, moment) =
            (store::decode::<Entry>(&value)?, Moment { epoch, ..own.map_or(Moment::raw(0), Moment::of) });
        entries
            .rows
            .extend(moment.stamp(entry.leaf).map(|leaf| (key, codec::encode(&Entry { leaf, ..entry }))));
    }
    Ok(entries)
}
