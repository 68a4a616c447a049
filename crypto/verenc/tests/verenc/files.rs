//! Keys as `openssl` and `ssh-keygen` write them, there and back.

use tamandua_verenc::*;

use crate::support::*;

/// Seals the secret with its usual scheme, through files, and leaves what is recovered in `back`.
fn round_trip(folder: &Folder, secret: &Secret) -> Secret {
    let vault = vault(Kind::Ed25519, 0);
    let file = EscrowFile::Sealed(seal(Scheme::default_for(secret.kind()).unwrap(), secret, &vault)).to_pem();
    let Ok(EscrowFile::Sealed(sealed)) = EscrowFile::from_pem(file.as_bytes()) else { panic!("{file}") };
    folder.write("back", sealed.verify().unwrap().keep_all().recover(&vault).unwrap().to_file().unwrap());
    folder.write("message", "a message");
    folder.run("chmod 600 back");
    match secret.kind() {
        Kind::RsaPlaintext => {
            Secret::rsa_plaintext(&rsa_public(&self::secret(Kind::Rsa, 0)), &folder.read("back")).unwrap()
        }
        _ => Secret::from_file(&folder.read("back"), None).unwrap(),
    }
}

fn read(folder: &Folder, name: &str) -> Secret {
    Secret::from_file(&folder.read(name), None).unwrap()
}

#[test]
fn openssl_signs_with_a_recovered_key() {
    for make in ["ecparam -genkey -name prime256v1", "ecparam -genkey -name secp256k1", "genrsa 1024"] {
        let folder = Folder::new();
        folder.run(&format!("openssl {make} > key; openssl pkey -in key -pubout -out public"));
        round_trip(&folder, &read(&folder, "key"));
        folder.run(
            "openssl pkey -in back -check -noout; openssl dgst -sha256 -sign back -out signature message",
        );
        folder.run("openssl dgst -sha256 -verify public -signature signature message");
    }
}

#[test]
fn openssl_verifies_what_a_recovered_ed25519_scalar_signs() {
    let folder = Folder::new();
    folder.run("openssl genpkey -algorithm ed25519 -out key; openssl pkey -in key -pubout -out public");
    let key = round_trip(&folder, &read(&folder, "key")).signing_key().unwrap();
    assert!(key.seed().is_none() && folder.read("back").starts_with(b"-----BEGIN TAMANDUA ED25519 SCALAR"));
    folder.write("signature", key.sign(b"a message").0);
    folder.run("openssl pkeyutl -verify -pubin -inkey public -rawin -in message -sigfile signature");
}

#[test]
fn openssh_keys_come_back_under_their_public_keys() {
    for (options, is_standard) in [("-t ed25519", false), ("-t ecdsa", true), ("-t rsa -b 1024", true)] {
        let folder = Folder::new();
        folder.run(&format!(
            "ssh-keygen -q {options} -N '' -f plain; cp plain key; ssh-keygen -qp -a 1 -N secret -f key"
        ));
        let (file, public) = (folder.read("key"), PublicKey::from_file(&folder.read("plain.pub")).unwrap());
        assert_eq!(Secret::from_file(&file, None).unwrap_err(), KeyFileError::PassphraseNeeded);
        assert_eq!(Secret::from_file(&file, Some("wrong")).unwrap_err(), KeyFileError::WrongPassphrase);
        assert_eq!(read(&folder, "plain").public_key().unwrap(), public);
        let back = round_trip(&folder, &Secret::from_file(&file, Some("secret")).unwrap());
        assert_eq!(back.public_key().unwrap(), public);
        if is_standard {
            folder.run("echo \"alice $(cat plain.pub)\" > signers; ssh-keygen -y -f back > back.pub");
            folder.run("ssh-keygen -Y sign -f back -n file message");
            folder.run("ssh-keygen -Y verify -f signers -I alice -n file -s message.sig < message");
        }
    }
}

#[test]
fn openssl_decrypts_with_a_recovered_aes_key() {
    let folder = Folder::new();
    folder.run("openssl rand -hex 16 > key");
    round_trip(&folder, &read(&folder, "key"));
    let line =
        "openssl aes-128-cbc -K $(cat key) -iv 00 -in message | openssl aes-128-cbc -d -K $(cat back) -iv 00";
    assert_eq!(folder.run(line), b"a message");
}

