//! Asking a witness for its cosignature: C2SP's tlog-witness.

use std::time::Duration;

use tamandua_client::modules::log::{Log, Note, VerifierKey};
use tamandua_client_core::modules::log::note::{MAX_NOTE_BYTES, hash_line, read_number};
use tamandua_fetch::Http;

use crate::PublishError;

const TIMEOUT: Duration = Duration::from_secs(15);
/// The first try may only learn its size, and another publisher may move that once more.
const TRIES: usize = 3;

/// A witness, with the size that it last cosigned as far as this process knows.
pub struct Witness {
    http: Http,
    key: VerifierKey,
    size: u64,
}

impl Witness {
    /// The witness whose submission prefix is `url`.
    pub fn new(url: &str, key: VerifierKey) -> Result<Self, PublishError> {
        Ok(Self { http: Http::new(url, None, TIMEOUT)?.keep_alive(), key, size: 0 })
    }

    pub(crate) fn key(&self) -> &VerifierKey {
        &self.key
    }

    pub(crate) fn cosign(&mut self, log: &mut Log<'_>, note: &mut Note) -> Result<(), PublishError> {
        let refused = |why: &str| Err(PublishError::Witness(why.into()));
        for _ in 0..TRIES {
            let contradicted =
                PublishError::Contradicted { witness: self.key.name().into(), size: self.size };
            if self.size > note.tree().size {
                self.size = 0;
                return Err(contradicted);
            }
            let path = log.earlier(note.tree(), self.size)?.1.into_iter().map(|hash| hash_line(hash) + "\n");
            let request = format!("old {}\n{}\n{note}", self.size, String::from_iter(path));
            let (status, answer) =
                self.http.exchange("/add-checkpoint", request.as_bytes(), MAX_NOTE_BYTES)?;
            let answer = String::from_utf8_lossy(&answer);
            match (status, read_number(answer.trim())) {
                (200, _) if note.add_cosignature(&self.key, &answer) => {
                    self.size = note.tree().size;
                    return Ok(());
                }
                (200, _) => return refused("it answered with no true cosignature under that key"),
                (409, Some(size)) if size != self.size => self.size = size,
                (409 | 422, _) => return Err(contradicted),
                (403 | 404, _) => {
                    return refused(
                        "it does not know this origin and key; give its operator the verifier key",
                    );
                }
                _ => return refused(&format!("it answered with HTTP {status}")),
            }
        }
        refused("the size that it has keeps changing")
    }
}
