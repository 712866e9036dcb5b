//! Sets of up to 256 ports, and the bit matrices from which they are made.

/// A set of numbers below 256.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(in crate::check) struct Mask(pub [u64; 4]);

impl Mask {
    #[inline]
    pub fn insert(&mut self, member: u8) {
        self.0[usize::from(member / 64)] |= 1 << (member % 64);
    }

    pub fn with(mut self, member: usize) -> Self {
        self.insert(member as u8);
        self
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub fn meets(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(ours, theirs)| ours & theirs != 0)
    }

    /// The members, ascending.
    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        self.0.into_iter().enumerate().flat_map(|(position, word)| {
            let rests = std::iter::successors(Some(word), |&rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(move |rest| 64 * position + rest.trailing_zeros() as usize)
        })
    }
}

/// Turns bit `j` of word `i` into bit `i` of word `j`, by swapping ever smaller blocks across the diagonal.
pub(super) fn transpose(matrix: &mut [u64; 64]) {
    for side in [32, 16, 8, 4, 2, 1] {
        let low_columns = u64::MAX / ((1 << side) + 1);
        for rows in matrix.chunks_exact_mut(2 * side) {
            let (upper, lower) = rows.split_at_mut(side);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let difference = ((*upper >> side) ^ *lower) & low_columns;
                *upper ^= difference << side;
                *lower ^= difference;
            }
        }
    }
}
