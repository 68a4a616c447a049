//! Where a watch gets the proofs that it lacks: the tail, a block's witnesses, a payee, or an archive.
//!
//! Every function here takes a watch that is at the head, and checks each proof against that head.

use std::sync::Arc;

use tamandua_dictionary::{Key, Placed, ReadProof, Slot, SlotIndex, Witness, WitnessProof};
use tamandua_ledger::{ChainParams, Height, Item};
use tamandua_primitives::merkle::MerklePath;
use tamandua_primitives::vector::{Point, Scalar, VectorCommitment};

use super::reads::verify_read;
use super::sources::Peer;
use super::{Client, ClientError, Fault, Head};
use crate::wallet::WalletError;
use crate::watch::{Held, Proof, carry};
use crate::{Host, ValidatorLink, Watch, WatchError};
use tamandua_protocol::{Query, Refusal, Request};

impl<T: ValidatorLink> Peer<T> {
    /// The proof of a slot at the head, if `opening` is one.
    async fn check(
        &self,
        params: &ChainParams,
        head: &Head,
        placed: &Placed,
        opening: Point,
    ) -> Result<Option<ReadProof>, Fault> {
        let (size, digest) = (params.bucket_size(), &head.summary().dictionary);
        let witness = Witness::new(head.height(), vec![placed.clone()], WitnessProof::Single(vec![opening]));
        let Some(witness) = witness.ok().filter(|_| placed.index.0 < digest.size) else { return Ok(None) };
        let bucket = placed.index.bucket(size);
        let (commitment, path): (Point, MerklePath) =
            self.query(Query::Commitment { height: head.height(), bucket }).await?;

        let proof = ReadProof { witness, commitments: vec![(commitment, path)] };
        Ok(proof.verify(&params.scheme(), digest).is_ok().then_some(proof))
    }

    async fn open_from_tail(
        &self,
        params: &ChainParams,
        head: &Head,
        placed: &Placed,
    ) -> Result<Option<Point>, Fault> {
        let size = params.bucket_size();
        let query = Query::Scalars { height: head.height(), bucket: placed.index.bucket(size) };
        let opening = match self.query::<Vec<Scalar>>(query).await {
            Err(Fault::Refused(Refusal::NotFound)) => return Ok(None),
            Ok(scalars) if scalars.len() != size => return Err(Fault::off_topic()),
            scalars => params.scheme().open(&scalars?, placed.index.position(size)).to_point(),
        };
        let proof = self.check(params, head, placed, opening).await?;
        proof
            .map(|_| Some(opening))
            .ok_or_else(|| Fault::lie("a bucket of the tail does not match its commitment"))
    }

    /// Whoever deleted the slot that was at this index, or wrote to this one, may have sent a proof of it.
    async fn open_from_block(
        &self,
        params: &ChainParams,
        head: &Head,
        placed: &Placed,
        block: Height,
    ) -> Result<Option<Point>, Fault> {
        let oldest = params.dictionary().window_start(head.height().next()).minus(1);
        if block <= oldest {
            return Ok(None);
        }
        let items = self.link.items(block.0).await.map_err(Fault::Silent)?;
        let published = items.iter().filter_map(|item| published(item, placed.index));
        let usable = published.filter(|(height, _)| (oldest..block).contains(height));
        let Some((made, mut opening)) = usable.max() else { return Ok(None) };
        for height in (made.0 + 1..=head.height().0).map(Height) {
            opening = carry(params, opening, placed.index, &self.record(height).await?.changes);
        }
        Ok(self.check(params, head, placed, opening).await?.map(|_| opening))
    }
}

/// An item's own proof of `index`, with the height that it is from.
fn published(item: &[u8], index: SlotIndex) -> Option<(Height, Point)> {
    let (Item::Bundle(bundle), _) = Item::decode(item).ok()? else { return None };
    let WitnessProof::Single(openings) = bundle.witness.proof() else { return None };
    let (_, opening) =
        bundle.witness.slots().iter().zip(openings).find(|(placed, _)| placed.index == index)?;
    Some((bundle.witness.height(), *opening))
}

