//! Partial decryptions: each of a backup's capsules times one share, with one Chaum–Pedersen proof for a random
//! combination of them.

use borsh::{BorshDeserialize, BorshSerialize};
use curve25519_dalek::{EdwardsPoint, Scalar};
use tamandua_primitives::codec;
use zeroize::Zeroizing;

use super::{Quorum, Share};
use crate::curve::Curve;
use crate::encryption::elgamal;
use crate::xof::Xof;
use crate::{Backup, Error, Secret};

/// One holder's part in opening one backup. Keep it private: enough of them give the secret to anyone.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Partial {
    holder: u8,
    /// Tells a mistake from a lie. The proof is checked against the backup itself.
    backup: [u8; 32],
    #[borsh(deserialize_with = "codec::bounded::<_, _, 256>")]
    points: Vec<[u8; 32]>,
    challenge: [u8; 32],
    response: [u8; 32],
}

/// The capsules that are points, each with its bytes.
fn capsules<'a>(quorum: &Quorum, backup: &'a Backup) -> Result<Vec<(&'a [u8], EdwardsPoint)>, Error> {
    if backup.claim.receiver != quorum.public_key() {
        return Err(Error::WrongReceiver);
    }
    Ok(backup.entries()?.filter_map(|(bytes, _)| Some((bytes, EdwardsPoint::decode(bytes)?))).collect())
}

fn digest(backup: &Backup) -> [u8; 32] {
    Xof::new("partial/backup").put(codec::encode(backup)).digest()
}

fn transcript(quorum: &Quorum, backup: &Backup, holder: u8, points: &[[u8; 32]]) -> Xof {
    Xof::new("partial").put(codec::encode(&(quorum, backup, holder, points)))
}

/// With the same weights for any points.
fn combined(transcript: &Xof, points: impl Iterator<Item = EdwardsPoint>) -> EdwardsPoint {
    let mut weights = transcript.clone().put("weights").stream();
    EdwardsPoint::sum_of_products(&Vec::from_iter(points.map(|point| (point, weights.scalar()))))
}

fn challenge(transcript: Xof, commitments: [EdwardsPoint; 2]) -> Scalar {
    transcript.put("challenge").put(EdwardsPoint::encode_all(&commitments)).stream().scalar()
}

impl Share {
    /// Its part in opening `backup`.
    ///
    /// A prover can put another backup's capsule among its own. So whoever gets enough parts for a backup of their own
    /// making can open dozens of others: give parts only to someone whom the receiver trusts with its key.
    pub fn decrypt(&self, backup: &Backup) -> Result<Partial, Error> {
        self.decrypt_with(backup, |_| ())
    }

    pub(crate) fn decrypt_with(
        &self,
        backup: &Backup,
        alter: impl Fn(&mut [EdwardsPoint]),
    ) -> Result<Partial, Error> {
        let (scalar, capsules) = (self.scalar()?, capsules(&self.quorum, backup)?);
        let mut points = Vec::from_iter(capsules.iter().map(|(_, capsule)| capsule * *scalar));
        alter(&mut points);
        let points = Vec::from_iter(points.iter().map(|point| point.compress().0));
        let transcript = transcript(&self.quorum, backup, self.holder, &points);
        let base = combined(&transcript, capsules.iter().map(|(_, capsule)| *capsule));
        let nonce =
            Zeroizing::new(transcript.clone().put("nonce").put(self.scalar).stream().scalar::<Scalar>());
        let challenge = challenge(transcript, [EdwardsPoint::mul_base(&nonce), base * *nonce]);
        Ok(Partial {
            holder: self.holder,
            backup: digest(backup),
            points,
            challenge: challenge.to_bytes(),
            response: (*nonce + challenge * *scalar).to_bytes(),
        })
    }
}

impl Partial {
    /// The number of the share that it claims to be of.
    pub fn holder(&self) -> u8 {
        self.holder
    }

    /// Whether it claims to be for `backup`.
    pub fn is_for(&self, backup: &Backup) -> bool {
        self.backup == digest(backup)
    }

    /// Checks that it is that share's, for `backup`.
    pub fn verify(&self, quorum: &Quorum, backup: &Backup) -> Result<(), Error> {
        self.points(quorum, backup).map(drop)
    }

    fn points(&self, quorum: &Quorum, backup: &Backup) -> Result<Vec<EdwardsPoint>, Error> {
        let (capsules, key) = (capsules(quorum, backup)?, quorum.key_of(self.holder)?);
        let checked = || {
            let points =
                self.points.iter().map(|point| EdwardsPoint::decode(point)).collect::<Option<Vec<_>>>()?;
            let (claimed, response) =
                (EdwardsPoint::decode_scalar(&self.challenge)?, EdwardsPoint::decode_scalar(&self.response)?);
            let transcript = transcript(quorum, backup, self.holder, &self.points);
            let base = combined(&transcript, capsules.iter().map(|(_, capsule)| *capsule));
            let image = combined(&transcript, points.iter().copied());
            let commitments =
                [EdwardsPoint::mul_base(&response) - key * claimed, base * response - image * claimed];
            (self.is_for(backup)
                && points.len() == capsules.len()
                && challenge(transcript, commitments) == claimed)
                .then_some(points)
        };
        checked().ok_or(Error::FalseShare(self.holder))
    }
}

impl Quorum {
    /// The secret in `backup`, from enough holders' `partials`, each of which must be true.
    pub fn recover(&self, backup: &Backup, partials: &[Partial]) -> Result<Secret, Error> {
        let verified = partials.iter().map(|partial| Ok((partial.holder, partial.points(self, backup)?)));
        let holders = verified.collect::<Result<std::collections::BTreeMap<_, _>, Error>>()?;
        if holders.len() < self.threshold() {
            return Err(Error::TooFewShares { given: holders.len(), needed: self.threshold() });
        }
        let weight = |own: u8| {
            let others = holders.keys().filter(|&&other| other != own).map(|&other| Scalar::from(other));
            others.map(|other| other * (other - Scalar::from(own)).invert()).product::<Scalar>()
        };
        let (weights, capsules) =
            (Vec::from_iter(holders.keys().copied().map(weight)), capsules(self, backup)?);
        backup.open(|capsule| {
            let place = capsules.iter().position(|(bytes, _)| *bytes == capsule)?;
            let point: EdwardsPoint =
                holders.values().zip(&weights).map(|(points, weight)| points[place] * weight).sum();
            Some(elgamal::shared(capsule, &*Zeroizing::new(point.compress().0)))
        })
    }
}
