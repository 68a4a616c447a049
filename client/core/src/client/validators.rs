//! The validator set, and the proposals that are open under it.

use tamandua_dictionary::Key;
use tamandua_ledger::Rules;
use tamandua_ledger::modules::validators::{self, Ballot, BallotId};

use super::{Client, ClientError, Head};
use crate::Host;

const MAX_BALLOTS: usize = 10_000;

impl<H: Host> Client<H> {
    /// The validators, the price and the pending upgrade at `head`.
    pub async fn rules(&mut self, head: &Head) -> Result<Rules, ClientError> {
        let hash = head.summary().rules;
        self.ask_module(validators::PREFIX, &hash, |rules: Rules| {
            (rules.hash() == hash)
                .then_some(rules)
                .ok_or("the validator set is not the one in the signed history")
        })
        .await
    }

    /// The oldest ballots that are closed at `head` and still in the state, up to `limit` of them.
    pub async fn closed_ballots(
        &mut self,
        head: &Head,
        rules: &Rules,
        limit: usize,
    ) -> Result<Vec<BallotId>, ClientError> {
        let prefix = Key::new(&[validators::PREFIX]).expect("one byte fits in a key");
        let (mut closed, mut resume) = (Vec::new(), Some(prefix.clone()));
        let end = validators::ballots_prefix(rules.set_version);
        while let Some(start) = resume.filter(|start| *start < end && closed.len() < limit) {
            let page = self.page(head, head.height(), (&prefix, &start), usize::MAX).await?;
            let keys = page.entries.iter().map(|(key, _)| key).filter(|key| **key < end);
            closed.extend(keys.filter_map(BallotId::of_key));
            resume = page.resume;
        }
        closed.truncate(limit);
        Ok(closed)
    }

    /// Every ballot that is open at `head`, whose rules are `rules`.
    pub async fn ballots(&mut self, head: &Head, rules: &Rules) -> Result<Vec<Ballot>, ClientError> {
        let prefix = validators::ballots_prefix(rules.set_version);
        let entries = self.list(head, head.height(), &prefix, MAX_BALLOTS).await?;
        entries.iter().map(|(_, value)| Ballot::of_value(value).ok_or(ClientError::UnknownRecord)).collect()
    }
}
