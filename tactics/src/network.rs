//! A small neural network that turns measures of a whole game of Battlesnake into our chance of winning it.

use super::eval::MAX_ESTIMATE;
use super::network_inputs::Inputs;
use std::array::from_fn;

/// A unit of the network's one hidden layer: a weight for each input, and the weight of its own output.
pub type Unit = (Inputs, i16);

/// The weights, in whole numbers so that a search gives the same result everywhere.
///
/// The first unit is linear. The others are rectified: they give nothing where their sum is negative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Network(pub [Unit; Network::UNITS]);

impl Network {
    /// The size of the hidden layer.
    pub const UNITS: usize = 32;
    /// The input that stands for 1.
    pub const INPUT_SCALE: i16 = 64;
    /// The weight that stands for 1.
    pub const WEIGHT_SCALE: i16 = 1024;
    /// The score that multiplies the odds of winning by e. A score of 0 is an even chance.
    pub const SCORE_SCALE: i16 = 1024;

    /// The weights that `krait-duel train` found.
    pub fn built_in() -> Self {
        Self(include!("network_weights.in"))
    }

    /// The logarithm of our odds of winning, times [`Network::SCORE_SCALE`].
    #[inline(never)]
    pub fn score(&self, inputs: &Inputs) -> i32 {
        const DIVISOR: i64 =
            Network::INPUT_SCALE as i64 * (Network::WEIGHT_SCALE as i64).pow(2) / Network::SCORE_SCALE as i64;
        let mut total = 0;
        for (unit, (weights, output)) in self.0.iter().enumerate() {
            let sum = dot(weights, inputs);
            total += i64::from(if unit == 0 { sum } else { sum.max(0) }) * i64::from(*output);
        }
        (total / DIVISOR).clamp((-MAX_ESTIMATE).into(), MAX_ESTIMATE.into()) as i32
    }
}

/// No input passes ±512, so this fits 32 bits with any weights.
#[inline(always)]
fn dot(weights: &Inputs, inputs: &Inputs) -> i32 {
    // In this shape, each eight products compile to one multiply-and-add instruction.
    let mut sums = [0; 4];
    for (weights, inputs) in weights.as_chunks::<8>().0.iter().zip(inputs.as_chunks::<8>().0) {
        let products: [i32; 8] = from_fn(|lane| i32::from(weights[lane]) * i32::from(inputs[lane]));
        sums = from_fn(|pair| sums[pair] + (products[2 * pair] + products[2 * pair + 1]));
    }
    sums.iter().sum()
}
