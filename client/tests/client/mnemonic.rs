use serde_json::Value;
use tamandua_client::keystore::{Mnemonic, MnemonicError, derive_key};
use tamandua_vectors::vector_test;

const PHRASE: &str = "legal winner thank year wave sausage worth useful legal winner thank yellow";

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

vector_test! {
    fn seeds_match_the_bip39_vectors() {
        let file = tamandua_vectors::read("bip39-english.json");
        for vector in file["vectors"].as_array().unwrap() {
            let mnemonic = Mnemonic::parse(text(&vector["mnemonic"])).unwrap();
            assert_eq!(*mnemonic.phrase(), text(&vector["mnemonic"]));
            assert_eq!(hex::encode(*mnemonic.seed(text(&file["passphrase"]))), text(&vector["seed"]));
        }
    }
}

vector_test! {
    fn derived_keys_match_the_slip10_vectors() {
        let file = tamandua_vectors::read("slip10-ed25519.json");
        for vector in file["vectors"].as_array().unwrap() {
            let seed = hex::decode(text(&vector["seed"])).unwrap();
            for chain in vector["chains"].as_array().unwrap() {
                let indexes = text(&chain["path"]).split('/').skip(1);
                let path: Vec<u32> = indexes.map(|index| index.trim_end_matches('\'').parse().unwrap()).collect();
                let key = derive_key(&seed, &path);
                assert_eq!(hex::encode(*key.seed().unwrap()), text(&chain["private"]));
                assert_eq!(format!("00{}", key.public_key()), text(&chain["public"]));
            }
        }
    }
}

#[test]
fn a_new_phrase_has_24_words_and_recovers_the_key_at_the_wallets_path() {
    let mnemonic = Mnemonic::generate();
    assert_eq!(mnemonic.phrase().split(' ').count(), 24);
    assert_ne!(mnemonic.phrase(), Mnemonic::generate().phrase());
    assert_eq!(format!("{mnemonic:?}"), "Mnemonic(..)");
    let recovered = Mnemonic::parse(&mnemonic.phrase()).unwrap().signing_key();
    assert_eq!(recovered.public_key(), derive_key(&*mnemonic.seed(""), &[44, 1, 0, 0, 0]).public_key());
}

#[test]
fn a_phrase_reads_the_same_however_it_was_written_down() {
    let numbered = |mark: &str| -> String {
        PHRASE.split(' ').zip(1..).map(|(word, number)| format!("{number}{mark}{word}\r\n")).collect()
    };
    let untidy = format!("\u{feff}  {} \r\n", PHRASE.to_uppercase().replace(' ', " \t "));
    for written in [untidy, PHRASE.replace(' ', "\n"), numbered(". "), numbered("."), numbered(") ")] {
        assert_eq!(*Mnemonic::parse(&written).unwrap().phrase(), PHRASE);
    }
}

#[test]
fn a_bad_phrase_is_explained_by_position_and_not_by_word() {
    let error = |text: &str| Mnemonic::parse(text).unwrap_err();
    assert_eq!(error(&PHRASE.replace("wave", "wavé")), MnemonicError::UnknownWord(5));
    assert_eq!(error(&PHRASE.replace("yellow", "year")), MnemonicError::Checksum);
    assert_eq!(error(&PHRASE.replace("yellow", "")), MnemonicError::WordCount(11));
    assert_eq!(error("1. legal 7. worth"), MnemonicError::OutOfOrder(2));
    assert_eq!(error(""), MnemonicError::WordCount(0));
    assert_eq!(error(&PHRASE.repeat(100)), MnemonicError::TooLong);
}
