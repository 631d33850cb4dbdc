use pine_reference::config::Config;
use pine_reference::frame::new_frame;
use pine_reference::{Profile, Row};
use serde_json::{Value, json};

/// No result can tell the modes apart, so no case would notice if every request ran on one of them.
#[test]
fn storage_mode_chooses_the_frame() {
    for (mode, frame) in [(json!("column"), "ColumnFrame"), (json!("row"), "RowFrame"), (Value::Null, "RowFrame")] {
        let mut config = crate::config([json!({"type_name": "observe_log"})]);
        config["storage_mode"] = mode;
        let mode = Config::parse(&config.to_string(), Profile::STRICT).unwrap().storage_mode;
        assert!(format!("{:?}", new_frame(mode, Row::new(), Vec::new())).starts_with(frame));
    }
}
