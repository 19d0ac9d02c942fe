//! Conditional logistic regression: one candidate is chosen from each list, or none.

use trodden_heal::{Weights, chances};

const ROUNDS: usize = 300;

pub struct Choice {
    /// Each candidate's numbers, and whether it is right.
    pub candidates: Vec<(Vec<f32>, bool)>,
    pub weight: f32,
}

/// `signs` says which way each weight may go. `shrink` draws them to their `prior`, against fitting noise.
pub fn fit(choices: &[Choice], signs: &[(&str, f32)], prior: &[f32], shrink: f32) -> Weights {
    let mut weights =
        Weights { names: signs.iter().map(|(name, _)| name.to_string()).collect(), values: prior.to_vec(), base: 0.0 };
    // Adam's running means, with the base last.
    let mut moments = vec![(0.0_f32, 0.0_f32); signs.len() + 1];
    for round in 1..=ROUNDS {
        let mut slope: Vec<_> =
            weights.values.iter().zip(prior).map(|(value, prior)| shrink * (value - prior)).chain([0.0]).collect();
        choices.iter().for_each(|choice| add_slope(choice, &weights, &mut slope));
        let rate = 0.3 * (1.0 - round as f32 / (ROUNDS + 1) as f32);
        let values = weights.values.iter_mut().chain([&mut weights.base]);
        for ((value, slope), (mean, square)) in values.zip(slope).zip(&mut moments) {
            (*mean, *square) = (0.9 * *mean + 0.1 * slope, 0.95 * *square + 0.05 * slope * slope);
            *value -= rate * *mean / (square.sqrt() + 1e-6);
        }
        weights.values.iter_mut().zip(signs).for_each(|(value, (_, sign))| *value = (*value * sign).max(0.0) * sign);
    }
    weights
}

fn add_slope(choice: &Choice, weights: &Weights, slope: &mut [f32]) {
    let chances = chances(&choice.candidates.iter().map(|(numbers, _)| weights.score(numbers)).collect::<Vec<_>>());
    let of_right: f32 =
        choice.candidates.iter().zip(&chances).filter(|((_, is_right), _)| *is_right).map(|(_, chance)| chance).sum();
    for ((numbers, is_right), chance) in choice.candidates.iter().zip(chances) {
        let error = choice.weight * (chance - if *is_right { chance / of_right.max(1e-30) } else { 0.0 });
        if error.abs() > 1e-4 {
            slope.iter_mut().zip(numbers.iter().chain([&1.0])).for_each(|(slope, number)| *slope += error * number);
        }
    }
}
