//! The making of Libert–Yung parameters.

use tamandua_primitives::vector::{Commitment, LibertYung, Scalar, VectorCommitment};

fn commitment(size: usize, entropy: u8) -> Commitment {
    LibertYung::from_entropy(size, &mut [entropy; 32]).unwrap().commit(&[Scalar::from(1)])
}

#[test]
fn the_entropy_is_wiped_even_if_the_size_is_refused() {
    for size in [4, 5] {
        let mut entropy = [7; 32];
        assert_eq!(LibertYung::from_entropy(size, &mut entropy).is_ok(), size == 4);
        assert_eq!(entropy, [0; 32]);
    }
}

#[test]
fn the_secret_depends_on_the_entropy_and_the_size() {
    assert_eq!(commitment(4, 1), commitment(4, 1));
    assert_ne!(commitment(4, 1), commitment(4, 2));
    assert_ne!(commitment(4, 1), commitment(8, 1));
}
