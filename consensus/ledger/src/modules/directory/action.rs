//! Creating a directory, publishing its epochs, moving its service, and replacing its operator.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Access, Key, Value};
use tamandua_ozks::Anchor;
use tamandua_primitives::Hash;

use super::epoch::{FIXED, Replayed, check_keys};
use super::{
    Epoch, MIN_PERIOD_MS, NAME_TAKEN, NO_SUCH_DIRECTORY, NOT_THE_OPERATOR, NOT_THE_RECOVERY_KEY,
    PERIOD_TOO_SHORT, Record, Sets, State, Url, record_key, recovery_key,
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
    /// Makes another address the operator. The operator or the recovery key signs it. It needs protocol 2.
    HandOver(Label, Address),
    /// Names the recovery key, or none. While there is one, only it may sign this, so a thief of the operator's key
    /// cannot remove it. It needs protocol 2.
    SetRecovery(Label, Option<Address>),
}

pub(crate) struct Checked {
    name: Label,
    signer: Address,
    effect: Box<Effect>,
}

enum Effect {
    Create(Url, u64, Sets<Anchor>),
    Publish(Replayed),
    Move(Url),
    HandOver(Address),
    SetRecovery(Option<Address>),
}

impl Action {
    fn name(&self) -> &Label {
        let (Self::Create { name, .. }
        | Self::Publish(name, _)
        | Self::Move(name, _)
        | Self::HandOver(name, _)
        | Self::SetRecovery(name, _)) = self;
        name
    }
}

impl Handler for Action {
    type Checked = Checked;

    fn keys(&self, _: &Address) -> Vec<(Key, Access)> {
        match (self, record_key(self.name())) {
            (Self::HandOver(name, _), record) => {
                vec![(record, Access::Write), (recovery_key(name), Access::Read)]
            }
            (Self::SetRecovery(name, to), record) => {
                let access = if to.is_some() { Access::Write } else { Access::Delete };
                vec![(record, Access::Read), (recovery_key(name), access)]
            }
            (_, record) => vec![(record, Access::Write)],
        }
    }

    fn since(&self) -> u32 {
        if matches!(self, Self::HandOver(..) | Self::SetRecovery(..)) { 2 } else { 1 }
    }

    fn beneficiary(&self) -> Option<Address> {
        if let Self::HandOver(_, to) | Self::SetRecovery(_, Some(to)) = self { Some(*to) } else { None }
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
            Self::HandOver(_, to) => Effect::HandOver(*to),
            Self::SetRecovery(_, to) => Effect::SetRecovery(*to),
        };
        Ok(Checked { name: self.name().clone(), signer: *signer, effect: Box::new(effect) })
    }

    fn apply(checked: &Checked, view: &mut View<'_>, context: &Context<'_>) -> Result<Effects, Failure> {
        let (Checked { name, signer, effect }, mut effects) = (checked, Effects::default());
        let key = &record_key(name);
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
            (Effect::HandOver(to), Some(mut record)) => {
                if record.operator != *signer && view.record(&recovery_key(name))? != Some(*signer) {
                    return Err(NOT_THE_OPERATOR);
                }
                record.operator = *to;
                record
            }
            (Effect::SetRecovery(to), Some(record)) => {
                return set_recovery(view, &recovery_key(name), (*signer, record.operator), *to)
                    .map(|()| effects);
            }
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

fn set_recovery(
    view: &mut View<'_>,
    key: &Key,
    (signer, operator): (Address, Address),
    to: Option<Address>,
) -> Result<(), Failure> {
    match (view.record::<Address>(key)?, to) {
        (Some(recovery), _) if recovery != signer => Err(NOT_THE_RECOVERY_KEY),
        (None, _) if operator != signer => Err(NOT_THE_OPERATOR),
        (_, Some(to)) => view.put_record(key, &to),
        (Some(_), None) => view.delete(key),
        (None, None) => Ok(()),
    }
}
