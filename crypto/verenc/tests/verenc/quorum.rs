//! Receivers of k of n.

use tamandua_verenc::*;

use crate::support::*;

#[test]
fn any_three_of_five_open_a_backup_and_two_or_a_false_share_do_not() {
    let (key, vault) = (secret(Kind::P256, 0), vault(Kind::Ed25519, 0));
    let backup = |key| seal(trial::scheme(Family::Dkgith, 4, 4, 4), key, &vault).verify().unwrap().keep_all();
    let (other_key, shares) = (secret(Kind::P256, 1), vault.split(3, 5, &[1; 32]).unwrap());
    let (backup, other, quorum) =
        (backup(&key), backup(&other_key), Quorum::from_pem(shares[0].quorum().to_pem().as_bytes()).unwrap());
    let partials = Vec::from_iter(shares.iter().map(|share| share.decrypt(&backup).unwrap()));
    for chosen in 0..32usize {
        let some = (0..5).filter(|place| chosen >> place & 1 == 1).map(|place| partials[place].clone());
        let given = chosen.count_ones() as usize;
        match quorum.recover(&backup, &Vec::from_iter(some.clone().chain(some))) {
            Ok(found) if given >= 3 => assert_same(&found, &key),
            refused => assert!(given < 3 && refused.unwrap_err() == Error::TooFewShares { given, needed: 3 }),
        }
    }

    let resplit = vault.split(3, 5, &[2; 32]).unwrap();
    for lie in
        [trial::false_partial(&shares[3], &backup), shares[3].decrypt(&other), resplit[3].decrypt(&backup)]
    {
        let given = [partials[0].clone(), partials[1].clone(), lie.unwrap()];
        assert_eq!(quorum.recover(&backup, &given).unwrap_err(), Error::FalseShare(4));
    }
    // A part has one form: it cannot name one backup and prove another.
    let mut bytes = tamandua_primitives::codec::encode(&partials[0]);
    bytes[1] ^= 1;
    let misnamed: Partial = tamandua_primitives::codec::decode(&bytes, bytes.len()).unwrap();
    assert_eq!(misnamed.verify(&quorum, &backup), Err(Error::FalseShare(1)));
    // Two holders cannot pass for a quorum by claiming a lower threshold.
    let mut bytes = tamandua_primitives::codec::encode(&quorum);
    bytes[32] -= 1;
    let lowered: Quorum = tamandua_primitives::codec::decode(&bytes[..bytes.len() - 32], 1000).unwrap();
    assert!(lowered.threshold() == 2 && lowered.recover(&backup, &partials[..2]).is_err());
    assert!(
        [(1, 5), (6, 5)]
            .iter()
            .all(|&(threshold, holders)| vault.split(threshold, holders, &[0; 32]).is_err())
    );
}
