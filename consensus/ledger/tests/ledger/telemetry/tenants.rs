//! Settings and their changes.

use tamandua_ledger::blob_hash;
use tamandua_ledger::modules::blobs_of;
use tamandua_primitives::codec;

use super::*;

#[test]
fn a_name_is_taken_once_and_its_record_names_both_blobs() {
    let mut tenancy = Tenancy::opened();
    let again = create(name(), &master(2));
    assert_eq!(tenancy.run(STRANGER, again), Err(TENANT_EXISTS));
    let blobs = |key| blobs_of(&key, &tenancy.chain.get(&key).unwrap());
    let expected = [master(1).public().to_bytes(), codec::encode(&settings())].map(|blob| blob_hash(&blob));
    assert_eq!(blobs(tenant_key(&name())), expected);
    assert_eq!(blobs(epoch_key(&name(), 1)), []);
}

#[test]
fn only_the_owner_changes_settings_and_only_from_the_current_ones() {
    let mut tenancy = Tenancy::new();
    let handed_over = Settings { owner: address(STRANGER), ..settings() };
    let update = |version| Action::Update(name(), version, handed_over.clone());
    assert_eq!(tenancy.run(STRANGER, update(0)), Err(NOT_AUTHORIZED));
    assert_eq!(tenancy.run(OWNER, update(1)), Err(STALE_SETTINGS));
    assert_eq!(tenancy.run(OWNER, update(0)), Ok(vec![]));
    assert_eq!(tenancy.run(OWNER, update(1)), Err(NOT_AUTHORIZED));
    assert_eq!(tenancy.run(STRANGER, update(0)), Err(STALE_SETTINGS));
    assert_eq!(
        tenancy.run(OWNER, Action::Update("other".parse().unwrap(), 0, settings())),
        Err(NO_SUCH_TENANT)
    );
}

#[test]
fn bad_settings_and_master_keys_are_refused() {
    let field = |name: &str| Field { name: name.into(), kind: FieldType::Text };
    let at =
        |url: &str| Settings { issuers: vec![Site { account: address(1), url: url.into() }], ..settings() };
    let cases = [
        (Settings { quota: 0, ..settings() }, InvalidSettings::Quota),
        (Settings { reuse: 33, ..settings() }, InvalidSettings::Reuse),
        (Settings { epoch_seconds: 0, ..settings() }, InvalidSettings::Epoch),
        (Settings { fields: vec![], ..settings() }, InvalidSettings::Fields),
        (Settings { fields: vec![field("=a")], ..settings() }, InvalidSettings::FieldName("=a".into())),
        (
            Settings { fields: vec![field("a"), field("a")], ..settings() },
            InvalidSettings::RepeatedField("a".into()),
        ),
        (Settings { collectors: vec![], ..settings() }, InvalidSettings::Sites),
        (at("ftp://a"), InvalidSettings::Url("ftp://a".into())),
        (at("http://a\x1b[2J"), InvalidSettings::Url("http://a\x1b[2J".into())),
    ];
    let mut tenancy = Tenancy::new();
    for (settings, error) in cases {
        assert_eq!(settings.check(), Err(error));
        assert_eq!(tenancy.run(OWNER, Action::Update(name(), 0, settings)), Err(INVALID_SETTINGS));
    }
    let (other, short) =
        ("other".parse::<Label>().unwrap(), MasterSecret::from_seed(Scheme::plain(16).unwrap(), &[1; 32]));
    let cut = Founding { master_key: vec![1, 0, 4], ..Founding::new(&other, &master(1), settings()) };
    for action in [create(other.clone(), &short), Action::Create(other, cut)] {
        assert_eq!(tenancy.run(OWNER, action), Err(INVALID_MASTER_KEY));
    }
}

#[test]
fn a_founding_cannot_be_copied_with_another_owner_or_name() {
    let (mut tenancy, other) = (Tenancy::new(), "other".parse::<Label>().unwrap());
    let seen = Founding::new(&other, &master(2), settings());
    let seized = Founding { settings: Settings { owner: address(STRANGER), ..settings() }, ..seen.clone() };
    for copy in [Action::Create(other, seized), Action::Create("third".parse().unwrap(), seen)] {
        assert_eq!(tenancy.run(STRANGER, copy), Err(INVALID_MASTER_KEY));
    }
}

#[test]
fn the_largest_settings_fit() {
    let site = Site { account: address(1), url: format!("http://{}", "a".repeat(193)) };
    let fields = (0..128).map(|n| Field { name: format!("f{n:063}"), kind: FieldType::Bool }).collect();
    let largest =
        Settings { fields, issuers: vec![site.clone(); 4], collectors: vec![site; 16], ..settings() };
    assert!(codec::encoded_len(&largest) <= Settings::MAX_BYTES);
    Tenancy::new().update(largest);
}

#[test]
fn a_new_length_never_takes_the_epochs_back() {
    let mut tenancy = Tenancy::new();
    tenancy.time_ms += 4 * EPOCH_MS + 1_000;
    tenancy.update(Settings { epoch_seconds: 1000, ..settings() });
    let epochs = |tenancy: &Tenancy, later_ms: [u64; 4]| {
        later_ms.map(|later_ms| tenancy.tenant().schedule.epoch_at(tenancy.time_ms + later_ms))
    };
    assert_eq!(epochs(&tenancy, [0, 8_999, 9_000, 1_009_000]), [5, 5, 6, 7]);
    tenancy.update(Settings { epoch_seconds: 2, ..settings() });
    assert_eq!(epochs(&tenancy, [0, 1_999, 2_000, 4_000]), [5, 5, 6, 7]);
}
