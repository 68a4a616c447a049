//! A signed list of actions, which takes effect at most once within a range of heights.
//!
//! ```text
//! transaction = body ‖ signature (64)
//! body        = 0x01 ‖ signer (32) ‖ first u64 ‖ last u64 ‖ fee u64 ‖ salt (16) ‖ u32 count ‖ action…
//! ```

use std::io::{self, Read, Write};
use std::{fmt, iter, ops::RangeInclusive, str::FromStr, sync::Arc};

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use tamandua_dictionary::{Access, Height, KeySet};
use tamandua_primitives::{Hash, Signature, SigningKey, codec};

use crate::limits::{MAX_ACTIONS, MAX_TRANSACTION_BYTES, MAX_TRANSACTION_KEYS, MAX_TRANSACTION_WEIGHT};
use crate::modules::bank;
use crate::modules::carrier::{self, Sponsored};
use crate::modules::vault::MAX_MEMBERS;
use crate::{Action, Address, Amount, Chain, Weight};

const FORMAT: u8 = 1;

/// The hash of a transaction's body. It does not depend on the signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(BorshSerialize, BorshDeserialize, Serialize, Deserialize)]
pub struct TxId(pub Hash);

impl fmt::Display for TxId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for TxId {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

/// What is signed.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Body {
    /// Who acts, and pays the fee.
    pub signer: Address,
    /// The first block that may execute it.
    pub first: Height,
    /// The last block that may, less than τ after the first.
    pub last: Height,
    /// What is burned if it is executed, whether its actions succeed or not.
    pub fee: Amount,
    /// Tells apart transactions that are otherwise the same.
    pub salt: [u8; 16],
    /// They apply in order, and all or none.
    #[borsh(deserialize_with = "carrier::read_own")]
    pub actions: Vec<Action>,
}

/// Why a body cannot be a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidTransaction {
    /// It has no actions, or too many.
    #[error("a transaction has from 1 to {MAX_ACTIONS} actions, not {0}")]
    Actions(usize),
    /// It touches too many keys.
    #[error("a transaction touches at most {MAX_TRANSACTION_KEYS} keys, its payer's included, not {0}")]
    Keys(usize),
    /// It is too long.
    #[error("a transaction has at most {MAX_TRANSACTION_BYTES} bytes, not {0}")]
    Bytes(usize),
    /// It is too heavy.
    #[error("a transaction weighs at most {max}, not {0}", max = MAX_TRANSACTION_WEIGHT.0)]
    Weight(u64),
    /// Its range ends before it starts.
    #[error("the transaction's last height is before its first")]
    Range,
    /// The key is not the signer's.
    #[error("the key is not the transaction's signer")]
    Signer,
    /// It carries another account's actions, and has more beside or inside them that do not belong.
    #[error("a proposal or a sponsored body is its transaction's only action, and holds no other such")]
    Carrier,
    /// It carries a sponsored body that has another range.
    #[error("a sponsor's transaction has the range of the body that it carries")]
    SponsoredRange,
    /// It carries a proposal with more approvals than a vault has members.
    #[error("a proposal has at most {MAX_MEMBERS} approvals")]
    Approvals,
}

impl Body {
    /// The id of any transaction with this body.
    pub fn id(&self) -> TxId {
        TxId(Hash::of("tamandua/transaction", &(FORMAT, self)))
    }

    /// The weight that the fee must cover. It does not depend on the fee, the range or the salt.
    pub fn weight(&self) -> Weight {
        self.weight_given(self.encoded_len(), &self.keys())
    }

    /// The weight to pay for if it is to travel alone, with a proof for each slot: mempools want fees that
    /// cover half of a bundle, and such a witness is heavier than an archive's.
    pub fn weight_with_single_proofs(&self) -> Weight {
        self.weight() + Weight(Weight::of_single_proofs(self.keys().max_slots()).0.div_ceil(2))
    }

    /// Its action, if that is to carry another account's.
    pub fn carrier(&self) -> Option<&carrier::Action> {
        self.actions.iter().find_map(Action::as_carrier)
    }

    /// The body that it sponsors, with its holder's signature.
    #[doc(hidden)]
    pub fn sponsored(&self) -> Option<(&Sponsored, Signature)> {
        match self.carrier()? {
            carrier::Action::Sponsored(body, signature) => Some((body, *signature)),
            carrier::Action::Proposal(..) => None,
        }
    }

    /// These are also all the rules of a carrier's decoder, so that whatever is signed can be read back.
    fn check_carrier(&self) -> Result<(), InvalidTransaction> {
        let Some(carrier) = self.carrier() else { return Ok(()) };
        let has_too_many =
            matches!(carrier, carrier::Action::Proposal(_, approvals) if approvals.len() > MAX_MEMBERS);
        if self.actions.len() > 1 || carrier.actions().iter().any(|action| action.as_carrier().is_some()) {
            Err(InvalidTransaction::Carrier)
        } else if carrier.actions().len() > MAX_ACTIONS {
            Err(InvalidTransaction::Actions(carrier.actions().len()))
        } else if has_too_many {
            Err(InvalidTransaction::Approvals)
        } else if self.sponsored().is_some_and(|(own, _)| (own.first, own.last) != (self.first, self.last)) {
            Err(InvalidTransaction::SponsoredRange)
        } else {
            Ok(())
        }
    }

    /// Signs the body for one chain.
    pub fn sign(self, chain: &Chain, key: &SigningKey) -> Result<Transaction, InvalidTransaction> {
        if key.public_key() != self.signer.0 {
            return Err(InvalidTransaction::Signer);
        }
        let signature = key.sign(&signed_digest(chain, self.id()).0);
        Transaction::new(self, signature)
    }

