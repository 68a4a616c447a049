//! The second copy: an encrypted repository that has each epoch before the chain does.
//!
//! It holds one backup, and a record of each later epoch. Its passphrase is in no backup.

mod keeper;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, num::NonZeroUsize};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::modules::directory::State;
use tamandua_objects::{Error, Place, Repository, is_url};
use tamandua_os::files::{self, FileError};
use tamandua_primitives::{Hash, codec};
use zeroize::Zeroizing;

pub(crate) use self::keeper::Keeper;
use crate::backup::{hash_of, link};
use crate::epochs::Epochs;
use crate::period::Carry;
use crate::store::{Lifetime, MAX_ROW_BYTES, Written, decode};
use crate::{Backup, Config, Folder, ServiceError};

const MAX_PASSPHRASE_BYTES: usize = 1 << 16;

#[derive(BorshSerialize, BorshDeserialize)]
struct Record {
    /// The hash of the state that it follows. A record of an epoch that never landed may outlive its store.
    before: Hash,
    written: Written,
    /// If it begins a period.
    secret: Option<[u8; 32]>,
    /// The last epoch that was known to be on chain.
    landed: u64,
}

/// A directory's mirror.
pub struct Mirror(Repository);

impl Mirror {
    /// The kind of its backups.
    pub const KIND: &str = "directory mirror";

    /// The one in `repository`.
    pub fn new(repository: Repository) -> Self {
        Self(repository)
    }

    /// Makes `place` the mirror in `config`, under `passphrase`, which `folder` keeps.
    pub fn set_up(
        folder: &Folder,
        config: &mut Config,
        place: &str,
        passphrase: &str,
    ) -> Result<(), ServiceError> {
        let mut place = place.trim().to_owned();
        if !is_url(&place) {
            files::create_secret_folder(&place)?;
            place = fs::canonicalize(&place)
                .map_err(|cause| FileError::new("open", &place, cause))?
                .display()
                .to_string();
        }
        Self(place_of(folder, &place)?.open_or_create(Some(passphrase))?).backup()?;
        config.mirror = Some(place);
        Self::keep_passphrase(folder, passphrase)
    }

    /// Has `folder` open its mirror with `passphrase`.
    pub fn keep_passphrase(folder: &Folder, passphrase: &str) -> Result<(), ServiceError> {
        Ok(files::write_secret(passphrase_path(folder), passphrase)?)
    }

    /// The one that `config` names, if any.
    pub fn open(folder: &Folder, config: &Config) -> Result<Option<Self>, ServiceError> {
        let Some(place) = &config.mirror else { return Ok(None) };
        if !passphrase_path(folder).exists() {
            return Err(ServiceError::Input(format!(
                "the mirror at {place} needs its passphrase: give --mirror and --mirror-passphrase-file"
            )));
        }
        let passphrase = Zeroizing::new(files::read_text(passphrase_path(folder), MAX_PASSPHRASE_BYTES)?);
        Ok(Some(Self(place_of(folder, place)?.open(Some(&passphrase))?)))
    }

    /// Gives it a new backup of `folder`, and drops all that this replaces.
    pub fn renew(&self, folder: &Folder) -> Result<(), ServiceError> {
        self.0.check_there()?;
        let staging = folder.store_path().join(".mirroring");
        fs::remove_dir_all(&staging).ok();
        let saved = link(folder, &staging).and_then(|backup| {
            if let Some(other) =
                self.backup()?.filter(|other| (other.chain, &other.name) != (backup.chain, &backup.name))
            {
                return Err(ServiceError::Input(format!(
                    "that mirror is of `{}` on the chain {}; give another",
                    other.name, other.chain
                )));
            }
            self.0.save(Self::KIND, &backup, &files::tree(&staging, Path::new(""))?)?;
            Ok(backup)
        });
        fs::remove_dir_all(&staging).ok();
        let saved = saved?;
        if self.backup()?.as_ref() != Some(&saved) {
            return Err(Error::Storage(
                "the mirror has a backup that is dated after the new one; is the clock right?".into(),
            )
            .into());
        }
        self.drop_before(&saved)
    }

    fn drop_before(&self, latest: &Backup) -> Result<(), ServiceError> {
        self.0.keep(NonZeroUsize::MIN)?;
        Ok(self.0.drop_records(latest.epoch)?)
    }

    /// The latest, unless that is damaged.
    fn backup(&self) -> Result<Option<Backup>, ServiceError> {
        match self.0.find(None) {
            Err(Error::Empty(_) | Error::Damaged(_)) => Ok(None),
            found => Ok(Some(found?.label(Self::KIND)?)),
        }
    }