#[test]
fn a_recovered_rsa_plaintext_encrypts_to_the_ciphertext_that_openssl_made() {
    let (folder, key) = (Folder::new(), rsa_public(&secret(Kind::Rsa, 0)));
    folder.write("key", rsa_file(0));
    folder.run(
        "echo wrapped | openssl pkeyutl -encrypt -inkey key -pkeyopt rsa_padding_mode:oaep -out ciphertext",
    );
    let block =
        folder.run("openssl pkeyutl -decrypt -inkey key -pkeyopt rsa_padding_mode:none -in ciphertext");
    let back = round_trip(&folder, &Secret::rsa_plaintext(&key, &block).unwrap());
    let statement = back.statement(&binding(), &PublicKey::Ed25519([0; 32])).unwrap();
    assert_eq!(
        (statement, folder.read("back")),
        (Statement::RsaPlaintext(key, folder.read("ciphertext")), block)
    );
}

#[test]
fn every_form_of_a_key_reads_as_the_same_key() {
    const PLAIN: [&str; 3] = ["pkey", "pkey -outform DER", "pkcs8 -topk8 -nocrypt -outform DER"];
    const ENCRYPTED: [&str; 4] =
        ["pkey -aes256", "pkey -des3", "pkcs8 -topk8 -outform DER", "pkcs8 -topk8 -scrypt -scrypt_N 16"];
    const TRADITIONAL: [&str; 4] = ["", "-aes128", "-aes256", "-des3"];
    for (make, tool) in [
        ("genpkey -algorithm ed25519", None),
        ("ecparam -genkey -name prime256v1", Some("ec")),
        ("ecparam -genkey -name secp256k1", Some("ec -conv_form compressed")),
        ("genrsa 1024", Some("rsa -traditional")),
    ] {
        let folder = Folder::new();
        folder.run(&format!("openssl {make} > key"));
        let public = read(&folder, "key").public_key().unwrap();
        let digest = folder.run("openssl pkey -in key -pubout -outform DER | openssl sha256 -r");
        assert_eq!(public.fingerprint().to_string().as_bytes(), &digest[..64]);
        assert_eq!(public.to_pem().as_bytes(), folder.run("openssl pkey -in key -pubout"));

        let traditional = tool
            .into_iter()
            .flat_map(|tool| TRADITIONAL.map(|cipher| (format!("{tool} {cipher}"), !cipher.is_empty())));
        let forms = PLAIN
            .map(|form| (form.to_owned(), false))
            .into_iter()
            .chain(ENCRYPTED.map(|form| (form.to_owned(), true)));
        for (form, is_encrypted) in forms.chain(traditional) {
            let file = folder.run(&format!("openssl {form} -in key -passout pass:secret"));
            assert_eq!(
                Secret::from_file(&file, Some("secret")).unwrap().public_key().unwrap(),
                public,
                "{form}"
            );
            let errors = [None, Some("wrong")].map(|passphrase| Secret::from_file(&file, passphrase).err());
            let expected = [KeyFileError::PassphraseNeeded, KeyFileError::WrongPassphrase];
            assert_eq!(errors, expected.map(|error| is_encrypted.then_some(error)), "{form}");
        }

        let own = tool.map(|tool| {
            if tool.starts_with("rsa") { "rsa -RSAPublicKey_out".into() } else { format!("{tool} -pubout") }
        });
        for form in ["pkey -pubout".to_owned(), "pkey -pubout -outform DER".to_owned()].into_iter().chain(own)
        {
            let file = folder.run(&format!("openssl {form} -in key"));
            assert_eq!(PublicKey::from_file(&file).as_ref(), Ok(&public), "{form}");
            assert_eq!(Secret::from_file(&file, None).unwrap_err(), KeyFileError::Public);
        }
    }
}

#[test]
fn a_pem_file_survives_editors_and_company() {
    let key = secret(Kind::P256, 0);
    let pem = String::from_utf8(key.to_file().unwrap().to_vec()).unwrap();
    let beside = format!("Bag Attributes\n{}{pem}trailing words", key.public_key().unwrap().to_pem());
    let rewritten = ["\r\n", "\r", " ", "  \n\n    "].map(|newline| pem.replace('\n', newline));
    for text in rewritten.into_iter().chain([format!("\u{feff}{pem}"), beside]) {
        assert_same(&Secret::from_file(text.as_bytes(), None).unwrap(), &key);
    }
    assert_eq!(Secret::from_file(pem.repeat(2).as_bytes(), None).unwrap_err(), KeyFileError::Several);
}

