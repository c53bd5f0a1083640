//! Every number that the trials gave, by dotted name, such as `simulate-600.tick_us.p50`.

use std::collections::BTreeMap;

use serde_json::Value;

#[derive(Default)]
pub struct Measurements(BTreeMap<String, Vec<f64>>);

impl Measurements {
    /// Takes each number in `sample`, however deep.
    pub fn add(&mut self, name: &str, sample: &Value) {
        if let Some(number) = sample.as_f64() {
            self.0.entry(name.to_owned()).or_default().push(number);
        }
        for (key, part) in sample.as_object().into_iter().flatten() {
            self.add(&format!("{name}.{key}"), part);
        }
    }

    /// `None` if its trial did not run.
    pub fn median(&self, name: &str) -> Option<f64> {
        let mut samples = self.0.get(name)?.clone();
        samples.sort_by(f64::total_cmp);
        Some(samples[(samples.len() - 1) / 2].midpoint(samples[samples.len() / 2]))
    }

    pub fn medians(&self) -> BTreeMap<&str, f64> {
        self.0.keys().filter_map(|name| Some((name.as_str(), self.median(name)?))).collect()
    }

    /// The largest sample of any trial's figure whose name ends so, but for the first release's. One bad round is
    /// too many for these.
    pub fn worst(&self, ending: &str) -> Option<f64> {
        let named = self.0.iter().filter(|(name, _)| name.ends_with(ending) && !name.starts_with("old-"));
        named.flat_map(|(_, samples)| samples).copied().reduce(f64::max)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn nested_numbers_get_dotted_names_and_medians() {
        let mut figures = Measurements::default();
        for p50 in [9, 1, 2] {
            figures.add("trial", &json!({ "tick_us": { "p50": p50 }, "hash": "text" }));
        }
        assert_eq!(figures.medians(), [("trial.tick_us.p50", 2.0)].into());
        assert_eq!(figures.worst(".p50"), Some(9.0));
        figures.add("trial.tick_us.p50", &json!(4));
        assert_eq!(figures.median("trial.tick_us.p50"), Some(3.0));
    }
}
