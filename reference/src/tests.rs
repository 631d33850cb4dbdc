//! What the public interface cannot show. It is here because the loom models compile the folders as their own.

use crate::{Context, Engine, Profile, Registry, Request};

/// No result can tell the modes apart, so no case would notice if every request ran on one of them.
#[test]
fn a_request_runs_on_the_frame_that_storage_mode_names() {
    for (mode, storage) in [(r#""column""#, "ColumnFrame"), (r#""row""#, "RowFrame"), ("null", "RowFrame")] {
        let config = format!(
            r#"{{"storage_mode": {mode}, "pipeline_group": {{"main": {{"pipeline": ["log"]}}}},
                "pipeline_config": {{"operators": {{"log": {{"type_name": "observe_log"}}}}}}}}"#
        );
        let engine = Engine::load(&config, &Registry::builtin(), Profile::STRICT).unwrap();
        let frame = engine.with_frame(Request::default(), &Context::new(), |_, frame, _| format!("{frame:?}")).unwrap();
        assert!(frame.contains(storage), "{mode} gives {frame}");
    }
}
