//! The source of a campaign: each round's sample, generated or varied from a team's own pipeline.

use anyhow::Result;
use pine_reference::StorageMode;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use super::generate::{Lesson, SAMPLE_BYTES, Sample, Scale, Types};
use super::summary::Summary;
use super::traits::{self, Traits};
use super::vary::{Variation, Variations};
use crate::judge::{Source, Subject};
use crate::model::Trial;

/// If there are lessons, one round in this many has one of them.
const ROUNDS_FOR_A_LESSON: u64 = 2;

pub(super) struct Rounds<'a> {
    pub subjects: &'a [Subject<'a>],
    pub seed: u64,
    pub max_rows: usize,
    pub own: Option<&'a Variations<'a>>,
    pub lessons: &'a [Lesson],
    /// The operator types that some engine is known to lack.
    pub unbuilt: Vec<&'a str>,
}

/// What the first engine's sample had in it.
pub(super) struct Round {
    traits: Traits,
    operators: usize,
    rows: usize,
    rows_by_request: Vec<usize>,
    pub variation: Option<Variation>,
}

impl Source for Rounds<'_> {
    type Item = u64;
    type Note = Round;
    const AHEAD: usize = 64;

    fn trials(&self, number: u64) -> Result<(Round, Vec<Trial>)> {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(number);
        // Engines that can run the same sample share it.
        let alike = self.subjects.chunk_by(|a, b| a.identity == b.identity);
        let (variation, samples) = match self.own {
            Some(variations) => {
                let variation = variations.choose(number, &mut random, self.max_rows);
                let samples = vec![(variations.sample(&variation, self.max_rows), self.subjects.len())];
                (Some(variation), samples)
            }
            None if !self.lessons.is_empty() && number.is_multiple_of(ROUNDS_FOR_A_LESSON) => {
                let lesson = &self.lessons[(number / ROUNDS_FOR_A_LESSON) as usize % self.lessons.len()];
                let mut bytes = vec![0; 2 * SAMPLE_BYTES];
                random.fill_bytes(&mut bytes);
                // Every config that loads under strict loads under nullable too.
                let profiles = self.subjects.iter().map(|subject| subject.identity.profile);
                let profile = profiles.min_by_key(|profile| profile.nullable_inputs).unwrap_or_default();
                let sample = Sample::generate_taught(lesson, &self.unbuilt, &bytes, profile, self.max_rows);
                (None, vec![(sample, self.subjects.len())])
            }
            None => {
                let types = Types { unbuilt: &self.unbuilt, lesson: None };
                let scale = Scale::choose(&mut random, self.max_rows);
                let mut bytes =
                    vec![0; SAMPLE_BYTES * (2 + scale.operators.unwrap_or(0) / 6) + 4 * scale.rows.unwrap_or(0)];
                random.fill_bytes(&mut bytes);
                (
                    None,
                    alike
                        .map(|alike| (Sample::generate_at(scale, types, &bytes, alike[0].identity), alike.len()))
                        .collect(),
                )
            }
        };
        let (storage, mut trials) = (StorageMode::ALL[(random.next_u32() % 2) as usize], Vec::new());
        for (sample, engines) in &samples {
            let (name, scenario) = (format!("round {number}"), sample.scenario());
            let parts = vec![name.clone(); sample.request_places().len()];
            let trial = Trial { number: number + 1, name, parts, engine: 0, scenario, storage };
            trials.extend((trials.len()..trials.len() + engines).map(|engine| Trial { engine, ..trial.clone() }));
        }

        let sample = &samples[0].0;
        let rows = |place: &String| {
            sample.json.pointer(place).and_then(|request| request["items"].as_array()).map_or(0, Vec::len)
        };
        let (traits, rows_by_request) =
            (traits::of(sample, storage), sample.request_places().iter().map(rows).collect());
        let (operators, rows) = (sample.operators().count(), sample.rows().count());
        Ok((Round { traits, operators, rows, rows_by_request, variation }, trials))
    }
}

impl Round {
    pub fn count_in(&self, summary: &mut Summary) {
        summary.rounds += 1;
        summary.operators += self.operators as u64;
        summary.rows += self.rows as u64;
        summary.requests += self.rows_by_request.len() as u64;
        summary.rows_in_requests += self.rows_by_request.iter().sum::<usize>() as u64;
        let band = |size: usize, bounds: &[usize]| bounds.iter().copied().find(|&bound| size <= bound).unwrap_or(size);
        *summary.rounds_by_rows.entry(band(self.rows, &[12, 64, 256, 1024, 4096, 8192])).or_default() += 1;
        *summary.rounds_by_operators.entry(band(self.operators, &[6, 12, 24, 48])).or_default() += 1;
        for name in &self.traits {
            *summary.reached.entry(name.clone()).or_default() += 1;
        }
    }
}
