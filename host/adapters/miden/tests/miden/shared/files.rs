//! The example's files of inputs.

use super::release::files::parse_inputs;

#[test]
fn inputs_are_read_with_or_without_quotes() {
    let key = format!("0x01{}", "0".repeat(62));
    let text = format!(r#"{{"operand_stack": ["7", 8], "advice_stack": [" 9"], "advice_map": {{"{key}": [1]}}}}"#);
    let (stack, advice) = parse_inputs(&text).unwrap();
    assert_eq!(Vec::from_iter(stack.iter().map(|it| it.as_canonical_u64())), [7, 8]);
    assert_eq!((advice.stack().len(), advice.map().len()), (1, 1));
}

#[test]
fn bad_inputs_name_their_cause() {
    let cases = [
        (r#"{"operand_stack": ["18446744069414584321"]}"#, "which is no field element"),
        (r#"{"operand_stack": [-1]}"#, "has -1"),
        (r#"{"advice_stack": 3}"#, "advice_stack is not a list"),
        (r#"{"stack": []}"#, "\"stack\" cannot be read"),
    ];
    for (text, cause) in cases {
        let error = parse_inputs(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
