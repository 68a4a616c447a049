//! Compares each instruction of real lanes with its emulation, on words at the edges.

use super::{Lanes, MAX_COUNT};

const EDGES: [u64; 11] =
    [0, 1, 2, (1 << 29) - 1, 1 << 32, (1 << 52) - 1, 1 << 52, !0 >> 1, 1 << 63, !0, 0x1234_5678_9abc_def1];

/// Every instruction's results for one pair of vectors.
fn results<L: Lanes>(words: &[[u64; 2]; MAX_COUNT]) -> Vec<[[u64; 2]; MAX_COUNT]> {
    let [a, b] = L::gather(|lane| &words[lane]);
    let (mut low, mut high) =
        (a.shift_right(2).or(L::splat(1 << 63)).add_to(L::empty_column()), L::empty_column());
    a.and(L::mask()).multiply_add(b.and(L::mask()), &mut low, &mut high);
    let mut results = vec![
        [a, b],
        [a.shift_right(1).add(b.shift_right(1)), a.or(b).sub(a.and(b))],
        [a.and(L::splat(1)).select(a, b), L::splat(words[1][0])],
        L::split(low).into(),
        L::split(high).into(),
    ];
    results.extend((0..64).map(|bits| [a.shift_left(bits), a.shift_right(bits)]));
    let scattered = |pair| {
        let mut pairs = [[0; 2]; MAX_COUNT];
        L::scatter(pair, |lane, pair| pairs[lane] = pair);
        pairs
    };
    results.into_iter().map(scattered).collect()
}

pub(super) fn assert_alike<Real: Lanes, Twin: Lanes>() {
    for (first, second) in
        (0..EDGES.len()).flat_map(|first| (0..EDGES.len()).map(move |second| (first, second)))
    {
        let words =
            std::array::from_fn(|lane| [first + lane, second + lane].map(|place| EDGES[place % EDGES.len()]));
        assert_eq!(results::<Real>(&words), results::<Twin>(&words), "{words:x?}");
    }
}
