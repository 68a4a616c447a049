//! The pairing-based scheme.

use tamandua_credentials::Error;
use tamandua_credentials::pairing::{AttributeKey, Blinded, MasterSecret};

use crate::rng;

#[test]
fn a_blinded_evaluation_gives_the_output_of_its_attribute_and_input() {
    let rng = &mut rng(0);
    let (master, key) = (MasterSecret::generate(rng), AttributeKey::new(b"monday"));
    let blinded = Blinded::new(b"token", rng);
    assert_ne!(blinded.request(), Blinded::new(b"token", rng).request());
    let answer = master.evaluate_blinded(&key, blinded.request(), rng);
    let output = blinded.finalize(master.public(), &key, &answer).unwrap();
    assert_eq!(output, master.evaluate(&key, b"token"));
    assert_ne!(output, master.evaluate(&key, b"other"));
    assert_ne!(output, master.evaluate(&AttributeKey::new(b"tuesday"), b"token"));
}

#[test]
fn an_answer_under_another_master_attribute_or_request_is_refused() {
    let rng = &mut rng(1);
    let (master, key) = (MasterSecret::generate(rng), AttributeKey::new(b"monday"));
    let blinded = Blinded::new(b"token", rng);
    let answers = [
        MasterSecret::generate(rng).evaluate_blinded(&key, blinded.request(), rng),
        master.evaluate_blinded(&AttributeKey::new(b"tuesday"), blinded.request(), rng),
        master.evaluate_blinded(&key, Blinded::new(b"token", rng).request(), rng),
    ];
    for answer in answers {
        assert_eq!(blinded.finalize(master.public(), &key, &answer), Err(Error::Evaluation));
    }
}
