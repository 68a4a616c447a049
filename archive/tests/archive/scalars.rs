//! The file of scalars, which is derived and never believed.

use std::io;
use std::sync::Arc;

use tamandua_archive::{FlatFile, MemoryFile, Options};
use tamandua_dictionary::Key;
use tamandua_protocol::{Refusal, Request};
use tamandua_store::{Batch, Store};

use crate::history::questions;
use crate::network::*;

/// Takes the file, and what it held some blocks ago.
type Damage = fn(&mut Vec<u8>, &[u8]);

const DAMAGES: [Damage; 6] = [
    |file, _| file.clear(),
    |file, _| file.truncate(1001),
    |file, _| file[700] ^= 4,
    |file, _| file.fill(0xff),
    |file, _| file.rotate_left(128),
    |file, earlier| *file = earlier.to_vec(),
];

fn start(network: &Network, scalars: Arc<dyn FlatFile>) -> Arc<Network> {
    Network::with(
        network.genesis.clone(),
        network.stores.clone(),
        Options { scalars, ..Options::in_memory(0) },
    )
}

/// The bytes of the buckets that exist.
fn used(network: &Network, file: &MemoryFile) -> Vec<u8> {
    let mut bytes = file.0.read().clone();
    bytes.resize(network.validator.tip().summary.dictionary.buckets(4) as usize * 4 * 32, 0);
    bytes
}

#[test]
fn damage_is_mended_at_a_start_and_while_running_and_no_answer_is_wrong() {
    for (damage, is_stopped) in DAMAGES.into_iter().flat_map(|damage| [(damage, true), (damage, false)]) {
        let file = Arc::new(MemoryFile::default());
        let mut network = start(&Network::new(), file.clone());
        let earlier = file.0.read().clone();
        network.churn(0);
        // Some of what is lost is in the window, and some is not.
        network.pass_blocks(TAU);
        network.churn(1);
        let whole = used(&network, &file);
        damage(&mut file.0.write(), &earlier);
        assert_ne!(used(&network, &file), whole);
        if is_stopped {
            network = start(&network, file.clone());
            assert_eq!(used(&network, &file), whole);
        }
        let mut client = network.client();
        let head = client.head().unwrap();
        assert_eq!(client.list(&head, head.height(), &Key::default(), 100).unwrap().len(), 59);
        assert_eq!(used(&network, &file), whole);

        damage(&mut file.0.write(), &earlier);
        network.churn(2);
    }
}

struct Broken;

impl FlatFile for Broken {
    fn read(&self, _: u64, _: &mut [u8]) -> io::Result<()> {
        Err(io::ErrorKind::Other.into())
    }

    fn write(&self, _: u64, _: &[u8]) -> io::Result<()> {
        Err(io::ErrorKind::StorageFull.into())
    }
}

#[test]
fn archive_goes_on_with_a_file_that_it_can_neither_read_nor_write() {
    let network = start(&Network::new(), Arc::new(Broken));
    network.churn(0);
    assert_eq!(network.balance(100), Some(5));
}

#[test]
fn damaged_slot_in_the_store_is_a_failure_and_never_a_proof() {
    let network = Network::new();
    let asked = questions(network.height()).remove(0);
    let Request::Value { head, height, key } = asked.clone() else { panic!() };
    let (name, mut batch) = ([&[0x30], &key[..]].concat(), Batch::default());
    let mut row = network.stores[1].get(&name).unwrap().unwrap();
    // The lowest byte of the balance.
    row[3] ^= 1;
    batch.put(name, row);
    network.stores[1].write(batch).unwrap();
    for asked in [asked, Request::Values { head, height, keys: vec![key] }] {
        assert!(matches!(network.ask(asked), Err(Refusal::Failed(_))));
    }
}
