//! An input as a list of steps. Three fixed bytes separate them, so that a mutation in one leaves the others whole.

const SEPARATOR: [u8; 3] = [0xfe, 0xed, 0xfa];
/// Steps in one input. The rest are ignored.
const MAX_STEPS: usize = 256;

/// A letter that says what to do, a small argument, and any bytes.
pub type Step<'a> = (u8, u8, &'a [u8]);

pub fn steps(input: &[u8]) -> impl Iterator<Item = Step<'_>> {
    let mut rest = input;
    let next = move || {
        let (&[letter, argument], tail) = rest.split_first_chunk()?;
        let end = tail.windows(SEPARATOR.len()).position(|window| window == SEPARATOR).unwrap_or(tail.len());
        rest = tail.get(end + SEPARATOR.len()..).unwrap_or_default();
        Some((letter, argument, &tail[..end]))
    };
    std::iter::from_fn(next).take(MAX_STEPS)
}

pub fn write(steps: &[Step]) -> Vec<u8> {
    steps
        .iter()
        .flat_map(|&(letter, argument, bytes)| [&[letter, argument], bytes, &SEPARATOR].concat())
        .collect()
}

/// Flips the bits of a real datagram that are set in `mask`, and lengthens it to fit.
pub fn tamper(datagram: &mut Vec<u8>, mask: &[u8]) {
    datagram.resize(datagram.len().max(mask.len()), 0);
    datagram.iter_mut().zip(mask).for_each(|(byte, flip)| *byte ^= flip);
}
