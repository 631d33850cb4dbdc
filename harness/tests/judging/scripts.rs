//! The generator of Lua scripts.

use pine_conform::fuzz::generate::{SAMPLE_BYTES, Sample};
use pine_conform::judge::Oracle;
use pine_conform::model::Alternative;
use pine_reference::{Profile, StorageMode};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

fn sample(seed: u64) -> Sample {
    let mut bytes = [0; SAMPLE_BYTES];
    ChaCha8Rng::seed_from_u64(seed).fill_bytes(&mut bytes);
    Sample::generate_script(&bytes)
}

/// `SCRIPTS=N` in the environment asks for more of them.
#[test]
fn generated_scripts_succeed_and_stay_off_unspecified_ground() {
    let count = std::env::var("SCRIPTS").map_or(1000, |count| count.parse().unwrap());
    for sample in (0..count).map(sample) {
        let allowed = Oracle::new(Profile::STRICT).allowed(&sample.scenario(), StorageMode::Row).unwrap();
        let outcomes = allowed.unwrap_or_else(|doubt| panic!("{doubt}: {}", sample.json)).alternatives();
        assert!(matches!(outcomes[..], [Alternative::Output(_)]), "{outcomes:?}: {}", sample.json);
    }
}

#[test]
fn both_modes_are_generated_with_enough_rows_for_a_jit() {
    for mode in ["function_for_item", "function_for_common"] {
        let is_in_mode = |sample: &Sample| sample.operators().all(|operator| operator.get(mode).is_some());
        assert!((0..200).map(sample).any(|sample| is_in_mode(&sample) && sample.rows().count() > 120), "{mode}");
    }
}
