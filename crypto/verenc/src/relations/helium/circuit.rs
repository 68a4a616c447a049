//! AES on shares, over two blocks with one key schedule.
//!
//! An S-box is an inversion in F and then an affine map, and all else in AES is linear. So a party with shares
//! of the key and of each inversion's output gets its share of each input alone. The last round's outputs are
//! worked backwards from the ciphertext, which is the only place where that is enforced.

use zeroize::{Zeroize, ZeroizeOnDrop, Zeroizing};

use super::fields::double;
use crate::xof::xor_into;

pub(super) type Block = [u8; 16];

/// The S-boxes of both blocks' last round. The prover supplies the outputs of all others.
const LAST_ROUND: usize = 32;

const AFFINE_CONSTANT: u8 = 0x63;

pub(super) struct Blocks {
    pub(super) plaintexts: [Block; 2],
    pub(super) ciphertexts: [Block; 2],
    /// 16 or 32.
    pub(super) key_len: usize,
}

impl Blocks {
    fn rounds(&self) -> usize {
        6 + self.key_len / 4
    }

    /// Four for each round key that is derived, and 16 for each round of each block: 360 or 500.
    pub(super) fn sboxes(&self) -> usize {
        4 * (self.rounds() + 1 - self.key_len / 16) + 32 * self.rounds()
    }

    pub(super) fn supplied(&self) -> usize {
        self.sboxes() - LAST_ROUND
    }
}

/// A party's shares of every inversion.
#[derive(Zeroize, ZeroizeOnDrop)]
pub(super) struct Wires {
    pub(super) inputs: Vec<u8>,
    pub(super) outputs: Vec<u8>,
}

/// One party's pass. `output` gives its share of an S-box's inverse, from the S-box's number and its share of
/// the input. Only the first party adds public constants.
pub(super) fn run(blocks: &Blocks, key: &[u8], is_first: bool, output: impl Fn(usize, u8) -> u8) -> Wires {
    let public = |byte: u8| if is_first { byte } else { 0 };
    let (rounds, supplied) = (blocks.rounds(), blocks.supplied());
    let (mut wires, mut next) =
        (Wires { inputs: vec![0; blocks.sboxes()], outputs: vec![0; blocks.sboxes()] }, 0);
    let mut sbox = |input: u8| {
        let inverse = output(next, input);
        (wires.inputs[next], wires.outputs[next]) = (input, inverse);
        next += 1;
        linear(inverse) ^ public(AFFINE_CONSTANT)
    };

    let (mut keys, mut constant, given) = (Zeroizing::new([[0; 16]; 15]), 1, key.len() / 16);
    keys.as_flattened_mut()[..key.len()].copy_from_slice(key);
    for round in given..=rounds {
        let (mut key, [.., a, b, c, d]) = (keys[round - given], keys[round - 1]);
        let is_rotated = round.is_multiple_of(given);
        let mut word = if is_rotated { [b, c, d, a] } else { [a, b, c, d] }.map(&mut sbox);
        if is_rotated {
            word[0] ^= public(constant);
            constant = double(constant);
        }
        for column in key.as_chunks_mut().0 {
            xor_into(column, &word);
            word = *column;
        }
        keys[round] = key;
    }

    let states = Zeroizing::new(blocks.plaintexts.map(|plaintext| {
        let mut state = plaintext.map(public);
        xor_into(&mut state, &keys[0]);
        for key in &keys[1..rounds] {
            let substituted = state.map(&mut sbox);
            state = mix_columns(std::array::from_fn(|place| substituted[shifted_from(place)]));
            xor_into(&mut state, key);
        }
        state
    }));

    wires.inputs[supplied..].copy_from_slice(states.as_flattened());
    for (outputs, ciphertext) in wires.outputs[supplied..].chunks_mut(16).zip(&blocks.ciphertexts) {
        for (place, (byte, key)) in ciphertext.iter().zip(&keys[rounds]).enumerate() {
            outputs[shifted_from(place)] = undo_linear(public(byte ^ AFFINE_CONSTANT) ^ key);
        }
    }
    wires
}

/// Where ShiftRows takes a byte from.
fn shifted_from(place: usize) -> usize {
    (place + 4 * (place % 4)) % 16
}

fn mix_columns(state: Block) -> Block {
    std::array::from_fn(|place| {
        let below = |rows: usize| state[place / 4 * 4 + (place + rows) % 4];
        double(below(0) ^ below(1)) ^ below(1) ^ below(2) ^ below(3)
    })
}

fn linear(t: u8) -> u8 {
    t ^ t.rotate_left(1) ^ t.rotate_left(2) ^ t.rotate_left(3) ^ t.rotate_left(4)
}

fn undo_linear(t: u8) -> u8 {
    t.rotate_left(1) ^ t.rotate_left(3) ^ t.rotate_left(6)
}
