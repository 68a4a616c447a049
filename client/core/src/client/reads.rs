//! Values, absences, listings and blobs.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Digest, Key, Listing, MAX_LISTING, ReadProof, Value, VerifiedRead};
use tamandua_ledger::modules::{bank, read_record};
use tamandua_ledger::{Address, Amount, Chain, Height, SummaryProof, blob_hash};
use tamandua_primitives::{Hash, codec};

use super::{Client, ClientError, Fault, Head};
use crate::Host;
use tamandua_protocol::{MAX_BATCH, Request, Response};

/// Keys with their values, in order of key.
pub type Entries = Vec<(Key, Value)>;

/// A fact about one key, with the proof that was checked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proven<T> {
    /// The fact.
    pub value: T,
    /// The height at which it holds.
    pub height: Height,
    /// The covering slot, its opening, and its bucket's commitment.
    pub proof: ReadProof,
}

impl<H: Host> Client<H> {
    /// The value of `key` at `height`, or `None` if it is proved absent.
    ///
    /// A busy archive answers this sooner than [`value`](Self::value), with one proof for all who are waiting. Each
    /// of them learns which slots the others read, and not who they are. [`with_private_reads`](Self::with_private_reads)
    /// opts out.
    pub async fn get(
        &mut self,
        head: &Head,
        height: Height,
        key: &Key,
    ) -> Result<Option<Value>, ClientError> {
        if self.has_private_reads {
            return Ok(self.value(head, height, key).await?.value);
        }
        check_past(head, height)?;
        self.sources
            .first(async |archive| {
                let read = match archive.ask_shared(head.height(), height, key).await? {
                    Response::SharedRead(summary, proof) => proof
                        .verify(&self.chain.params.scheme(), &digest_of(head, height, &summary)?)
                        .map_err(Fault::lie)?,
                    single => verify_read(&self.chain, head, height, single)?.0,
                };
                Ok(read.get(key).map_err(Fault::lie)?.cloned())
            })
            .await
    }

    /// An account's balance at `height`, or `None` if it is proved absent. It reads as [`get`](Self::get) does.
    pub async fn get_balance(
        &mut self,
        head: &Head,
        height: Height,
        address: &Address,
    ) -> Result<Option<Amount>, ClientError> {
        balance_of(self.get(head, height, &bank::account_key(address)).await?.as_ref())
    }

    /// [`get`](Self::get) with a proof of its own, which no other reader sees.
    pub async fn value(
        &mut self,
        head: &Head,
        height: Height,
        key: &Key,
    ) -> Result<Proven<Option<Value>>, ClientError> {
        check_past(head, height)?;
        let request = Request::Value { head: head.height(), height, key: key.clone() };
        self.sources
            .first(async |archive| {
                let (read, proof) = verify_read(&self.chain, head, height, archive.ask(&request).await?)?;
                Ok(Proven { value: read.get(key).map_err(Fault::lie)?.cloned(), height, proof })
            })
            .await
    }

    /// The value of each of `keys` at the head. For three keys or more it is cheaper than asking for each.
    pub async fn values(&mut self, head: &Head, keys: &[Key]) -> Result<Vec<Option<Value>>, ClientError> {
        let (height, mut values) = (head.height(), Vec::new());
        for keys in keys.chunks(MAX_BATCH) {
            let request = Request::Values { head: height, height, keys: keys.to_vec() };
            values.extend(
                self.sources
                    .first(async |archive| {
                        let (read, _) = verify_read(&self.chain, head, height, archive.ask(&request).await?)?;
                        keys.iter()
                            .map(|key| Ok(read.get(key).map_err(Fault::lie)?.cloned()))
                            .collect::<Result<Vec<_>, _>>()
                    })
                    .await?,
            );
        }
        Ok(values)
    }

    /// Asks the index of the module with this `prefix`. `verify` takes the answer, or says how it lies.
    pub(crate) async fn ask_module<R: BorshDeserialize, T>(
        &mut self,
        prefix: u8,
        query: &impl BorshSerialize,
        verify: impl Fn(R) -> Result<T, &'static str>,
    ) -> Result<T, ClientError> {
        let request = Request::Module { prefix, query: codec::encode(query) };
        self.sources
            .first(async |archive| match archive.ask(&request).await? {
                Response::Bytes(bytes) => {
                    verify(codec::decode(&bytes, bytes.len()).map_err(Fault::lie)?).map_err(Fault::lie)
                }
                _ => Err(Fault::off_topic()),
            })
            .await
    }

