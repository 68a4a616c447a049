//! RFC 9497's vectors, and the `voprf` crate on either side of an exchange.

use std::convert::Infallible;

use rand::{Rng, TryCryptoRng, TryRng};
use rand_chacha::ChaCha20Rng;
use serde_json::Value;
use tamandua_credentials::Element;
use tamandua_credentials::voprf::{Blinded, Proof, SecretKey};
use tamandua_vectors::vector_test;
use voprf::{BlindedElement, EvaluationElement, Group, Ristretto255, VoprfClient, VoprfServer};

use crate::rng;

/// Makes each draw of a scalar give the next of these.
struct Scripted(std::vec::IntoIter<Vec<u8>>);

impl TryRng for Scripted {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        unreachable!("scalars are drawn as bytes")
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        unreachable!("scalars are drawn as bytes")
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.fill(0);
        bytes[..32].copy_from_slice(&self.0.next().unwrap());
        Ok(())
    }
}

impl TryCryptoRng for Scripted {}

/// A seeded generator behind the older traits that `voprf` takes.
struct Older(ChaCha20Rng);

impl rand_core_06::RngCore for Older {
    fn next_u32(&mut self) -> u32 {
        self.0.next_u32()
    }

    fn next_u64(&mut self) -> u64 {
        self.0.next_u64()
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        self.0.fill_bytes(bytes);
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), rand_core_06::Error> {
        self.0.fill_bytes(bytes);
        Ok(())
    }
}

impl rand_core_06::CryptoRng for Older {}

fn list(field: &Value) -> Vec<Vec<u8>> {
    field.as_str().unwrap().split(',').map(|part| hex::decode(part).unwrap()).collect()
}

fn encoded(elements: &[Element]) -> Vec<Vec<u8>> {
    elements.iter().map(|element| element.as_bytes().to_vec()).collect()
}

fn element(bytes: &[u8]) -> Element {
    Element::from_bytes(bytes.try_into().unwrap()).unwrap()
}

vector_test! {
    fn every_published_vector_of_the_verifiable_mode_is_reproduced() {
        let file = tamandua_vectors::read("rfc9497-ristretto255-sha512.json");
        let suite = file["suites"].as_array().unwrap().iter().find(|suite| suite["mode"] == 1).unwrap();
        let seed = list(&suite["seed"]).concat().try_into().unwrap();
        let key = SecretKey::from_seed(&seed, &list(&suite["keyInfo"])[0]).unwrap();
        assert_eq!(encoded(&[*key.public()]), list(&suite["pkSm"]));

        let vectors = suite["vectors"].as_array().unwrap();
        assert_eq!(vectors.len(), 3);
        for vector in vectors {
            let inputs = list(&vector["Input"]);
            let blinded = Blinded::new(&inputs, &mut Scripted(list(&vector["Blind"]).into_iter())).unwrap();
            assert_eq!(encoded(blinded.elements()), list(&vector["BlindedElement"]));
            let nonce = &mut Scripted(list(&vector["Proof"]["r"]).into_iter());
            let (evaluated, proof) = key.evaluate_blinded(blinded.elements(), nonce).unwrap();
            assert_eq!(encoded(&evaluated), list(&vector["EvaluationElement"]));
            assert_eq!(proof.0[..], list(&vector["Proof"]["proof"])[0]);
            let outputs = blinded.finalize(key.public(), &evaluated, &proof).unwrap();
            assert_eq!(
                outputs.iter().map(|output| output.as_bytes().to_vec()).collect::<Vec<_>>(),
                list(&vector["Output"])
            );
            assert_eq!(outputs, inputs.iter().map(|input| key.evaluate(input).unwrap()).collect::<Vec<_>>());
        }
    }
}

#[test]
fn another_implementations_client_accepts_our_batch() {
    let (key, older) = (SecretKey::from_seed(&[1; 32], b"").unwrap(), &mut Older(rng(1)));
    let inputs: Vec<_> = (1..=300u16).map(u16::to_be_bytes).collect();
    let blind = |input: &[u8; 2]| VoprfClient::<Ristretto255>::blind(input, older).unwrap();
    let (states, blinded): (Vec<_>, Vec<_>) =
        inputs.iter().map(blind).map(|result| (result.state, element(&result.message.serialize()))).unzip();
    let (evaluated, proof) = key.evaluate_blinded(&blinded, &mut rng(2)).unwrap();

    let evaluated: Vec<_> =
        evaluated.iter().map(|element| EvaluationElement::deserialize(element.as_bytes()).unwrap()).collect();
    let public = Ristretto255::deserialize_elem(key.public().as_bytes()).unwrap();
    let proof = voprf::Proof::deserialize(&proof.0).unwrap();
    let outputs = VoprfClient::batch_finalize(&inputs, &states, &evaluated, &proof, public).unwrap();
    let expected: Vec<_> =
        inputs.iter().map(|input| key.evaluate(input).unwrap().as_bytes().to_vec()).collect();
    assert_eq!(outputs.map(|output| output.unwrap().to_vec()).collect::<Vec<_>>(), expected);
}

#[test]
fn our_client_accepts_another_implementations_batch() {
    let server = VoprfServer::<Ristretto255>::new_from_seed(&[3; 32], b"info").unwrap();
    let inputs = [&b"one"[..], b"two", b"three"];
    let blinded = Blinded::new(inputs, &mut rng(3)).unwrap();
    let elements: Vec<_> = blinded
        .elements()
        .iter()
        .map(|element| BlindedElement::deserialize(element.as_bytes()).unwrap())
        .collect();
    let answer = server.batch_blind_evaluate(&mut Older(rng(4)), &elements).unwrap();

    let evaluated: Vec<_> = answer.messages.iter().map(|message| element(&message.serialize())).collect();
    let public = element(&Ristretto255::serialize_elem(server.get_public_key()));
    let proof = Proof(answer.proof.serialize()[..].try_into().unwrap());
    let outputs = blinded.finalize(&public, &evaluated, &proof).unwrap();
    let expected = inputs.map(|input| server.evaluate(input).unwrap().to_vec());
    assert_eq!(outputs.iter().map(|output| output.as_bytes().to_vec()).collect::<Vec<_>>(), expected);
}
