//! A case depends on a profile's switches, so a profile that is yet to come runs the cases that apply to it.

use pine_conform::engine::{Driver, ReferenceDriver};
use pine_conform::judge::Runner;
use pine_conform::model::{Identity, Status, Suite};
use pine_reference::{Profile, Switch};

#[test]
fn a_third_profile_runs_and_passes_the_cases_of_its_switches() {
    let suite = Suite::embedded().unwrap();
    let of_one = Vec::from_iter(suite.cases.values().filter(|case| case.profiles.len() == 1));
    let unmarked = of_one.iter().filter(|case| case.switches.as_ref().is_none_or(|switches| switches.is_empty()));
    assert_eq!(Vec::from_iter(unmarked.map(|case| &*case.id)), [""; 0]);

    for (&known, &switch) in Profile::ALL.iter().flat_map(|known| Switch::ALL.iter().map(move |s| (known, s))) {
        let mut profile = known.flipped(switch);
        profile.name = "third";
        let driver = ReferenceDriver::new(profile);
        let identity = Identity { profile, features: driver.features() };
        let report = Runner::new(&suite, &driver, &identity).run(&of_one).unwrap();
        let failed = report.results.iter().filter(|result| result.status == Status::Fail);
        assert_eq!(Vec::from_iter(failed.map(|result| &*result.case)), [""; 0], "{profile:?}");
        assert!(report.count(Status::Pass) > of_one.len() / 2, "{profile:?}");
    }
}

#[test]
fn switches_do_not_carry_a_case_into_the_other_released_profile() {
    for case in Suite::embedded().unwrap().cases.values() {
        for &profile in Profile::ALL {
            assert_eq!(case.holds_in(profile), case.profiles.contains(&profile), "{}", case.id);
        }
    }
}
