//! The vote that takes a testnet to its protocol version. Every genesis starts at version 1.

use std::sync::atomic::AtomicBool;

use tamandua_client::{Client, Delivery, Head};
use tamandua_ledger::modules::validators::{Action::Vote, Proposal};
use tamandua_ledger::{Address, Rules, Transaction, Upgrade, Validator};

use crate::{TEST_KEYS, Testnet, TestnetError, random_u64, test_key};

/// A new `dev` chain's first voter. It hands the vote to alice with the upgrade, so that her account starts untouched.
pub(crate) const FOUNDER: &str = "validator0";
/// How far past the head the first try puts the upgrade. Votes that land too late fail, and the next try doubles it.
const FIRST_MARGIN_BLOCKS: u64 = 6;
const TRIES: u32 = 8;

impl Testnet {
    /// Votes the running chain to the protocol version that it was asked to have, and waits until it has that.
    pub fn reach_protocol(&self, stop: &AtomicBool) -> Result<(), TestnetError> {
        let Some(version) = self.manifest.protocol else { return Ok(()) };
        let (mut client, what) =
            (self.connection()?.client(self.manifest.trust.clone()), format!("protocol version {version}"));
        for margin in (0..TRIES).map(|tried| FIRST_MARGIN_BLOCKS << tried) {
            let head = client.head()?;
            let rules = client.rules(&head)?;
            match rules.upgrade {
                _ if head.summary().version >= version => return Ok(()),
                // One that somebody has put far ahead is theirs to move.
                Some(upgrade) if upgrade.height > head.height().plus(margin) => return Ok(()),
                Some(upgrade) => {
                    for height in head.height().0..upgrade.height.0 {
                        self.wait(&what, stop, || {
                            Ok(client.head().is_ok_and(|head| head.height().0 > height))
                        })?;
                    }
                }
                None => {
                    let (upgrade, mut delivery) =
                        (Upgrade { version, height: head.height().plus(margin) }, Delivery::new());
                    self.votes(&client, &head, &rules, upgrade)?
                        .into_iter()
                        .for_each(|vote| delivery.add(vote));
                    self.wait(&what, stop, || {
                        Ok(client.advance(&mut delivery, |_, _| ()).map(|_| delivery.is_done())?)
                    })?;
                }
            }
        }
        Err(TestnetError::Timeout(what))
    }

    /// Just enough votes to pass `upgrade`.
    fn votes(
        &self,
        client: &Client,
        head: &Head,
        rules: &Rules,
        upgrade: Upgrade,
    ) -> Result<Vec<Transaction>, TestnetError> {
        let names = self.manifest.nodes.iter().map(|node| node.name.as_str());
        let spare = [FOUNDER, TEST_KEYS[0]].into_iter().filter(|_| self.manifest.is_embedded);
        let (total, mut power, mut votes) =
            (rules.validators.iter().map(|member| member.power).sum::<u64>(), 0, Vec::new());
        for name in names.chain(spare) {
            let (key, set_version) = (test_key(name), rules.set_version);
            let Some(member) = rules.validators.iter().find(|member| member.voter.0 == key.public_key())
            else {
                continue;
            };
            let mut actions = vec![Vote { set_version, proposal: Proposal::Upgrade(Some(upgrade)) }.into()];
            if self.manifest.is_embedded && name == FOUNDER {
                let heir =
                    Validator { voter: Address(test_key(TEST_KEYS[0]).public_key()), ..member.clone() };
                let proposal = Proposal::Replace(member.consensus_key, heir);
                actions.push(Vote { set_version: set_version + 1, proposal }.into());
            }
            let body = client.body(head, member.voter, actions, u128::from(random_u64()).to_le_bytes());
            votes.push(body.sign(client.chain(), &key).expect("two votes are within every limit"));
            power += member.power;
            if 3 * power > 2 * total {
                return Ok(votes);
            }
        }
        Err(TestnetError::Options(format!(
            "the testnet's keys do not hold enough power to vote for protocol version {}: use `validator vote upgrade`",
            upgrade.version
        )))
    }
}