#[test]
fn an_aes_key_is_raw_or_hex() {
    let hex = "ab".repeat(16);
    let texts = [format!("{hex}\r\n"), format!("0x{}", hex.to_uppercase()), ["ab"; 16].join(":")];
    for file in texts.map(String::into_bytes).into_iter().chain([vec![0xab; 16]]) {
        assert_same(&Secret::from_file(&file, None).unwrap(), &Secret::aes128(&[0xab; 16]));
    }
}

#[test]
fn a_key_that_cannot_be_used_is_refused_with_the_cause() {
    let folder = Folder::new();
    for (make, cause) in [
        ("openssl genpkey -algorithm x448", "its algorithm"),
        ("openssl ecparam -genkey -name brainpoolP256r1 -param_enc explicit", "its curve"),
        ("echo 'my password 123'", "--allow-text"),
        ("openssl genrsa 1024 | openssl pkcs12 -export -nocerts -passout pass:x", "openssl pkcs12 -in"),
        ("yes abandon | head -n 24", "wallet import"),
        ("openssl ecparam -genkey -name secp521r1", "its curve"),
        ("openssl genrsa -primes 3 1024", "two primes"),
        ("openssl genrsa 512", "1,024 to 4,096"),
        ("openssl rand -hex 32", "AES-256"),
        ("openssl genpkey -algorithm ed25519 | head -n 2", "END line"),
        (
            "openssl genpkey -algorithm ed25519 | openssl pkcs8 -topk8 -v1 PBE-SHA1-3DES -passout pass:x",
            "converts it",
        ),
        ("ssh-keygen -q -t ecdsa -b 521 -N '' -f wide; cat wide", "its curve"),
        ("true", "not a private key"),
    ] {
        let error = Secret::from_file(&folder.run(make), Some("x")).unwrap_err().to_string();
        assert!(error.contains(cause), "{make}: {error}");
    }
}

#[test]
fn a_damaged_key_file_is_an_error_or_the_same_key() {
    let (folder, vault) = (Folder::new(), vault(Kind::Ed25519, 0));
    let scalar =
        seal(Scheme::ALL[0], &secret(Kind::Ed25519, 0), &vault).verify().unwrap().keep_all().recover(&vault);
    let made = [
        "openssl ecparam -genkey -noout -name prime256v1 -outform DER",
        "ssh-keygen -q -t ed25519 -N '' -f key; cat key",
    ];
    for file in
        made.map(|line| folder.run(line)).into_iter().chain([scalar.unwrap().to_file().unwrap().to_vec()])
    {
        let public = Secret::from_file(&file, None).unwrap().public_key();
        for place in 0..file.len() {
            let mut flipped = file.clone();
            flipped[place] ^= 1;
            assert!(Secret::from_file(&flipped, None).ok().is_none_or(|key| key.public_key() == public));
        }
    }
}

#[test]
fn a_receivers_own_file_opens_with_its_passphrase_here_and_in_openssl() {
    let (folder, key) = (Folder::new(), vault(Kind::Ed25519, 0));
    folder.write("key", key.to_encrypted_file("secret", &[0; 32]).unwrap());
    assert_eq!(folder.run("openssl pkey -in key -passin pass:secret"), *key.to_file().unwrap());
    for kind in [Kind::MlKem512, Kind::MlKem768, Kind::MlKem1024] {
        let key = vault(kind, 0);
        let public = PublicKey::from_file(key.public_key().unwrap().to_pem().as_bytes()).unwrap();
        assert_eq!(Secret::from_file(&key.to_file().unwrap(), None).unwrap().public_key(), Ok(public));
        assert_eq!(format!("{key:?}"), format!("Secret({})", kind.name()));
    }
}

#[test]
fn a_lattice_key_is_written_as_its_library_writes_it() {
    use ml_kem::pkcs8::{DecodePrivateKey, EncodePublicKey};
    let key = vault(Kind::MlKem768, 0);
    let theirs =
        ml_kem::DecapsulationKey768::from_pkcs8_pem(str::from_utf8(&key.to_file().unwrap()).unwrap())
            .unwrap();
    let public = theirs.encapsulation_key().to_public_key_pem(Default::default()).unwrap();
    assert_eq!(key.public_key().unwrap().to_pem(), public);
}
