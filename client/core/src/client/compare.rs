//! A second opinion on the head. One source can lag, or show a fork, and its signatures betray neither.

use std::collections::BTreeMap;

use tamandua_ledger::Height;

use super::head::verify_head;
use super::headers::{Headers, Newest};
use super::sources::Role;
use super::{Client, ClientError, Fault, Head};
use crate::Host;
use tamandua_protocol::light::{self, LightClient, LightError};

/// How long a source that gave no opinion is left alone, so that its timeout is not paid at every poll.
const REST_MS: u64 = 60_000;
/// How many sources one comparison tries.
const ATTEMPTS: usize = 2;

/// When to compare next.
#[derive(Default)]
pub(super) struct Comparison {
    due_ms: u64,
    /// When each source may be asked again. The longest due goes first, so they take turns.
    sources_due_ms: BTreeMap<String, u64>,
}

impl<H: Host> Client<H> {
    pub(super) fn check_no_conflict(&self) -> Result<(), ClientError> {
        self.conflict.clone().map_or(Ok(()), |[trusted, other]| {
            Err(ClientError::Trust(Box::new(LightError::Conflict { trusted, other })))
        })
    }

    /// Compares a head from the first source of a role with another's, and remembers a conflict.
    pub(super) async fn cross_check(
        &mut self,
        head: Result<Head, ClientError>,
        from: Role,
    ) -> Result<Head, ClientError> {
        let head = async { self.higher_head(head?, from).await }.await;
        if let Err(ClientError::Trust(error)) = &head
            && let LightError::Conflict { trusted, other } = &**error
        {
            self.conflict = Some([trusted.clone(), other.clone()]);
        }
        head
    }

    async fn higher_head(&mut self, mut head: Head, from: Role) -> Result<Head, ClientError> {
        let (now_ms, due) = (self.host.now_ms(), &mut self.comparison);
        if now_ms < due.due_ms {
            return Ok(head);
        }
        let archives = self.sources.peers().map(Headers::Archive);
        let validators = self.validators.peers().map(Headers::Validator);
        let mut sources: Vec<_> = match from {
            Role::Archive => archives.chain(validators).collect(),
            Role::Validator => validators.chain(archives).collect(),
        };
        let Some((first, others)) = sources.split_first_mut() else { return Ok(head) };
        let due_ms = |source: &Headers<'_, H>| due.sources_due_ms.get(source.name()).copied().unwrap_or(0);
        others.sort_by_key(due_ms);
        let ready: Vec<_> = others.iter().filter(|other| due_ms(other) <= now_ms).take(ATTEMPTS).collect();

        let mut faults = Vec::new();
        for other in ready {
            let opinion = match newer_than(&self.light, first, other).await {
                Ok(Some(newer)) => {
                    verify_head(&mut self.light, &self.chain, self.host.now_ms(), other, newer)
                        .await
                        .map(Some)
                }
                none => none.map(|_| None),
            };
            let rest_ms = if opinion.is_ok() { 0 } else { REST_MS };
            due.sources_due_ms.insert(other.name().to_owned(), self.host.now_ms() + rest_ms);
            match opinion {
                Ok(newer) => {
                    head = newer.unwrap_or(head);
                    break;
                }
                Err(Fault::Header(error)) if matches!(*error, LightError::Conflict { .. }) => {
                    return Err(ClientError::Trust(error));
                }
                Err(fault) => faults.push((other.name().to_owned(), fault)),
            }
        }
        due.due_ms = self.host.now_ms() + self.chain.params.block_time().as_millis() as u64;
        for (name, fault) in faults {
            self.sources.blame(&name, &fault);
            self.validators.blame(&name, &fault);
        }
        Ok(head)
    }
}

/// Checks that two sources agree at the highest height that both have. Gives `other`'s newest if it is ahead.
async fn newer_than<H: Host>(
    light: &LightClient,
    first: &Headers<'_, H>,
    other: &Headers<'_, H>,
) -> Result<Option<Newest>, Fault> {
    let (theirs, proof) = other.newest().await?;
    let missing = |height| LightError::Missing { height };
    let ours = light.trust().block().ok_or(missing(theirs.height()))?;
    if theirs.height() > ours.height() {
        light::compare(light, ours, &other.header(ours.height()).await.ok_or(missing(ours.height()))?)?;
        return Ok(Some((theirs, proof)));
    }
    if theirs.height() == ours.height() {
        light::compare(light, ours, &theirs)?;
        return Ok(None);
    }
    light::compare(light, &first.header(theirs.height()).await.ok_or(missing(theirs.height()))?, &theirs)?;
    // Nothing ties that header to ours, so a source on a fork could show the true chain's. Its history cannot lie.
    let (head, height) = (Height(ours.height()).minus(1), Height(theirs.height()).minus(1));
    let past = first.past_summary(head, height).await;
    let past = past
        .as_ref()
        .and_then(|past| past.verify(ours.app_hash(), head))
        .filter(|past| past.height() == height);
    let latest = proof.verify(theirs.app_hash(), height).filter(|latest| latest.height() == height);
    if past.zip(latest).is_some_and(|(past, latest)| past != latest) && light::is_signed(light, &theirs) {
        return Err(LightError::Conflict { trusted: ours.clone(), other: theirs }.into());
    }
    Ok(None)
}
