//! The network in floating point, fitted to chances of winning by gradient descent (Adam) on the cross-entropy.

use fastrand::Rng;
use krait_tactics::{Inputs, Network};
use std::array::from_fn;

const INPUTS: usize = size_of::<Inputs>() / size_of::<i16>();
/// How much of its running mean each step keeps: of the gradient, and of its square.
const MOMENTUM: [f32; 2] = [0.9, 0.995];
/// Draws unused weights toward 0, which tames the network in positions unlike any that it has seen.
const WEIGHT_DECAY: f32 = 0.01;

/// For each unit, a number for each input and then one for its output.
type Table = [[f32; INPUTS + 1]; Network::UNITS];

/// A position, and the chance of winning that it turned out to have.
#[derive(Clone, Copy)]
pub struct Example {
    pub inputs: Inputs,
    pub chance: f32,
}

pub fn win_chance(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

pub struct Learner {
    weights: Table,
    mean_gradient: Table,
    mean_square: Table,
}

impl Learner {
    pub fn random(rng: &mut Rng) -> Self {
        let mut weights: Table = from_fn(|_| from_fn(|_| 0.4 * (rng.f32() - 0.5)));
        weights[0] = from_fn(|index| f32::from(index == INPUTS));
        Self::new(weights)
    }

    pub fn resume(network: &Network) -> Self {
        let real = |weight: &i16| f32::from(*weight) / f32::from(Network::WEIGHT_SCALE);
        Self::new(
            network.0.map(|(inputs, output)| from_fn(|index| real(inputs.get(index).unwrap_or(&output)))),
        )
    }

    fn new(weights: Table) -> Self {
        // A large mean square keeps the first steps small.
        Self { weights, mean_gradient: [[0.0; _]; _], mean_square: [[1.0; _]; _] }
    }

    pub fn network(&self) -> Network {
        let whole = |weight: f32| (weight * f32::from(Network::WEIGHT_SCALE)).round() as i16;
        Network(self.weights.map(|unit| (from_fn(|index| whole(unit[index])), whole(unit[INPUTS]))))
    }

    /// Takes one step, of about `rate` in each weight, toward a better fit of `batch`.
    pub fn step(&mut self, batch: &[Example], rate: f32) {
        let mut gradient: Table = [[0.0; _]; _];
        batch.iter().for_each(|example| self.add_gradient(example, &mut gradient));
        let means = self.mean_gradient.as_flattened_mut().iter_mut().zip(self.mean_square.as_flattened_mut());
        let weights = self.weights.as_flattened_mut().iter_mut().zip(gradient.as_flattened());
        for ((weight, gradient), (mean, square)) in weights.zip(means) {
            // The small constants keep an idle unit's means from becoming subnormal numbers, which are slow.
            *mean = MOMENTUM[0] * *mean + (1.0 - MOMENTUM[0]) * gradient + 1e-12;
            *square = MOMENTUM[1] * *square + (1.0 - MOMENTUM[1]) * gradient * gradient + 1e-9;
            *weight -= rate * (*mean / square.sqrt() + WEIGHT_DECAY * *weight);
        }
    }

    fn add_gradient(&self, example: &Example, gradient: &mut Table) {
        let inputs = example.inputs.map(|input| f32::from(input) / f32::from(Network::INPUT_SCALE));
        let sums: [f32; Network::UNITS] = from_fn(|unit| dot(&self.weights[unit], &inputs));
        let active = || (0..Network::UNITS).filter(|&unit| unit == 0 || sums[unit] > 0.0);
        let logit = active().map(|unit| sums[unit] * self.weights[unit][INPUTS]).sum();
        let error = win_chance(logit) - example.chance;
        for unit in active() {
            let unit_error = error * self.weights[unit][INPUTS];
            gradient[unit].iter_mut().zip(&inputs).for_each(|(slope, input)| *slope += unit_error * input);
            gradient[unit][INPUTS] += error * sums[unit];
        }
    }
}

/// Keeps eight sums, since the compiler may not reorder a single one to use SIMD.
fn dot(weights: &[f32; INPUTS + 1], inputs: &[f32; INPUTS]) -> f32 {
    let mut sums = [0.0; 8];
    for (weights, inputs) in weights.as_chunks::<8>().0.iter().zip(inputs.as_chunks::<8>().0) {
        sums = from_fn(|lane| sums[lane] + weights[lane] * inputs[lane]);
    }
    sums.iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_whole_number_network_gives_the_chances_that_were_learned() {
        let seed = 1;
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let mut learner = Learner::random(&mut rng);
        // No weighted sum of the inputs fits this.
        let mut example = || {
            let mut inputs: Inputs = [0; _];
            inputs[..3].copy_from_slice(&[64, rng.i16(-64..=64), rng.i16(-64..=64)]);
            Example { inputs, chance: win_chance(f32::from(inputs[1].abs() - inputs[2]) / 32.0) }
        };
        for step in 0..1000 {
            learner.step(&from_fn::<_, 8, _>(|_| example()), if step < 800 { 0.02 } else { 0.002 });
        }
        let network = learner.network();
        for Example { inputs, chance } in from_fn::<_, 50, _>(|_| example()) {
            let learned = win_chance(network.score(&inputs) as f32 / f32::from(Network::SCORE_SCALE));
            assert!((learned - chance).abs() < 0.05, "{learned} for {chance}");
        }
        assert_eq!(Learner::resume(&network).network(), network);
    }
}
