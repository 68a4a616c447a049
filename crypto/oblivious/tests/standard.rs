//! RFC 9458's own example (Appendix A).
//!
//! The `ohttp` crate takes no given secret key, so the example cannot be fed to it. A gateway that is written here from
//! §4.3 and §4.4 must first reproduce the example, and then serves our client.

use aes_gcm::Aes128Gcm;
use aes_gcm::aead::{Aead, KeyInit};
use hpke::kem::X25519HkdfSha256 as Kem;
use hpke::{Deserializable, OpModeR, aead::AesGcm128, kdf::HkdfSha256};
use tamandua_oblivious::{Error, Gateway, key_config, seal};

const SECRET_KEY: &str = "3c168975674b2fa8e465970b79c8dcf09f1c741626480bd4c6162fc5b6a98e1a";
const KEY_CONFIG: &str =
    "01002031e1f05a740102115220e9af918f738674aec95f54db6e04eb705aae8e79815500080001000100010003";
const REQUEST: &str = "00034745540568747470730b6578616d706c652e636f6d012f";
const SEALED_REQUEST: &str = "010020000100014b28f881333e7c164ffc499ad9796f877f4e1051ee6d31bad19dec96c208b4726374e4691\
                              35906992e1268c594d2a10c695d858c40a026e7965e7d86b83dd440b2c0185204b4d63525";
const ANSWER: &str = "0140c8";
const SEALED_ANSWER: &str = "c789e7151fcba46158ca84b04464910d86f9013e404feea014e7be4a441f234f857fbd";

fn bytes(text: &str) -> Vec<u8> {
    hex::decode(text).unwrap()
}

/// The request in `sealed`, and the example's answer sealed to its sender with the example's nonce.
fn serve(sealed: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let (header, enc, text) = (&sealed[..7], &sealed[7..39], &sealed[39..]);
    let mut context = hpke::setup_receiver::<AesGcm128, HkdfSha256, Kem>(
        &OpModeR::Base,
        &Deserializable::from_bytes(&bytes(SECRET_KEY)).unwrap(),
        &Deserializable::from_bytes(enc).unwrap(),
        &[b"message/bhttp request\0", header].concat(),
    )
    .unwrap();
    let (request, mut answer) = (context.open(text, &[]).unwrap(), bytes(SEALED_ANSWER)[..16].to_vec());
    let (mut secret, mut key, mut nonce) = ([0; 16], [0; 16], [0; 12]);
    context.export(b"message/bhttp response", &mut secret).unwrap();
    let kdf = hkdf::Hkdf::<sha2::Sha256>::new(Some(&[enc, &answer].concat()), &secret);
    kdf.expand(b"key", &mut key).unwrap();
    kdf.expand(b"nonce", &mut nonce).unwrap();
    answer.extend(Aes128Gcm::new(&key.into()).encrypt(&nonce.into(), &bytes(ANSWER)[..]).unwrap());
    (request, answer)
}

#[test]
fn a_gateway_that_reproduces_the_example_serves_our_client() {
    assert_eq!(serve(&bytes(SEALED_REQUEST)), (bytes(REQUEST), bytes(SEALED_ANSWER)));

    let config = bytes(KEY_CONFIG);
    let key = config[3..35].try_into().unwrap();
    assert_eq!(key_config(&key), [&config[..35], &[0, 4], &config[37..41]].concat(), "its first suite alone");
    let (sealed, pending) = seal(&key, "/r", b"{}").unwrap();
    let (request, answer) = serve(&sealed);
    let expected =
        b"\0\x04POST\x05https\x0fgateway.invalid\x02/r\x1e\x0ccontent-type\x10application/json\x02{}";
    assert_eq!(request, [&expected[..], &vec![0; 1024 - expected.len()]].concat());
    assert_eq!(pending.open(&answer), Ok((200, Vec::new())));
}

#[test]
fn a_relay_can_alter_cut_or_swap_nothing() {
    let gateway = Gateway::from_seed(&[1; 32]);
    let request = || seal(&gateway.public_key(), "/r", b"{}").unwrap();
    let (sealed, _) = request();
    for place in (0..64).chain([sealed.len() - 1]) {
        let mut altered = sealed.clone();
        altered[place] ^= 1;
        assert!(gateway.open(&altered).is_err() && gateway.open(&sealed[..place]).is_err(), "{place}");
    }
    assert!(Gateway::from_seed(&[2; 32]).open(&sealed).is_err());
    let (opened, reply) = gateway.open(&sealed).unwrap();
    assert_eq!(opened.post_to("/other"), None);
    assert_eq!(request().1.open(&reply.seal(200, b"")), Err(Error::Seal));
    assert_eq!(seal(&[0; 32], "/r", b"{}").err(), Some(Error::Key), "a key of small order hides nothing");
}
