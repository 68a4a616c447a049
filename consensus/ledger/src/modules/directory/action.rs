//! Creating a directory, publishing its epochs, and moving its service.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Access, Key, Value};
use tamandua_ozks::Anchor;
use tamandua_primitives::Hash;

use super::epoch::{FIXED, Replayed, check_keys};
use super::{
    Epoch, MIN_PERIOD_MS, NAME_TAKEN, NO_SUCH_DIRECTORY, NOT_THE_OPERATOR, PERIOD_TOO_SHORT, Record, Sets,
    State, Url, record_key,
};
use crate::modules::{Context, Effects, Failure, Handler, Label, View, read_record};
use crate::{Address, Chain, Weight};

/// What an operator does.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Action {
    /// Makes the signer the operator of a new directory.
    Create {
        /// Its name.
        name: Label,
        /// Where it answers.
        url: Url,
        /// The least length of its periods, for good.
        period_ms: u64,
        /// Its epoch 0, which may hold any number of leaves.
        anchors: Box<Sets<Anchor>>,
    },
    /// Publishes the next epoch.
    Publish(Label, Box<Epoch>),
    /// Changes where it answers.
    Move(Label, Url),
}

pub(crate) struct Checked {
    key: Key,
    signer: Address,
    effect: Box<Effect>,
}

enum Effect {
    Create(Url, u64, Sets<Anchor>),
    Publish(Replayed),
    Move(Url),
}

impl Action {
    fn key(&self) -> Key {
        let (Self::Create { name, .. } | Self::Publish(name, _) | Self::Move(name, _)) = self;
        record_key(name)
    }
}

impl Handler for Action {
    type Checked = Checked;

    fn keys(&self, _: &Address) -> Vec<(Key, Access)> {
        vec![(self.key(), Access::Write)]
    }

    fn weight(&self) -> Weight {
        if let Self::Publish(_, epoch) = self { epoch.weight() } else { Weight(FIXED) }
    }

    fn blobs_of(_: &Key, value: &Value) -> Vec<Hash> {
        read_record::<Record>(value).and_then(|record| record.step).into_iter().collect()
    }

    fn check(&self, _: &Chain, signer: &Address) -> Result<Checked, Failure> {
        let effect = match self {
            Self::Create { period_ms: ..MIN_PERIOD_MS, .. } => return Err(PERIOD_TOO_SHORT),
            Self::Create { url, period_ms, anchors, .. } => {
                check_keys(anchors)?;
                Effect::Create(url.clone(), *period_ms, **anchors)
            }
            Self::Publish(_, epoch) => Effect::Publish(epoch.replay()?),
            Self::Move(_, url) => Effect::Move(url.clone()),
        };
        Ok(Checked { key: self.key(), signer: *signer, effect: Box::new(effect) })
    }

    fn apply(checked: &Checked, view: &mut View<'_>, context: &Context<'_>) -> Result<Effects, Failure> {
        let (Checked { key, signer, effect }, mut effects) = (checked, Effects::default());
        let record = match (&**effect, view.record::<Record>(key)?) {
            (Effect::Create(url, period_ms, anchors), None) => Record::new(
                *signer,
                url.clone(),
                *period_ms,
                State::first(*anchors),
                context.height,
                context.time_ms,
            ),
            (Effect::Create(..), Some(_)) => return Err(NAME_TAKEN),
            (_, None) => return Err(NO_SUCH_DIRECTORY),
            (_, Some(record)) if record.operator != *signer => return Err(NOT_THE_OPERATOR),
            (Effect::Move(url), Some(mut record)) => {
                record.url = url.clone();
                record
            }
            (Effect::Publish(epoch), Some(record)) => {
                let (next, step) = epoch.advance(&record, context.height, context.time_ms)?;
                effects.blobs.push(step);
                next
            }
        };
        view.put_record(key, &record)?;
        Ok(effects)
    }
}
