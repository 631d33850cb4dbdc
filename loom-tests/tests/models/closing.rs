//! Close runs exactly once, and never under a request.

use std::sync::Arc;

use crate::base::error::Error;
use crate::base::run_error::RequestError;
use crate::data::storage::StorageMode;
use crate::explore::{assert_same_set, explore};
use crate::journal::Journal;
use crate::operator::context::Context;
use crate::run::engine::Engine;
use crate::run::host::Host;
use crate::run::trace::Execution;
use crate::script::{Script, load, request};
use crate::sync::thread;

/// Two operators, `NAME.1` and then `NAME.2`.
fn engine(name: &str, journal: &Journal, mode: StorageMode) -> Engine {
    let [first, second] = [1, 2].map(|number| Script::idle(&format!("{name}.{number}")).recorded_in(journal));
    load(vec![first, second.after(&format!("{name}.1"))], mode)
}

/// Starts `work` on another thread.
fn beside<S: Send + Sync + 'static, T: Send + 'static>(
    shared: &Arc<S>,
    work: impl FnOnce(&S) -> T + Send + 'static,
) -> thread::JoinHandle<T> {
    let shared = shared.clone();
    thread::spawn(move || work(&shared))
}

fn serve(host: &Host) -> Execution {
    host.execute(request(), &Context::new())
}

/// The engine that ran the request, or `None` if the host had shut down.
fn served_by(execution: &Execution) -> Option<&str> {
    match &execution.result {
        Ok(_) => Some(execution.trace[0].operator.trim_end_matches(".1")),
        Err(Error::Request(RequestError::ShutDown)) => None,
        Err(other) => panic!("the request failed: {other}"),
    }
}

const REQUEST: [&str; 4] = ["1 starts", "1 ends", "2 starts", "2 ends"];
const CLOSE: [&str; 2] = ["1 closes", "2 closes"];

/// What happened to the operators of one engine.
fn life(name: &str, journal: &Journal) -> Vec<String> {
    let prefix = format!("{name}.");
    journal.events().iter().filter_map(|event| event.strip_prefix(&prefix)).map(str::to_owned).collect()
}

#[track_caller]
fn assert_closed_once(name: &str, journal: &Journal) {
    assert_eq!(life(name, journal), CLOSE, "engine {name} was not closed exactly once");
}

#[track_caller]
fn assert_closed_after_its_request(name: &str, journal: &Journal, execution: &Execution) {
    let request = if served_by(execution) == Some(name) { &REQUEST[..] } else { &[] };
    assert_eq!(life(name, journal), [request, &CLOSE].concat(), "engine {name} was not closed after its request");
}

#[test]
fn close_runs_once_when_close_races_with_close() {
    for mode in StorageMode::ALL {
        let journals = explore(mode, |mode| {
            let journal = Journal::new();
            let engine = Arc::new(engine("old", &journal, mode));
            let other = beside(&engine, Engine::close);
            engine.close().and(other.join().unwrap()).unwrap();
            journal
        });
        journals.iter().for_each(|journal| assert_closed_once("old", journal));
    }
}

#[test]
fn close_runs_once_when_shutdown_races_with_shutdown() {
    for mode in StorageMode::ALL {
        let journals = explore(mode, |mode| {
            let journal = Journal::new();
            let host = Arc::new(Host::new(engine("old", &journal, mode)));
            let other = beside(&host, Host::shutdown);
            host.shutdown().and(other.join().unwrap()).unwrap();
            journal
        });
        journals.iter().for_each(|journal| assert_closed_once("old", journal));
    }
}

#[test]
fn close_runs_once_when_shutdown_races_with_reload() {
    for mode in StorageMode::ALL {
        let journals = explore(mode, |mode| {
            let journal = Journal::new();
            let (host, new) = (Arc::new(Host::new(engine("old", &journal, mode))), engine("new", &journal, mode));
            let reload = beside(&host, |host| host.reload(new));
            host.shutdown().and(reload.join().unwrap()).unwrap();
            journal
        });
        for journal in &journals {
            assert_closed_once("old", journal);
            assert_closed_once("new", journal);
        }
        let first = journals.iter().map(|journal| journal.events().swap_remove(0));
        assert_same_set(first, &["old.1 closes", "new.1 closes"].map(str::to_owned));
    }
}

#[test]
fn close_never_runs_under_a_request() {
    for mode in StorageMode::ALL {
        let runs = explore(mode, |mode| {
            let journal = Journal::new();
            let (host, new) = (Arc::new(Host::new(engine("old", &journal, mode))), engine("new", &journal, mode));
            let (request, reload) = (beside(&host, serve), beside(&host, |host| host.reload(new)));
            host.shutdown().and(reload.join().unwrap()).unwrap();
            (request.join().unwrap(), journal)
        });
        for (execution, journal) in &runs {
            assert_closed_after_its_request("old", journal, execution);
            assert_closed_after_its_request("new", journal, execution);
        }
        assert_same_set(runs.iter().map(|(execution, _)| served_by(execution)), &[Some("old"), Some("new"), None]);
    }
}

#[test]
fn a_reload_refuses_no_request() {
    for mode in StorageMode::ALL {
        let runs = explore(mode, |mode| {
            let journal = Journal::new();
            let host = Arc::new(Host::new(engine("old", &journal, mode)));
            let request = beside(&host, serve);
            host.reload(engine("new", &journal, mode)).unwrap();
            (request.join().unwrap(), journal)
        });
        runs.iter().for_each(|(execution, journal)| assert_closed_after_its_request("old", journal, execution));
        assert_same_set(runs.iter().map(|(execution, _)| served_by(execution)), &[Some("old"), Some("new")]);
    }
}

/// Without a host, nothing refuses a request to a closed engine. The two still never overlap.
#[test]
fn close_and_a_direct_request_take_turns() {
    for mode in StorageMode::ALL {
        let journals = explore(mode, |mode| {
            let journal = Journal::new();
            let engine = Arc::new(engine("old", &journal, mode));
            let close = beside(&engine, Engine::close);
            engine.execute(request(), &Context::new()).result.unwrap();
            close.join().unwrap().unwrap();
            journal
        });
        let turns = [[&REQUEST[..], &CLOSE], [&CLOSE, &REQUEST]];
        let turns = turns.map(|turns| turns.concat().into_iter().map(str::to_owned).collect());
        assert_same_set(journals.iter().map(|journal| life("old", journal)), &turns);
    }
}
