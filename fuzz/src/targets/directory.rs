//! A directory's look-ups, histories and audits, and the JSON that its operator reads.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tamandua_client::modules::directory::{Answer, Directory, DirectoryError, Operator, Query, Update};
use tamandua_client_core::modules::directory::DeviceList;
use tamandua_ledger::Height;
use tamandua_ledger::modules::directory::{Change, Set, Step};
use tamandua_ozks::{Insertions, PresenceProof, Reveal, VersionsProof};
use tamandua_primitives::codec;

use crate::world::directory::{self, EPOCH, USER, key_label};
use crate::world::{LAST, Wire, World, name, time_ms};
use crate::{Case, canonical, case, leak, shown, stable_json};

pub fn cases() -> Vec<Case> {
    let world = World::new();
    let known = json!({ "period": 1, "devices": 1, "keys": { "phone": 2 } });
    let query = json!({ "username": "Alice", "device": "phone", "history": true, "known": known, "name_versions": 1 });
    let updates = [
        json!({ "op": "set", "username": "alice", "devices": { "phone": "0x00ff" } }),
        json!({ "op": "remove_devices", "username": "alice", "devices": ["phone"] }),
        json!({ "op": "alias", "username": "alice", "alias": "al" }),
        json!({ "op": "register", "username": "alice", "devices": { "phone": "00" } }),
        json!({ "op": "release", "username": "alice" }),
    ];
    vec![
        presence(world, USER),
        presence(world, "nobody"),
        versions(world, Reveal::Latest),
        versions(world, Reveal::All),
        answer(world, USER, false),
        answer(world, USER, true),
        answer(world, "nobody", false),
        insertions(),
        step(world),
        case([codec::encode(&vec!["laptop", "phone"])], |input| {
            DeviceList::decode(input).map(|list| assert_eq!(list.encode(), input))
        }),
        case([query.to_string()], |input| stable_json::<Query>(input).map(drop)),
        case(updates.map(|update| update.to_string()), |input| stable_json::<Update>(input).map(drop)),
    ]
}

fn presence(world: &World, user: &'static str) -> Case {
    let side = &world.operator.sets[Set::Usernames];
    let (anchor, proof) = (side.anchor(), side.presence(user.as_bytes()));
    let verify = move |proof: &PresenceProof| shown(proof.verify(&anchor, user.as_bytes(), 0..=EPOCH));
    let truth = verify(&proof).unwrap();
    case([codec::encode(&proof)], move |input| {
        verify(&canonical(input)?).map(|found| assert_eq!(found, truth))
    })
}

fn versions(world: &World, reveal: Reveal) -> Case {
    let (side, label) = (&world.operator.sets[Set::Keys], key_label("laptop"));
    let (anchor, proof) = (side.anchor(), side.versions(&label, 0, reveal));
    let verify = move |proof: &VersionsProof| shown(proof.verify(&anchor, &label, 0, reveal, 0..=EPOCH));
    let truth = verify(&proof).unwrap();
    case([codec::encode(&proof)], move |input| {
        verify(&canonical(input)?).map(|found| assert_eq!(found, truth))
    })
}

struct Fixed(Answer);

impl Operator for Fixed {
    fn ask(&self, _: &Query) -> Result<Answer, DirectoryError> {
        Ok(self.0.clone())
    }
}

fn answer(world: &'static World, user: &str, history: bool) -> Case {
    let (wire, mut query) = (Wire::new(world, LAST), Query::new(user.parse().unwrap()));
    query.history = history;
    let honest = world.operator.answer(&query);
    let read = move |answer| {
        let client = &mut wire.client();
        let mut directory = Directory::open(client, name()).unwrap().through(Fixed(answer));
        if history {
            shown(directory.history(client, &query.username))
                .map(|all| (all.account.status, all.account.devices, all.events))
        } else {
            shown(directory.lookup(client, &query.username, None))
                .map(|now| (now.status, now.devices, Vec::new()))
        }
    };
    let truth = read(honest.clone()).unwrap();
    case([BASE64_STANDARD.decode(honest.to_text()).unwrap()], move |input| {
        let text = BASE64_STANDARD.encode(input);
        let answer = shown(Answer::from_text(&text))?;
        assert_eq!(answer.to_text(), text, "an answer has two encodings");
        read(answer).map(|found| assert_eq!(found, truth, "a lie was believed"))
    })
}

/// If a replay starts from the true root, it must end at the root of the true tree with the new leaves.
fn insertions() -> Case {
    let (mut operator, _) = directory::Operator::new();
    let before = operator.sets[Set::Usernames].tree.clone();
    let Change::Insertions(sets) = operator.rekey(EPOCH + 1, "phone").change else { unreachable!() };
    case([codec::encode(&sets[Set::Usernames])], move |input| {
        let insertions: Insertions = canonical(input)?;
        insertions.max_hashes();
        let (old, new) = shown(insertions.replay(EPOCH + 1))?;
        let added: Vec<_> = borsh::BorshDeserialize::deserialize(&mut &*input).unwrap();
        let leaf = |(position, commitment)| tamandua_ozks::Leaf { position, commitment, epoch: EPOCH + 1 };
        (old == before.root())
            .then(|| assert_eq!(new, before.insert(added.into_iter().map(leaf).collect()).unwrap().root()))
    })
}

fn step(world: &'static World) -> Case {
    let record =
        leak(Directory::open(&mut Wire::new(world, LAST).client(), name()).unwrap().record().clone());
    let next = [
        directory::Operator::new().0.rekey(EPOCH + 1, "phone"),
        directory::Operator::new().0.turn(EPOCH + 1),
    ];
    case(next.map(|epoch| codec::encode(&(record, epoch))), |input| {
        let step: Step = canonical(input)?;
        let after = shown(step.audit(Height(LAST), time_ms(LAST)))?;
        assert_eq!(
            (after.state.epoch - 1, after.state.anchors),
            (step.before.state.epoch, step.epoch.anchors)
        );
        Some(())
    })
}
