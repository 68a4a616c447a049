//! A certificate and its key, read again whenever their files change.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs::File, io::Read, sync::Arc};

use parking_lot::Mutex;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio_rustls::rustls::server::{ClientHello, NoServerSessionStorage, ResolvesServerCert};
use tokio_rustls::rustls::{ServerConfig, sign::CertifiedKey};
use zeroize::Zeroizing;

use crate::{HttpError, Tls};

const MAX_FILE_BYTES: usize = 1 << 18;

/// Differs once either file has been written, replaced, linked elsewhere, or given other permissions.
type Stamps = [Option<(u64, u64, i64, i64)>; 2];

#[derive(Debug)]
struct Files {
    certificate: PathBuf,
    key: PathBuf,
    provider: Arc<CryptoProvider>,
}

#[derive(Debug)]
struct Renewing {
    files: Files,
    current: Mutex<(Stamps, Arc<CertifiedKey>)>,
}

pub(crate) fn acceptor(tls: &Tls, base: &Path) -> Result<TlsAcceptor, HttpError> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but libp2p links it already")]
    let provider = Arc::new(ring::default_provider());
    let builder = ServerConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
    let files = Files { certificate: base.join(&tls.certificate), key: base.join(&tls.key), provider };
    let builder = builder.map_err(|error| unusable(&files.key, error))?;
    let current = Mutex::new((files.stamps(), files.load()?));
    let mut config = builder.with_no_client_auth().with_cert_resolver(Arc::new(Renewing { files, current }));
    // A resumed session would tie two of a caller's connections together.
    (config.session_storage, config.send_tls13_tickets) = (Arc::new(NoServerSessionStorage {}), 0);
    Ok(Arc::new(config).into())
}

impl ResolvesServerCert for Renewing {
    /// The two files are replaced one after the other, so a pair that does not fit leaves the old one in use.
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let (stamps, pair) = &mut *self.current.lock();
        if std::mem::replace(stamps, self.files.stamps()) != *stamps {
            match self.files.load() {
                Ok(renewed) => {
                    tracing::info!("serving the renewed {}", self.files.certificate.display());
                    *pair = renewed;
                }
                Err(error) => tracing::warn!("still serving the old certificate: {error}"),
            }
        }
        Some(pair.clone())
    }
}

impl Files {
    fn stamps(&self) -> Stamps {
        [&self.certificate, &self.key].map(|path| {
            path.metadata().ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
        })
    }

    fn load(&self) -> Result<Arc<CertifiedKey>, HttpError> {
        let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&read(&self.certificate)?).collect();
        let chain = chain.ok().filter(|chain| !chain.is_empty());
        let chain = chain.ok_or_else(|| unusable(&self.certificate, "it holds no certificate in PEM"))?;
        let key = PrivateKeyDer::from_pem_slice(&read(&self.key)?)
            .map_err(|_| unusable(&self.key, "it holds no private key in PEM without a passphrase"))?;
        CertifiedKey::from_der(chain, key, &self.provider)
            .map(Arc::new)
            .map_err(|error| unusable(&self.key, error))
    }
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
