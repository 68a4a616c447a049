//! Reading a certificate and its key.

use std::{fmt, fs::File, io::Read, path::Path, sync::Arc};

use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio_rustls::rustls::{ServerConfig, crypto::ring, server::NoServerSessionStorage};
use zeroize::Zeroizing;

use crate::{HttpError, Tls};

const MAX_FILE_BYTES: usize = 1 << 18;

pub(crate) fn acceptor(tls: &Tls, base: &Path) -> Result<TlsAcceptor, HttpError> {
    let (certificate_path, key_path) = (base.join(&tls.certificate), base.join(&tls.key));
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&read(&certificate_path)?).collect();
    let chain = chain.ok().filter(|chain| !chain.is_empty());
    let chain = chain.ok_or_else(|| unusable(&certificate_path, "it holds no certificate in PEM"))?;
    let key = PrivateKeyDer::from_pem_slice(&read(&key_path)?)
        .map_err(|_| unusable(&key_path, "it holds no private key in PEM without a passphrase"))?;
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but libp2p links it already")]
    let provider = Arc::new(ring::default_provider());
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| unusable(&key_path, error))?;
    // A resumed session would tie two of a caller's connections together.
    (config.session_storage, config.send_tls13_tickets) = (Arc::new(NoServerSessionStorage {}), 0);
    Ok(Arc::new(config).into())
}

fn read(path: &Path) -> Result<Zeroizing<Vec<u8>>, HttpError> {
    let mut bytes = Zeroizing::new(Vec::with_capacity(MAX_FILE_BYTES + 1));
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| unusable(path, error))?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(unusable(path, format!("it is over the limit of {MAX_FILE_BYTES} bytes")));
    }
    Ok(bytes)
}

fn unusable(path: &Path, reason: impl fmt::Display) -> HttpError {
    HttpError::Tls { path: path.to_owned(), reason: reason.to_string() }
}