    /// The epoch of its backup, if its records lead from there to `last`. It finishes a clean-up that was cut short.
    fn audit(&self, last: u64, gives_up: impl Fn() -> bool) -> Result<Option<u64>, ServiceError> {
        let Some(backup) = self.backup()? else { return Ok(None) };
        let mut state = backup.state;
        for epoch in (backup.epoch + 1..=last).take_while(|_| !gives_up()) {
            let Some(record) = self.sound_record(epoch)?.filter(|record| Some(record.before) == state) else {
                return Ok(None);
            };
            state = Some(hash_of(&record.written.state));
        }
        self.drop_before(&backup).map(|()| Some(backup.epoch))
    }

    fn sound_record(&self, epoch: u64) -> Result<Option<Record>, ServiceError> {
        match self.record(epoch) {
            Err(ServiceError::Mirror(Error::Damaged(_))) => Ok(None),
            record => record.map(Some),
        }
    }

    fn record(&self, epoch: u64) -> Result<Record, ServiceError> {
        decode(&self.0.record(epoch, MAX_ROW_BYTES)?)
    }

    /// The state up to which it is known to have the same epochs as `epochs`. Its records past the chain's do not count.
    fn common(&self, epochs: &Epochs) -> Result<Option<State>, ServiceError> {
        self.0.check_there()?;
        let (Some(backup), records) = (self.backup()?, self.0.records()?) else { return Ok(None) };
        let last = (backup.epoch + 1..=epochs.served().state.epoch)
            .take_while(|epoch| records.contains(epoch))
            .last();
        let hash = match last {
            Some(epoch) => self.sound_record(epoch)?.map(|record| hash_of(&record.written.state)),
            None => backup.state,
        };
        let own = epochs.state_of(last.unwrap_or(backup.epoch))?;
        Ok(own.filter(|own| backup.chain == epochs.chain && Some(hash_of(own)) == hash))
    }

    fn add(&self, epochs: &Epochs, before: &State, written: Written) -> Result<(), ServiceError> {
        let State { epoch, period, .. } = written.state;
        let secret = (period != before.period)
            .then(|| epochs.disk.secrets.get(Lifetime::Period(period)))
            .transpose()?;
        let landed = epochs.served().state.epoch.min(epoch);
        let record = Record { before: hash_of(before), written, secret: secret.as_deref().copied(), landed };
        Ok(self.0.put_record(epoch, &Zeroizing::new(codec::encode(&record)))?)
    }

    /// Writes each of its epochs that follows the tip of `epochs`.
    pub(crate) fn replay(&self, epochs: &Epochs) -> Result<(), ServiceError> {
        let records = self.0.records()?;
        for epoch in (epochs.tip().state.epoch + 1..).take_while(|epoch| records.contains(epoch)) {
            let (Record { before, written, secret, landed }, tip) = (self.record(epoch)?, epochs.tip());
            if before != hash_of(&tip.state) {
                break;
            }
            let carry = secret
                .map(|secret| Carry::begin(&epochs.disk, &tip, secret.into(), &|| false))
                .transpose()?;
            epochs.follow(written, carry.flatten())?;
            epochs.state_of(landed)?.map(|state| epochs.confirm(&state)).transpose()?;
        }
        let epoch = epochs.tip().state.epoch;
        if records.last().is_some_and(|&last| last > epoch) {
            tracing::warn!(
                "the mirror has records after epoch {epoch} that do not follow from it, and are left out"
            );
        }
        Ok(())
    }
}

/// Refuses an operator that would lose its directory with one disk, unless `config` allows that. Then it warns.
pub fn check_second_copy(folder: &Folder, config: &Config) -> Result<(), ServiceError> {
    let disk_of =
        |path: &Path| path.ancestors().find_map(|path| path.metadata().ok()).map(|found| found.dev());
    let is_elsewhere = |place: &String| {
        is_url(place) || disk_of(&folder.path().join(place)) != disk_of(&folder.store_path())
    };
    match (config.wait_for_replica || config.mirror.as_ref().is_some_and(is_elsewhere), config.allow_one_disk)
    {
        (true, _) => {}
        (false, Some(false)) => return Err(ServiceError::OneDisk),
        (false, _) => tracing::warn!(
            "this directory is on one disk, and would end with it: give `directory serve` a --mirror on another"
        ),
    }
    Ok(())
}

fn passphrase_path(folder: &Folder) -> PathBuf {
    folder.path().join("mirror.passphrase")
}

fn place_of(folder: &Folder, place: &str) -> Result<Place, Error> {
    if is_url(place) { Place::of_url(place) } else { Place::of_folder(&folder.path().join(place)) }
}