fn placed(index: SlotIndex, slot: &Arc<Slot>) -> Placed {
    Placed { index, slot: slot.clone() }
}

impl<H: Host> Client<H> {
    /// Looks to validators for the proofs that `watch` lacks. A search that fails is made again next time.
    pub(crate) async fn open_new_slots(&mut self, head: &Head, watch: &mut Watch) {
        let params = self.chain.params;
        for (index, held) in &mut watch.slots {
            let Proof::Window { arrived, written, is_searched: false } = held.proof else { continue };
            let placed = placed(*index, &held.slot);
            let found = self
                .validators
                .first(async |validator| match validator.open_from_tail(&params, head, &placed).await? {
                    None => validator.open_from_block(&params, head, &placed, arrived).await,
                    opening => Ok(opening),
                })
                .await;
            match found {
                Ok(Some(opening)) => held.proof = Proof::Opening(opening),
                Ok(None) => held.proof = Proof::Window { arrived, written, is_searched: true },
                Err(error) => return tracing::debug!("cannot open a new slot: {error}"),
            }
        }
    }

    /// Gets the slots of `key` from an archive, with their proofs.
    pub(crate) async fn open_from_archive(
        &mut self,
        head: &Head,
        watch: &mut Watch,
        key: &Key,
    ) -> Result<(), ClientError> {
        let height = head.height();
        let mut fetch = async |request: Request, fits: fn(&Slot, &Key) -> bool| {
            self.sources
                .first(async |archive| {
                    let (_, ReadProof { witness, .. }) =
                        verify_read(&self.chain, head, height, archive.ask(&request).await?)?;
                    match witness.slots() {
                        [only] if fits(&only.slot, key) && watch.hold(&witness) => Ok(only.slot.key == *key),
                        _ => Err(Fault::off_topic()),
                    }
                })
                .await
        };
        if fetch(Request::Value { head: height, height, key: key.clone() }, Slot::covers).await? {
            fetch(Request::Predecessor { head: height, height, key: key.clone() }, Slot::precedes).await?;
        }
        Ok(())
    }

    /// Gets the slot of `key` from a witness that its owner handed over, and wants it `until` a height.
    pub(crate) async fn adopt(
        &mut self,
        head: &Head,
        watch: &mut Watch,
        (key, until): (Key, Height),
        witness: &Witness,
    ) -> Result<(), WalletError> {
        if watch.find(&key, Slot::covers).is_ok_and(|(_, held)| matches!(held.proof, Proof::Opening(_))) {
            return Ok(watch.want(key, until)?);
        }
        if !self.can_follow(head, witness.height()) {
            return Err(WatchError::OldRequest { made: witness.height(), head: head.height() }.into());
        }
        let mut guest = Watch { height: witness.height(), ..Watch::default() };
        guest.want(key.clone(), until)?;
        guest.hold(witness);
        self.follow(head, &mut guest).await?;
        let (index, held) = guest.find(&key, Slot::covers).map_err(|_| WatchError::BadRequest)?;
        if matches!(held.proof, Proof::Opening(_)) && self.read_proof(head, index, held).await?.is_none() {
            return Err(WatchError::BadRequest.into());
        }
        watch.want(key, until)?;
        watch.slots.insert(index, held.clone());
        self.open_new_slots(head, watch).await;
        Ok(())
    }

    /// A held slot's proof with its commitment's path, if it has one and that verifies.
    pub(crate) async fn read_proof(
        &mut self,
        head: &Head,
        index: SlotIndex,
        held: &Held,
    ) -> Result<Option<ReadProof>, ClientError> {
        let Proof::Opening(opening) = held.proof else { return Ok(None) };
        // A check also fails on a false commitment, so only every validator's "no" counts against the proof.
        let (params, placed) = (self.chain.params, placed(index, &held.slot));
        for _ in 0..self.validators.len() {
            match self
                .validators
                .first(async |validator| validator.check(&params, head, &placed, opening).await)
                .await?
            {
                None => self.validators.rotate(),
                proof => return Ok(proof),
            }
        }
        Ok(None)
    }
}
