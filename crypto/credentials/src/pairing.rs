//! Pythia's attribute-based VOPRF (DIT, Figure 3), on BLS12-381.
//!
//! The function is e(H₁(attribute), H₂(input)) raised to the master secret. An attribute needs no key of its
//! own and no proof, but every evaluation costs a pairing. It is here to be measured beside
//! [`attribute`](crate::attribute): arkworks' arithmetic takes variable time, so it should not face a network.

use ark_bls12_381::{Bls12_381, Fq, Fq2, Fr, G1Affine, G1Projective, G2Affine, g1, g2};
use ark_ec::hashing::curve_maps::wb::{WBConfig, WBMap};
use ark_ec::hashing::map_to_curve_hasher::MapToCurve;
use ark_ec::pairing::{Pairing, PairingOutput};
use ark_ec::short_weierstrass::Affine;
use ark_ec::{AffineRepr, CurveGroup, PrimeGroup};
use ark_ff::{Field, PrimeField, Zero};
use ark_serialize::CanonicalSerialize;
use rand::CryptoRng;
use zeroize::Zeroizing;

use crate::Error;
use crate::group::{self, Expander};
use crate::voprf::Output;

type Target = PairingOutput<Bls12_381>;

/// The one secret for all attributes. It is wiped when dropped.
pub struct MasterSecret {
    secret: Zeroizing<Fr>,
    public: MasterKey,
}

/// g₁ raised to the master secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MasterKey(G1Affine);

/// An attribute's public key, which is its hash: computing it again is PKVerify.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttributeKey(G1Affine);

/// An input on its way to the issuer.
pub struct Blinded {
    input: Zeroizing<Vec<u8>>,
    blind: Zeroizing<Fr>,
    request: Request,
}

/// What the issuer sees of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request(G2Affine);

/// The issuer's answer, with a proof of equal logarithms in G₁ and the target group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Evaluation {
    value: Target,
    challenge: Fr,
    response: Fr,
}

impl AttributeKey {
    /// PKGen.
    pub fn new(attribute: &[u8]) -> Self {
        let domain = b"tamandua/credentials/pairing/attribute";
        Self(to_curve::<g1::Config>([0, 1].map(|place| coordinate(domain, attribute, place))))
    }
}

impl MasterSecret {
    /// MasterKeyGen.
    pub fn generate(rng: &mut dyn CryptoRng) -> Self {
        let secret = random_scalar(rng);
        Self { public: MasterKey((G1Projective::generator() * *secret).into_affine()), secret }
    }

    /// The public half.
    pub fn public(&self) -> &MasterKey {
        &self.public
    }

    /// Evaluates a blinded input under an attribute, with a proof.
    pub fn evaluate_blinded(
        &self,
        key: &AttributeKey,
        request: &Request,
        rng: &mut dyn CryptoRng,
    ) -> Evaluation {
        let (base, nonce) = (Bls12_381::pairing(key.0, request.0), random_scalar(rng));
        let value = base * *self.secret;
        let challenge =
            challenge(&self.public, base, value, G1Projective::generator() * *nonce, base * *nonce);
        Evaluation { value, challenge, response: *nonce - challenge * *self.secret }
    }

    /// The output that a client has for `input`, if it got one under this attribute.
    pub fn evaluate(&self, key: &AttributeKey, input: &[u8]) -> Output {
        output(input, Bls12_381::pairing(key.0 * *self.secret, hash_input(input)))
    }
}

impl Blinded {
    /// Blinds `input`.
    pub fn new(input: &[u8], rng: &mut dyn CryptoRng) -> Self {
        let blind = random_scalar(rng);
        let request = Request((hash_input(input) * *blind).into_affine());
        Self { input: Zeroizing::new(input.to_vec()), blind, request }
    }

    /// What to send to the issuer.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// The output, once the proof shows that the issuer used this master key and this attribute.
    pub fn finalize(
        &self,
        master: &MasterKey,
        key: &AttributeKey,
        answer: &Evaluation,
    ) -> Result<Output, Error> {
        let Evaluation { value, challenge: claimed, response } = *answer;
        let base = Bls12_381::pairing(key.0, self.request.0);
        let of_master = G1Projective::generator() * response + master.0 * claimed;
        let holds = challenge(master, base, value, of_master, base * response + value * claimed) == claimed;
        let inverse = self.blind.inverse().filter(|_| holds).ok_or(Error::Evaluation)?;
        Ok(output(&self.input, value * inverse))
    }
}

fn random_scalar(rng: &mut dyn CryptoRng) -> Zeroizing<Fr> {
    let mut draws =
        std::iter::repeat_with(|| Fr::from_le_bytes_mod_order(group::random_bytes(rng).as_slice()));
    Zeroizing::new(draws.find(|scalar| !scalar.is_zero()).expect("the draws have no end"))
}

fn coordinate(domain: &[u8], message: &[u8], place: u8) -> Fq {
    Fq::from_be_bytes_mod_order(Expander::new().bytes(&[place]).bytes(message).finish(domain).as_slice())
}

/// RFC 9380's random oracle: the sum of two mapped points, without its cofactor.
fn to_curve<P: WBConfig>(seeds: [P::BaseField; 2]) -> Affine<P> {
    let [first, second] = seeds.map(|seed| WBMap::<P>::map_to_curve(seed).expect("the map is total"));
    (first + second).into_affine().clear_cofactor()
}

fn hash_input(input: &[u8]) -> G2Affine {
    let part = |place| coordinate(b"tamandua/credentials/pairing/input", input, place);
    to_curve::<g2::Config>([0, 2].map(|place| Fq2::new(part(place), part(place + 1))))
}

fn encode(value: &impl CanonicalSerialize) -> Zeroizing<Vec<u8>> {
    let mut bytes = Zeroizing::new(Vec::with_capacity(value.compressed_size()));
    value.serialize_compressed(&mut *bytes).expect("writing to memory cannot fail");
    bytes
}

fn challenge(
    master: &MasterKey,
    base: Target,
    value: Target,
    of_master: G1Projective,
    of_base: Target,
) -> Fr {
    let hash = Expander::new().bytes(&encode(&(master.0, base, value, of_master, of_base)));
    Fr::from_le_bytes_mod_order(hash.finish(b"tamandua/credentials/pairing/challenge").as_slice())
}

fn output(input: &[u8], value: Target) -> Output {
    let hash = Expander::new().bytes(&encode(&value)).bytes(input);
    Output::from_bytes(*hash.finish(b"tamandua/credentials/pairing/output"))
}
