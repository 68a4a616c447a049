//! A value of the state with all that proves it, for a reader who has only the chain's validators and no network.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Key, ReadProof, Value};
use tamandua_ledger::{Chain, Height, Summary, SummaryProof};
use tamandua_primitives::codec;
use tamandua_protocol::light::offline::{self, MAX_HEADERS};
use tamandua_protocol::light::{LightBlock, Trust};
use tamandua_protocol::{Refusal, Request, Response};

use super::headers::Headers;
use super::reads::verify_read;
use super::{Client, ClientError, Fault, Head};
use crate::Host;

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Evidence {
    /// The last has the app hash. Those before it lead there from the genesis, if the validators have changed.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_HEADERS>")]
    headers: Vec<LightBlock>,
    summary: SummaryProof,
    read: ReadProof,
}

impl Evidence {
    /// The value of `key`, and the summary of its block. An error says what is wrong.
    pub(crate) fn verify(
        &self,
        chain: &Chain,
        trust: &Trust,
        key: &Key,
    ) -> Result<(Option<Value>, Summary), String> {
        let header = self.headers.last().ok_or("it has no header")?;
        let summary = self.summary.verify(header.app_hash(), Height(header.height()).minus(1));
        let summary = *summary.ok_or("its summary is not its header's")?;
        if summary.chain != chain.hash {
            return Err(format!(
                "it is of the chain with genesis hash {}, and not of {}",
                summary.chain, chain.id
            ));
        }
        offline::verify_saved(trust, &self.headers).map_err(|error| {
            format!("{error}. If the validators have changed since it was made, check it against the chain's genesis")
        })?;
        let read = self
            .read
            .verify(&chain.params.scheme(), &summary.dictionary)
            .map_err(|error| error.to_string())?;
        Ok((read.get(key).map_err(|error| error.to_string())?.cloned(), summary))
    }
}

impl<H: Host> Client<H> {
    pub(crate) async fn evidence(&mut self, head: &Head, key: &Key) -> Result<Evidence, ClientError> {
        let (height, signed) = (head.height(), head.header());
        let request = Request::Value { head: height, height, key: key.clone() };
        // Another copy of the same header could have other signatures, which nobody has checked.
        let own = self.trust().block().filter(|block| block.hash() == signed.hash()).cloned();
        let last =
            own.ok_or(ClientError::FutureHeight { height: Height(self.trust().height()), head: height })?;
        let (summary, read) = self
            .sources
            .first(async |archive| {
                let response = archive.ask(&request).await?;
                let Response::Read(summary, _) = response.clone() else { return Err(Fault::off_topic()) };
                let (verified, read) = verify_read(&self.chain, head, height, response)?;
                verified.get(key).map_err(Fault::lie)?;
                Ok((summary, read))
            })
            .await?;
        let bridged = self.sources.first(async |archive| {
            let source = Headers::<H>::Archive(archive);
            let headers = offline::bridge(last.clone(), async |height| source.header(height).await).await;
            headers.ok_or(Fault::Refused(Refusal::NotFound))
        });
        let headers = bridged.await.unwrap_or_else(|_| {
            tracing::warn!("no archive leads here from the genesis, so only the present validators can vouch for this proof");
            vec![last.clone()]
        });
        Ok(Evidence { headers, summary, read })
    }
}