    fn keys(&self) -> KeySet {
        // The fee alone may empty the payer's account.
        let payer = iter::once((bank::account_key(&self.signer), Access::Delete));
        payer.chain(self.actions.iter().flat_map(|action| action.keys(&self.signer))).collect()
    }

    fn encoded_len(&self) -> usize {
        codec::encoded_len(&(FORMAT, self, Signature([0; 64])))
    }

    fn weight_given(&self, bytes: usize, keys: &KeySet) -> Weight {
        Weight::of_transaction(bytes, self.actions.len(), keys.max_slots())
            + self.actions.iter().map(Action::weight).sum()
    }
}

fn signed_digest(chain: &Chain, id: TxId) -> Hash {
    Hash::of("tamandua/transaction/signature", &(chain.hash, id))
}

/// A body within the protocol's limits, with a signature that may or may not be good. Clones share it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transaction(Arc<Inner>);

#[derive(Debug, PartialEq, Eq)]
struct Inner {
    body: Body,
    signature: Signature,
    id: TxId,
    sponsored_id: Option<TxId>,
    keys: KeySet,
    bytes: usize,
    weight: Weight,
}

impl Transaction {
    /// Checks a body's limits, but not the signature.
    pub fn new(body: Body, signature: Signature) -> Result<Self, InvalidTransaction> {
        body.check_carrier()?;
        let (keys, bytes) = (body.keys(), body.encoded_len());
        let weight = body.weight_given(bytes, &keys);
        if !(1..=MAX_ACTIONS).contains(&body.actions.len()) {
            Err(InvalidTransaction::Actions(body.actions.len()))
        } else if keys.entries().len() > MAX_TRANSACTION_KEYS {
            Err(InvalidTransaction::Keys(keys.entries().len()))
        } else if bytes > MAX_TRANSACTION_BYTES {
            Err(InvalidTransaction::Bytes(bytes))
        } else if weight > MAX_TRANSACTION_WEIGHT {
            Err(InvalidTransaction::Weight(weight.0))
        } else if body.last < body.first {
            Err(InvalidTransaction::Range)
        } else {
            let sponsored_id = body.sponsored().map(|(sponsored, _)| sponsored.id());
            Ok(Self(Arc::new(Inner { id: body.id(), sponsored_id, body, signature, keys, bytes, weight })))
        }
    }

    /// What was signed.
    pub fn body(&self) -> &Body {
        &self.0.body
    }

    /// The body's hash.
    pub fn id(&self) -> TxId {
        self.0.id
    }

    /// Its id, and that of any sponsored body in it. A block skips it once either has a receipt.
    #[doc(hidden)]
    pub fn ids(&self) -> impl Iterator<Item = TxId> + use<> {
        iter::once(self.0.id).chain(self.0.sponsored_id)
    }

    /// The id to follow and to tell a payee: that of what it carries, or else its own.
    pub fn followed_id(&self) -> TxId {
        self.body().carrier().map_or(self.0.id, carrier::Action::id)
    }

    /// The keys that it names, which are all that it may touch unless it votes.
    pub fn keys(&self) -> &KeySet {
        &self.0.keys
    }

    /// The weight that its fee must cover.
    pub fn weight(&self) -> Weight {
        self.0.weight
    }

    /// The length of its encoding.
    pub fn encoded_len(&self) -> usize {
        self.0.bytes
    }

    /// The least that its payer must have for it to succeed, fee included.
    pub fn least_cost(&self) -> Amount {
        self.body().fee.saturating_add(*spending(&self.body().actions).start())
    }

    /// The most that it can take from its payer, fee included.
    #[doc(hidden)]
    pub fn max_cost(&self) -> Amount {
        self.body().fee.saturating_add(*spending(&self.body().actions).end())
    }

    /// The holder of a sponsored body that spends TAM, with the least and the most that it takes.
    ///
    /// A vault pays no fees, so nothing need be kept for it. Nor may it be: anyone can name any address as a vault.
    #[doc(hidden)]
    pub fn sponsored_spending(&self) -> Option<(Address, RangeInclusive<Amount>)> {
        let (sponsored, _) = self.body().sponsored()?;
        Some((sponsored.holder, spending(&sponsored.actions)))
            .filter(|(_, spent)| *spent.end() > Amount::ZERO)
    }

    /// Whether all `transactions`, and the sponsored bodies in them, were signed for `chain`, checked as a batch.
    pub fn are_signed<'a>(chain: &Chain, transactions: impl IntoIterator<Item = &'a Self>) -> bool {
        let mut signed = Vec::new();
        for Self(transaction) in transactions {
            let Inner { body, id, signature, .. } = &**transaction;
            signed.push((body.signer.0, signed_digest(chain, *id), *signature));
            signed.extend(
                body.sponsored().map(|(own, signature)| (own.holder.0, own.digest(chain), signature)),
            );
        }
        tamandua_primitives::verify_signatures(&signed)
    }
}

/// The least and the most TAM that `actions` take from the account that takes them.
#[doc(hidden)]
pub fn spending(actions: &[Action]) -> RangeInclusive<Amount> {
    actions.iter().map(Action::spends).fold(Amount::ZERO..=Amount::ZERO, |sum, more| {
        sum.start().saturating_add(*more.start())..=sum.end().saturating_add(*more.end())
    })
}

impl BorshSerialize for Transaction {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        BorshSerialize::serialize(&(FORMAT, &self.0.body, &self.0.signature), writer)
    }
}

impl BorshDeserialize for Transaction {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let format = u8::deserialize_reader(reader)?;
        if format != FORMAT {
            return Err(codec::invalid(format!("transaction format {format} is unknown to this version")));
        }
        let (body, signature) = BorshDeserialize::deserialize_reader(reader)?;
        Self::new(body, signature).map_err(|error| codec::invalid(error.to_string()))
    }
}
