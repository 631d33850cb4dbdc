use pine_reference::{Value, json};

const TEXT: &str = "{\"名\": \"🍍\"}";

#[test]
fn utf_8_and_marked_utf_16_give_the_same_text() {
    let marked = format!("\u{feff}{TEXT}");
    let encodings: [Vec<u8>; 4] = [
        TEXT.into(),
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for bytes in encodings {
        assert_eq!(json::decode(bytes).as_deref(), Ok(TEXT));
    }
}

#[test]
fn text_in_another_encoding_is_refused_not_guessed() {
    let marked = format!("\u{feff}{TEXT}");
    let refused: [(Vec<u8>, &str); 9] = [
        (b"{\n\"a\": \"caf\xe9\"}".into(), "not UTF-8 at line 2; save the file as UTF-8"),
        (b"\xef\xbb\xbf\"caf\xe9\"".into(), "not UTF-8 at line 1"),
        (TEXT.encode_utf16().flat_map(u16::to_le_bytes).collect(), "UTF-16 without a byte order mark"),
        (TEXT.encode_utf16().flat_map(u16::to_be_bytes).collect(), "UTF-16 without a byte order mark"),
        (marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(), "UTF-32"),
        (TEXT.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(), "UTF-32"),
        (b"\xff\xfe{\0}\0\n".into(), "broken UTF-16"),
        (b"\xff\xfe\"\0\x3d\xd8\"\0".into(), "broken UTF-16"),
        (b"\x28\xb5\x2f\xfd".into(), "compressed"),
    ];
    for (bytes, cause) in refused {
        let refusal = json::decode(bytes).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn what_json_forbids_is_named_with_its_line() {
    for (text, cause) in [
        ("{\n  // note\n}", "JSON has no comments at line 2 column 3"),
        ("{\"a\": 1 /* note */}", "JSON has no comments at line 1 column 9"),
        ("{\"a\": [1,\n]}", "trailing comma at line 2 column 1"),
        ("{\"a\": {\"k\": 1,\n\"k\": 2}}", "duplicate key \"k\" at line 2 column 3"),
        ("{“a”: 1}", "JSON strings need straight double quotes at line 1 column 2"),
        ("```json\n{}\n```", "JSON has no Markdown fences at line 1 column 1"),
        ("[1, NaN]", "JSON has no NaN or Infinity at line 1 column 5"),
        ("[1,\n<<<<<<< HEAD\n2\n=======\n3\n>>>>>>> other\n]", "there is a merge conflict at line 2 column 1"),
        (r#""\ud83d""#, "a string has a lone surrogate, which is half of a character, at line 1 column 8"),
        (" \n", "the file is empty"),
        (&"[".repeat(100_000), "lists and objects nest more than 127 deep at line 1 column 128"),
    ] {
        assert_eq!(json::parse::<Value>(text).unwrap_err(), cause);
    }
}

#[test]
fn a_number_reads_back_as_the_number_that_was_written() {
    let numbers = "[2.0,-0.0,9007199254740993,9007199254740992.0,1.2345678901234568e18,18446744073709551615,0.1]";
    assert_eq!(
        json::parse::<Value>(numbers).unwrap().to_string(),
        "[2,-0.0,9007199254740993,9007199254740992.0,1.2345678901234568e+18,1.8446744073709552e+19,0.1]"
    );
}
