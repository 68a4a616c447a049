//! The validator set, and the proposals that are open under it.

use tamandua_ledger::modules::validators::{self, Ballot};
use tamandua_ledger::{Rules, blob_hash};
use tamandua_primitives::codec;

use super::{Client, ClientError, Fault, Head};
use crate::protocol::{Request, Response};

const MAX_BALLOTS: usize = 10_000;

impl Client {
    /// The validators, the price and the pending upgrade at `head`.
    pub fn rules(&mut self, head: &Head) -> Result<Rules, ClientError> {
        let hash = head.summary().rules;
        let request = Request::Module { prefix: validators::PREFIX, query: codec::encode(&hash) };
        self.sources.first(|archive| match archive.ask(&request)? {
            Response::Bytes(bytes) if blob_hash(&bytes) == hash => {
                codec::decode(&bytes, bytes.len()).map_err(Fault::lie)
            }
            _ => Err(Fault::lie("the validator set is not the one in the signed history")),
        })
    }

    /// Every ballot that is open at `head`, whose rules are `rules`.
    pub fn ballots(&mut self, head: &Head, rules: &Rules) -> Result<Vec<Ballot>, ClientError> {
        let prefix = validators::ballots_prefix(rules.set_version);
        let entries = self.list(head, head.height(), &prefix, MAX_BALLOTS)?;
        Ok(entries.iter().filter_map(|(_, value)| Ballot::of_value(value)).collect())
    }
}
