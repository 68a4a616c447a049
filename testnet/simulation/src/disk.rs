//! Stores whose process can die around any write, and files that go bad.

use std::ops::Bound;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tamandua_store::{Batch, Direction, Fault, MemoryStore, Step, Store, StoreError};

use crate::dice::Dice;
use crate::plan::{self, Plan};
use crate::world::World;

/// Decides the fate of every node's writes.
pub(crate) struct Power {
    dice: Dice,
    crash_at: Option<(u64, Fault)>,
    pub(crate) crash_percent: u64,
    pub(crate) writes: u64,
}

impl Power {
    pub(crate) fn new(plan: &Plan) -> Self {
        Self { dice: Dice::new(plan.seed, "power"), crash_at: plan.crash_at, crash_percent: 0, writes: 0 }
    }

    fn next_write(&mut self) -> Option<Fault> {
        let planned = self.crash_at.filter(|(write, _)| *write == self.writes).map(|(_, fault)| fault);
        self.writes += 1;
        let fault = self.dice.one_of([Fault::BeforeWrite, Fault::AfterWrite]);
        planned.or(self.dice.chance(self.crash_percent).then_some(fault))
    }
}

/// One process's hold on a store. Once the process has died, nothing more that it does is written.
pub(crate) struct Disk {
    store: MemoryStore,
    power: Arc<Mutex<Power>>,
    crash: OnceLock<Fault>,
}

impl Disk {
    pub(crate) fn new(store: MemoryStore, power: Arc<Mutex<Power>>) -> Self {
        Self { store, power, crash: OnceLock::new() }
    }

    pub(crate) fn crash(&self) -> Option<Fault> {
        self.crash.get().copied()
    }
}

impl Store for Disk {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        self.store.get(key)
    }

    fn scan(
        &self,
        range: (Bound<&[u8]>, Bound<&[u8]>),
        direction: Direction,
        visit: &mut dyn FnMut(&[u8], &[u8]) -> Step,
    ) -> Result<(), StoreError> {
        self.store.scan(range, direction, visit)
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        if self.crash().is_some() {
            return Err(StoreError::Injected);
        }
        if let Some(fault) = self.power.lock().next_write() {
            self.store.fail_next_write(*self.crash.get_or_init(|| fault));
        }
        self.store.write(batch)
    }
}

impl World {
    pub(crate) fn damage_scalars(&mut self, node: usize) {
        if !self.strikes(plan::Fault::DamagedScalars, 40) {
            return;
        }
        let (node, dice) = (&mut self.nodes[node], &mut self.dice);
        let file = &mut *node.scalars.0.write();
        let (earlier, place) =
            (std::mem::replace(&mut node.old_scalars, file.clone()), dice.place(file.len() + 1));
        match dice.within(1..=4) {
            1 => file.clear(),
            2 => file.truncate(place),
            3 => *file = earlier,
            _ => file.get_mut(place).into_iter().for_each(|byte| *byte ^= 1 << dice.within(0..=7)),
        }
    }
}
