//! The reference's opinion of a case.

use anyhow::Result;
use pine_reference::error::RegistryError;
use pine_reference::{Error, Profile};

use crate::case::Case;
use crate::driver::ReferenceDriver;
use crate::schedules::{self, Allowed};

/// How the reference words what it will not do. No other engine has these errors.
const OWN_LIMITS: [&str; 4] =
    ["over the limit of ", "over the memory limit", "not supported by the reference", "is not allowed to contact"];

pub(crate) fn allowed(case: &Case, profile: Profile) -> Result<Option<Allowed>> {
    schedules::allowed_for(case, profile, case.storage_modes()[0])
}

/// Why these outcomes say nothing of other engines, if the reference met a limit of its own.
pub(crate) fn shortfall(allowed: &Allowed) -> Option<String> {
    errors(allowed).find(|error| is_own_limit(error)).map(ToString::to_string)
}

pub(crate) fn is_own_limit(error: &Error) -> bool {
    !error.wording_is_specified() && OWN_LIMITS.iter().any(|words| error.to_string().contains(words))
}

/// As [`shortfall`], where an unknown operator type counts too, since it may be a team's own.
pub(crate) fn shortfall_or_unknown_type(allowed: &Allowed) -> Option<String> {
    shortfall(allowed).or_else(|| {
        errors(allowed).find_map(|error| match error {
            Error::Registry { type_name, cause: RegistryError::NotRegistered } => {
                Some(format!("it has no operator type {type_name:?}"))
            }
            _ => None,
        })
    })
}

fn errors(allowed: &Allowed) -> impl Iterator<Item = &Error> {
    allowed.executions.iter().filter_map(|execution| execution.result.as_ref().err())
}

/// How the reference fails a case, in some storage mode or on some legal schedule, if it does.
pub(crate) fn failure(case: &Case, profile: Profile) -> Result<Option<String>> {
    match allowed(case, profile)?.and_then(|allowed| schedules::first_unexpected(case, &allowed)) {
        Some(mismatch) => Ok(Some(mismatch.summary())),
        None => super::first_failure(case, &ReferenceDriver::new(profile)),
    }
}

/// How the reference fails a case in the first profile where it does.
pub(crate) fn failure_in_any(case: &Case) -> Result<Option<(Profile, String)>> {
    let failures = Profile::ALL.iter().map(|&profile| Ok(failure(case, profile)?.map(|summary| (profile, summary))));
    failures.filter_map(Result::transpose).next().transpose()
}
