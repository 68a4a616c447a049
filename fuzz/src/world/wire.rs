//! A client's way to the chain, on which one reply can be forged.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tamandua_client::light::{LightBlock, LightClient, Options, Trust};
use tamandua_client::protocol::{Transport, ValidatorLink};
use tamandua_client::{Client, Clock};
use tamandua_cometbft::rpc::Broadcast;
use tamandua_replica::engine::{Engine, EngineError};

use super::{LAST, World, time_ms};
use crate::leak;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Question {
    Archive(Vec<u8>),
    Validator(Vec<u8>),
}

#[derive(Clone)]
pub(crate) struct Wire {
    world: &'static World,
    /// The newest header that it shows.
    tip: u64,
    /// The true reply to all that it has been asked, so that each is proved only once.
    replies: &'static Mutex<BTreeMap<Question, Vec<u8>>>,
    forged: Option<(Question, Vec<u8>)>,
}

impl Wire {
    pub(crate) fn new(world: &'static World, tip: u64) -> Self {
        Self { world, tip, replies: leak(Mutex::default()), forged: None }
    }

    pub(crate) fn exchanges(&self) -> BTreeMap<Question, Vec<u8>> {
        self.replies.lock().unwrap().clone()
    }

    pub(crate) fn forging(&self, question: &Question, reply: &[u8]) -> Self {
        Self { forged: Some((question.clone(), reply.into())), ..*self }
    }

    /// A client that trusts the genesis, and has one archive.
    pub(crate) fn client(&self) -> Client {
        let light = LightClient::new(Trust::of_genesis(&self.world.genesis), Options::default());
        Client::new(self.world.chain().clone(), light, vec![Arc::new(self.clone())], Arc::new(Frozen))
    }

    /// The same with a validator too.
    pub(crate) fn watcher(&self) -> Client {
        self.client().with_validators(vec![Arc::new(self.clone())])
    }

    fn reply(&self, question: Question) -> Vec<u8> {
        if let Some((_, forged)) = self.forged.as_ref().filter(|(asked, _)| *asked == question) {
            return forged.clone();
        }
        let archive = &self.world.node.archive;
        let answer = |question: &Question| match question {
            Question::Archive(request) => archive.answer(self, request),
            Question::Validator(query) => archive.replica().answer(query),
        };
        self.replies.lock().unwrap().entry(question).or_insert_with_key(answer).clone()
    }
}

impl Engine for Wire {
    fn submit(&self, _: Vec<u8>) -> Result<(), EngineError> {
        Err(EngineError::Busy)
    }

    fn light_block(&self, height: Option<u64>) -> Result<LightBlock, EngineError> {
        self.world.node.engine.light_block(height.or(Some(self.tip)))
    }
}

impl Transport for Wire {
    fn name(&self) -> String {
        "archive".into()
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>, String> {
        Ok(self.reply(Question::Archive(request.into())))
    }
}

impl ValidatorLink for Wire {
    fn name(&self) -> String {
        "validator".into()
    }

    fn light_block(&self, height: Option<u64>) -> Result<LightBlock, String> {
        Engine::light_block(self, height).map_err(|error| error.to_string())
    }

    fn query(&self, query: &[u8]) -> Result<Vec<u8>, String> {
        Ok(self.reply(Question::Validator(query.into())))
    }

    fn items(&self, _: u64) -> Result<Vec<Vec<u8>>, String> {
        Ok(Vec::new())
    }

    fn broadcast(&self, _: &[u8]) -> Result<Broadcast, String> {
        Ok(Broadcast::MempoolFull)
    }
}

/// A clock that stands at the last block.
pub(crate) struct Frozen;

impl Clock for Frozen {
    fn now_ms(&self) -> u64 {
        time_ms(LAST)
    }

    fn sleep(&self, _: Duration) {}
}
