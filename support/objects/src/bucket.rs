//! Objects under one prefix, with calls that block.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::local::LocalFileSystem;
use object_store::{ClientConfigKey, ObjectStore, ObjectStoreExt, RetryConfig, path::Path};
use rayon::prelude::*;
use tokio::runtime::{Builder, Runtime};

use crate::Error;

const AT_ONCE: usize = 4;
/// Those of 80 TB of pieces.
const MAX_LISTED: usize = 10_000_000;
const RETRIES: usize = 5;
/// Four pieces cross a link of 1 Mbit/s in this.
const TIMEOUT: &str = "5m";

pub(crate) struct Bucket {
    pub(crate) url: String,
    store: Arc<dyn ObjectStore>,
    prefix: Path,
    runtime: Runtime,
}

impl Bucket {
    pub(crate) fn of_url(url: &str) -> Result<Self, Error> {
        let url = url.trim().trim_end_matches('/');
        let rest = url.get(5..).filter(|_| crate::is_url(url)).unwrap_or_default();
        let (name, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
        {
            return Err(Error::Input(format!("`{url}` is not of the form s3://BUCKET/PREFIX")));
        }
        let builder = AmazonS3Builder::from_env().with_bucket_name(name);
        // With none, the library would ask the host's metadata address.
        if builder.get_config_value(&AmazonS3ConfigKey::AccessKeyId).is_none() {
            return Err(Error::Input(
                "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY for the storage".into(),
            ));
        }
        let store = builder
            .with_allow_http(true)
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), TIMEOUT)
            .with_retry(RetryConfig {
                max_retries: RETRIES,
                retry_timeout: Duration::from_secs(600),
                ..RetryConfig::default()
            })
            .build();
        Self::new(Arc::new(store.map_err(|error| Error::Input(error.to_string()))?), prefix, url)
    }

    pub(crate) fn of_folder(folder: &std::path::Path) -> Result<Self, Error> {
        let missing =
            |_| Error::Input(format!("there is no folder {}. Is its disk mounted?", folder.display()));
        let store = LocalFileSystem::new_with_prefix(folder).map_err(missing)?;
        Self::new(Arc::new(store.with_fsync(true)), "", &folder.display().to_string())
    }

    pub(crate) fn new(store: Arc<dyn ObjectStore>, prefix: &str, url: &str) -> Result<Self, Error> {
        let prefix = Path::parse(prefix).map_err(|error| Error::Input(error.to_string()))?;
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
        Ok(Self {
            url: url.into(),
            store,
            prefix,
            runtime: runtime.map_err(|error| Error::Storage(error.to_string()))?,
        })
    }

    fn path(&self, name: &str) -> Path {
        self.prefix.parts().chain(Path::from(name).parts()).collect()
    }

    pub(crate) fn put(&self, name: &str, bytes: Vec<u8>) -> Result<(), Error> {
        Ok(self.runtime.block_on(self.store.put(&self.path(name), bytes.into())).map(drop)?)
    }

    pub(crate) fn get(&self, name: &str, limit: usize) -> Result<Option<Vec<u8>>, Error> {
        self.runtime.block_on(async {
            match self.store.get(&self.path(name)).await {
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                Ok(object) if object.meta.size > limit as u64 => {
                    Err(Error::Damaged(format!("{}/{name}", self.url)))
                }
                object => Ok(Some(object?.bytes().await?.into())),
            }
        })
    }

    pub(crate) fn delete(&self, name: &str) -> Result<(), Error> {
        Ok(self.runtime.block_on(self.store.delete(&self.path(name)))?)
    }

    /// The sizes of the objects directly in `folder`, by their names there.
    pub(crate) fn list(&self, folder: &str) -> Result<BTreeMap<String, u64>, Error> {
        let folder = self.path(folder);
        let listing = self.store.list(Some(&folder)).take(MAX_LISTED);
        let objects: Vec<_> = self.runtime.block_on(listing.try_collect())?;
        let depth = folder.parts().count() + 1;
        let own = objects.iter().filter(|object| object.location.parts().count() == depth);
        Ok(own.filter_map(|object| Some((object.location.filename()?.to_owned(), object.size))).collect())
    }
}

/// Does `work` on a few of `jobs` at once, whatever the number of cores, and stops at a failure.
pub(crate) fn each<J: Sync, T: Send>(
    jobs: &[J],
    work: impl Fn(&J) -> Result<T, Error> + Sync + Send,
) -> Result<Vec<T>, Error> {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(AT_ONCE).build();
    threads
        .map_err(|error| Error::Storage(error.to_string()))?
        .install(|| jobs.par_iter().with_max_len(1).map(work).collect())
}
