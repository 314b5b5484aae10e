//! A user's program and its inputs, in the formats of Miden's own command.

use std::fs::File;
use std::io;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use harness::Result;
use serde_json::{Map, Value};

use super::miden_core::advice::AdviceStack;
use super::miden_core::{Felt, Word};
use super::miden_processor::advice::AdviceInputs;
use super::workload::Workload;

pub fn read(program: &Path, inputs: Option<&Path>) -> Result<Workload> {
    let named = |path: &Path, error| format!("{}: {error}", path.display());
    let source = text(program).map_err(|error| named(program, error))?;
    let parsed = inputs.map(|path| text(path).and_then(|text| parse_inputs(&text)).map_err(|error| named(path, error)));
    let (stack, advice) = parsed.transpose()?.unwrap_or_default();
    Ok(Workload::new(&source, None, &stack, advice).map_err(|error| named(program, error))?)
}

fn text(path: &Path) -> Result<String> {
    Ok(io::read_to_string(DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path)?))?)
}

/// The first element of each stack is its top.
pub fn parse_inputs(text: &str) -> Result<(Vec<Felt>, AdviceInputs)> {
    let mut stack = Vec::new();
    let mut advice = AdviceInputs::default();
    for (key, value) in serde_json::from_str::<Map<String, Value>>(text)? {
        match (key.as_str(), &value) {
            (_, Value::Null) => {}
            ("operand_stack", _) => stack = elements(&key, &value)?,
            ("advice_stack", _) => {
                let mut values = AdviceStack::new();
                values.append_elements(elements(&key, &value)?);
                advice = advice.with_stack(values);
            }
            ("advice_map", Value::Object(entries)) => {
                for (word, values) in entries {
                    let parsed = Word::try_from(word.as_str()).map_err(|error| format!("the key {word:?}: {error}"))?;
                    advice = advice.with_map([(parsed, elements(word, values)?)]);
                }
            }
            _ => {
                let known = "the lists `operand_stack` and `advice_stack`, and the object `advice_map`";
                return Err(format!("{key:?} cannot be read; the inputs are {known}").into());
            }
        }
    }
    Ok((stack, advice))
}

/// A list of decimal numbers below the modulus, with or without quotes.
fn elements(name: &str, list: &Value) -> Result<Vec<Felt>> {
    let element = |item: &Value| {
        let number =
            item.as_u64().or_else(|| item.as_str()?.trim().parse().ok()).filter(|&number| number < Felt::ORDER);
        number.map(Felt::new_unchecked).ok_or_else(|| format!("{name} has {item}, which is no field element").into())
    };
    list.as_array().ok_or_else(|| format!("{name} is not a list"))?.iter().map(element).collect()
}
