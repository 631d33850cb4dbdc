use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use pine_reference::{
    Context, Engine, Host, Operator, OperatorError, OperatorInput, OperatorOutput, OperatorType, Registry, Schema,
};
use serde_json::json;

use crate::{answer, config, load, request};

struct Tagged {
    tag: i64,
    closes: Arc<AtomicUsize>,
}

impl Operator for Tagged {
    fn execute(&self, _: &Context, _: &OperatorInput, output: &mut OperatorOutput) -> Result<(), OperatorError> {
        output.set_common("a", self.tag);
        Ok(())
    }

    fn close(&self) -> Result<(), OperatorError> {
        self.closes.fetch_add(1, SeqCst);
        if self.tag < 0 { Err("stuck".into()) } else { Ok(()) }
    }
}

fn tagged(tag: i64) -> (Engine, Arc<AtomicUsize>) {
    let (mut registry, closes) = (Registry::default(), Arc::new(AtomicUsize::new(0)));
    let counter = closes.clone();
    registry
        .register(Schema::new("tagged", OperatorType::Transform), move |_| Ok(Tagged { tag, closes: counter.clone() }));
    (load(&registry, &config([json!({"type_name": "tagged"})])).unwrap(), closes)
}

fn serve(host: &Host) -> String {
    let result = host.execute(request(json!([])), &Context::new()).result;
    result.map_or_else(|error| error.to_string(), |response| response.common["a"].to_string())
}

#[test]
fn a_reload_serves_from_the_new_engine_and_closes_the_old_one() {
    let ((old, old_closes), (new, new_closes)) = (tagged(1), tagged(2));
    let host = Host::new(old);
    assert_eq!(serve(&host), "1");
    host.reload(new).unwrap();
    assert_eq!((serve(&host).as_str(), old_closes.load(SeqCst), new_closes.load(SeqCst)), ("2", 1, 0));
    host.shutdown().unwrap();
    host.shutdown().unwrap();
    assert_eq!(
        (serve(&host).as_str(), old_closes.load(SeqCst), new_closes.load(SeqCst)),
        ("the engine is shut down", 1, 1)
    );
}

#[test]
fn an_engine_loaded_after_shutdown_is_closed_and_never_serves() {
    let (host, (late, late_closes)) = (Host::new(tagged(1).0), tagged(2));
    host.shutdown().unwrap();
    host.reload(late).unwrap();
    assert_eq!((serve(&host).as_str(), late_closes.load(SeqCst)), ("the engine is shut down", 1));
}

#[test]
fn a_host_given_a_closed_engine_refuses_requests() {
    let (engine, _) = tagged(1);
    engine.close().unwrap();
    assert_eq!(serve(&Host::new(engine)), "the engine is shut down");
}

#[test]
fn a_failed_close_reaches_the_caller() {
    let failures = Host::new(tagged(-1).0).shutdown().unwrap_err();
    assert_eq!(failures.iter().map(ToString::to_string).collect::<Vec<_>>(), ["operator \"op0\" close: stuck"]);
}

#[test]
fn a_panic_in_init_refuses_the_config() {
    let mut registry = Registry::default();
    registry.register::<Tagged>(Schema::new("bad", OperatorType::Transform), |_| panic!("boom"));
    assert_eq!(answer(&registry, &config([json!({"type_name": "bad"})]), json!([])), "Init failed: panic: boom");
}

#[test]
fn a_request_cancelled_beforehand_runs_nothing() {
    let context = Context::new();
    context.cancel();
    let execution = tagged(1).0.execute(request(json!([])), &context);
    assert_eq!(execution.result.unwrap_err().to_string(), "operator \"op0\": the request was cancelled");
    assert!(execution.trace.is_empty());
}
