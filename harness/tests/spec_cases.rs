//! Each case file is its own test: it is well formed, and the reference passes it on every schedule.

use std::path::Path;

use pine_conform::case::Case;
use pine_conform::compare::{Mismatch, judge};
use pine_conform::driver::ReferenceDriver;
use pine_conform::{layout, schedules};

const CASES: &str = "../spec-cases/cases";

fn assert_none(mismatch: Option<Mismatch>, when: &str) {
    if let Some(mismatch) = mismatch {
        let [expected, actual] = [&mismatch.expected, &mismatch.actual].map(|side| layout::to_file(side).unwrap());
        similar_asserts::assert_eq!(expected: expected, actual: actual, "{when}: {}", mismatch.summary());
        panic!("{when}: {}", mismatch.summary());
    }
}

fn case(path: &Path, text: String) -> datatest_stable::Result<()> {
    let case = Case::parse(&path.strip_prefix(CASES)?.with_extension("").to_string_lossy(), &text)?;
    similar_asserts::assert_eq!(file: text, canonical: pine_conform::case::canonical(&text)?, "run pine-conform fmt");
    // A team that reads the cases without the harness has only `needs` to go by.
    assert_eq!(case.declared_needs, case.needs, "needs must list all that the case needs");

    for &profile in &case.profiles {
        for storage in case.storage_modes() {
            let when = format!("{profile}, {}", storage.name());
            assert_none(judge(&case, &case.run(&ReferenceDriver::new(profile), storage)?), &when);
            if let Some(allowed) = schedules::allowed_for(&case, profile, storage)? {
                assert!(allowed.complete, "{when}: there are too many schedules to show that the case is not flaky");
                assert_none(schedules::first_unexpected(&case, &allowed), &format!("{when}, on a legal schedule"));
            }
        }
    }
    Ok(())
}

datatest_stable::harness! {
    { test = case, root = CASES, pattern = r"\.json$" },
}