    /// A module's record under `key` at the head, or `None` if it is proved absent.
    pub async fn record<T: BorshDeserialize>(
        &mut self,
        head: &Head,
        key: &Key,
    ) -> Result<Option<T>, ClientError> {
        record_of(self.get(head, head.height(), key).await?)
    }

    /// [`get_balance`](Self::get_balance) with a proof of its own, which no other reader sees.
    pub async fn balance(
        &mut self,
        head: &Head,
        height: Height,
        address: &Address,
    ) -> Result<Proven<Option<Amount>>, ClientError> {
        let Proven { value, height, proof } = self.value(head, height, &bank::account_key(address)).await?;
        Ok(Proven { value: balance_of(value.as_ref())?, height, proof })
    }

    /// Every entry under `prefix` at `height`, with none left out, unless there are over `limit`.
    pub async fn list(
        &mut self,
        head: &Head,
        height: Height,
        prefix: &Key,
        limit: usize,
    ) -> Result<Entries, ClientError> {
        check_past(head, height)?;
        let (mut entries, mut resume) = (Vec::new(), Some(prefix.clone()));
        while let Some(start) = resume {
            let page = self.page(head, height, (prefix, &start), MAX_LISTING).await?;
            entries.extend(page.entries);
            if entries.len() > limit {
                return Err(ClientError::TooManyEntries(limit));
            }
            resume = page.resume;
        }
        Ok(entries)
    }

    /// The first `limit` entries under `prefix` from `start` on, or as many as one proof holds.
    pub async fn page(
        &mut self,
        head: &Head,
        height: Height,
        (prefix, start): (&Key, &Key),
        limit: usize,
    ) -> Result<Listing, ClientError> {
        let limit = limit.clamp(1, MAX_LISTING);
        let request = Request::Listing {
            head: head.height(),
            height,
            prefix: prefix.clone(),
            start: start.clone(),
            limit: limit as u16,
        };
        self.sources
            .first(async |archive| {
                let (read, _) = verify_read(&self.chain, head, height, archive.ask(&request).await?)?;
                read.list(prefix, start, limit).map_err(Fault::lie)
            })
            .await
    }

    /// The blob with this hash. The hash should come from a verified value.
    pub async fn blob(&mut self, hash: Hash) -> Result<Vec<u8>, ClientError> {
        self.sources
            .first(async |archive| match archive.ask(&Request::Blob { hash }).await? {
                Response::Bytes(blob) if blob_hash(&blob) == hash => Ok(blob),
                _ => Err(Fault::lie("the blob does not have that hash")),
            })
            .await
    }
}

/// The record that a proved value stands for, unless it is absent.
pub fn record_of<T: BorshDeserialize>(value: Option<Value>) -> Result<Option<T>, ClientError> {
    value.map(|value| read_record(&value).ok_or(ClientError::UnknownRecord)).transpose()
}

/// An account that a later protocol has written in another form is there, so it must not pass for absent.
pub(crate) fn balance_of(value: Option<&Value>) -> Result<Option<Amount>, ClientError> {
    value.map(|value| bank::balance(Some(value)).ok_or(ClientError::UnknownRecord)).transpose()
}

fn check_past(head: &Head, height: Height) -> Result<(), ClientError> {
    if height > head.height() {
        Err(ClientError::FutureHeight { height, head: head.height() })
    } else {
        Ok(())
    }
}

pub(super) fn verify_read(
    chain: &Chain,
    head: &Head,
    height: Height,
    response: Response,
) -> Result<(VerifiedRead, ReadProof), Fault> {
    let Response::Read(summary, proof) = response else { return Err(Fault::off_topic()) };
    Ok((
        proof.verify(&chain.params.scheme(), &digest_of(head, height, &summary)?).map_err(Fault::lie)?,
        proof,
    ))
}

fn digest_of(head: &Head, height: Height, proof: &SummaryProof) -> Result<Digest, Fault> {
    let summary = head.verify(proof)?;
    if summary.height() != height {
        return Err(Fault::lie(format!("it answered for height {}, not {height}", summary.height())));
    }
    Ok(summary.dictionary)
}
