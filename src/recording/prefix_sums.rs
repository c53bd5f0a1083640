//! A Fenwick tree: counts whose running totals are read and changed in logarithmic time.

/// Entry `n - 1` is the sum of the counts that end there, as many of them as the lowest set bit of `n`.
pub(super) struct PrefixSums(Vec<u32>);

impl PrefixSums {
    /// All the counts start at zero.
    pub fn new(len: usize) -> Self {
        Self(vec![0; len])
    }

    pub fn add(&mut self, index: usize, change: i32) {
        let mut n = index + 1;
        while change != 0 && n <= self.0.len() {
            self.0[n - 1] = self.0[n - 1].wrapping_add_signed(change);
            n += n & n.wrapping_neg();
        }
    }

    /// The sum of the counts ahead of `index`.
    pub fn sum_before(&self, index: usize) -> usize {
        let (mut n, mut sum) = (index, 0);
        while n > 0 {
            sum += self.0[n - 1] as usize;
            n &= n - 1;
        }
        sum
    }

    /// The index of the count that holds item number `item`, with items numbered from 0 through all the counts.
    pub fn locate(&self, mut item: usize) -> usize {
        let mut index = 0;
        for step in (0..=self.0.len().ilog2()).rev().map(|bit| 1 << bit) {
            if let Some(&sum) = self.0.get(index + step - 1).filter(|&&sum| sum as usize <= item) {
                (index, item) = (index + step, item - sum as usize);
            }
        }
        index
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_plain_list() {
        let counts = [0, 3, 0, 0, 1, 2, 0, 5, 0, 0, 1];
        let mut sums = PrefixSums::new(counts.len());
        for (index, &count) in counts.iter().enumerate() {
            sums.add(index, count as i32 + 4);
            sums.add(index, -4);
        }
        for (index, &count) in counts.iter().enumerate() {
            let start: usize = counts[..index].iter().sum();
            assert_eq!(sums.sum_before(index), start);
            assert!((start..start + count).all(|item| sums.locate(item) == index));
        }
    }
}
