//! Each case file is its own test: it is well formed, and the reference passes it on every schedule.

use std::path::Path;
use std::time::Duration;

use pine_conform::engine::{Driver, ReferenceDriver, ServerDriver, play};
use pine_conform::judge::{CannotTell, Mismatch, Oracle, Verdict, judge};
use pine_conform::model::{Case, Feature};
use pine_conform::support::layout;
use pine_conform::support::text::shell_quote;
use pine_reference::Profile;

const CASES: &str = "../spec-cases/cases";

/// Cases that rest on what the oracle cannot know. No engine has a resource of the first one's type (RESOURCE-5). The
/// second holds whatever text an engine gives a large id (TEXT-5).
const BY_HAND: [&str; 2] = ["resource/unknown-type", "redis/two-int64-ids-two-keys"];

fn assert_none(mismatch: Option<Mismatch>, when: &str) {
    if let Some(mismatch) = mismatch {
        let [expected, actual] = [&mismatch.expected, &mismatch.actual].map(|side| layout::to_file(side).unwrap());
        similar_asserts::assert_eq!(expected: expected, actual: actual, "{when}: {}", mismatch.summary());
        panic!("{when}: {}", mismatch.summary());
    }
}

/// The reference: in this process, or behind `serve` if the case needs a server.
fn driver(case: &Case, profile: Profile) -> anyhow::Result<Box<dyn Driver>> {
    if !case.needs.contains(&Feature::Server) {
        return Ok(Box::new(ReferenceDriver::new(profile)));
    }
    let program = shell_quote(env!("CARGO_BIN_EXE_pine-conform"));
    let command = format!("{program} serve --profile {profile} --config {{config}} --addr 127.0.0.1:{{port}}");
    Ok(Box::new(ServerDriver::new(&command, Duration::from_secs(120))?))
}

fn case(path: &Path, text: String) -> datatest_stable::Result<()> {
    let case = Case::parse(&path.strip_prefix(CASES)?.with_extension("").to_string_lossy(), &text)?;
    similar_asserts::assert_eq!(file: text, canonical: pine_conform::model::canonical(&text)?, "run pine-conform fmt");
    // A team that reads the cases without the harness has only `needs` to go by.
    assert_eq!(case.declared_needs, case.needs, "needs must list all that the case needs");

    for &profile in &case.profiles {
        for storage in case.storage_modes() {
            let when = format!("{profile}, {}", storage.name());
            let driver = driver(&case, profile)?;
            // Without redis-server, the two cases that need it beside a server are held only to the search below.
            if !case.needs.contains(&Feature::RedisServer) || driver.features().contains(&Feature::RedisServer) {
                assert_none(judge(&case, &play(&case.scenario(), storage, &*driver)?), &when);
            }
            let mut oracle = Oracle::new(profile);
            oracle.timeout = Duration::from_secs(600);
            match oracle.admits(&case.scenario(), storage, &case.expect)? {
                Verdict::Allowed => {}
                Verdict::Wrong(mismatch) => assert_none(Some(mismatch), &format!("{when}, on a legal schedule")),
                // A search of one request's schedules says nothing about these.
                Verdict::CannotTell(CannotTell::Timing | CannotTell::Flags | CannotTell::NeedsServer) => {}
                Verdict::CannotTell(CannotTell::Reference(_)) if BY_HAND.contains(&&*case.id) => {}
                Verdict::CannotTell(doubt) => panic!("{when}: the case may be flaky, since {doubt}"),
            }
        }
    }
    Ok(())
}

datatest_stable::harness! {
    { test = case, root = CASES, pattern = r"\.json$" },
}
