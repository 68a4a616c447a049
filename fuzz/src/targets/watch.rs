//! A validator's replies, to a wallet that keeps its own proofs and is four blocks behind.

use std::fs;
use std::path::{Path, PathBuf};

use tamandua_client::{Wallet, Watch};

use crate::world::{LAST, NEWCOMER, Question, Wire, World, address};
use crate::{Case, case, leak, scratch, shown};

const WATCHED: [u8; 2] = [1, NEWCOMER];

pub fn cases() -> Vec<Case> {
    let (world, folder) = (World::new(), scratch());
    let (path, wire) = (leak(start_watching(world, folder)), leak(Wire::new(world, LAST)));
    let saved = leak(fs::read(path).unwrap());
    let follow = move |wire: &Wire| {
        fs::write(path, saved).unwrap();
        let watch = sync(wire, folder)?;
        Some((watch.height(), WATCHED.map(|number| watch.balance(&address(number)))))
    };
    let truth = leak(follow(wire).unwrap());
    let forge = |(question, reply)| {
        case([reply], move |input| {
            assert_eq!(follow(&wire.forging(&question, input))?, *truth, "a lie was believed");
            Some(())
        })
    };
    let exchanges = wire.exchanges().into_iter();
    exchanges.filter(|(question, _)| matches!(question, Question::Validator(_))).map(forge).collect()
}

/// Gives the path of the watch that it saves in `folder`.
pub(super) fn start_watching(world: &'static World, folder: &Path) -> PathBuf {
    let mut wallet = Wallet::with_client(folder, Wire::new(world, LAST - 4).watcher()).unwrap();
    for number in WATCHED {
        wallet.watch(&address(number)).unwrap();
    }
    folder.join(format!("watch-{}", hex::encode(&world.chain().hash.0[..8])))
}

pub(super) fn sync(wire: &Wire, folder: &Path) -> Option<Watch> {
    Some(shown(Wallet::with_client(folder, wire.watcher()).unwrap().sync())?.watch)
}
