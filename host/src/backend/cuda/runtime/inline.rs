//! Puts the body of a function in place of each call to it, in PTX.
//!
//! The driver's assembler does that only for small programs, and never in a module that it is to link. The functions are
//! straight code that takes and gives 64-bit words, so each becomes a block that reads its arguments with moves.

use std::collections::HashMap;
use std::fmt::Write;

/// A line of a function, by what it needs of its caller.
enum Line<'a> {
    Plain(&'a str),
    /// Puts an argument, or its low half, in a register.
    Argument {
        instruction: &'static str,
        register: &'a str,
        index: usize,
    },
    Result(&'a str),
}

/// A module that has only `kernel`, with the header and the bodies from the module `functions`.
///
/// Each call stays as a comment. A call to a function that this cannot read stays as it is, so the driver refuses it.
pub fn module(functions: &str, kernel: &str) -> String {
    let mut pieces = functions.split(".visible .func ");
    let mut module = format!("{}\n", pieces.next().unwrap_or_default());
    let bodies: HashMap<_, _> = pieces.filter_map(function).collect();
    for line in kernel.lines() {
        let words = Vec::from_iter(line.split([' ', ',', ';', '(', ')']).filter(|word| !word.is_empty()));
        let (result, body, arguments) = match &words[..] {
            ["call", result, symbol, arguments @ ..] if bodies.contains_key(symbol) => {
                (result, &bodies[symbol], arguments)
            }
            _ => {
                _ = writeln!(module, "{line}");
                continue;
            }
        };
        _ = writeln!(module, "{{ // {line}");
        for line in body {
            _ = match *line {
                Line::Plain(text) => writeln!(module, "\t{text}"),
                Line::Argument { instruction, register, index } => {
                    writeln!(module, "\t{instruction} {register}, {};", arguments[index])
                }
                Line::Result(value) => writeln!(module, "\tmov.b64 {result}, {value};"),
            };
        }
        module += "}\n";
    }
    module
}

/// The symbol and the body of a function, given its text from its result on.
fn function(text: &str) -> Option<(&str, Vec<Line<'_>>)> {
    let (head, rest) = text.split_once("\n{\n")?;
    let symbol = head.split_once(") ")?.1.split_once('(')?.0;
    let lines = rest.split_once("\nret;\n}")?.0.lines().map(|line| {
        let words = Vec::from_iter(line.split([' ', ',', ';', '[', ']']).filter(|word| !word.is_empty()));
        let argument = |instruction, register, parameter: &str| {
            Some(Line::Argument { instruction, register, index: parameter.rsplit_once("_param_")?.1.parse().ok()? })
        };
        match words[..] {
            ["ld.param.b64", register, parameter] => argument("mov.b64", register, parameter),
            ["ld.param.b32", register, parameter] => argument("cvt.u32.u64", register, parameter),
            ["st.param.b64", "func_retval0", value] => Some(Line::Result(value)),
            _ if line.contains(".param") || line.contains("ret;") => None,
            _ => Some(Line::Plain(line)),
        }
    });
    Some((symbol, lines.collect::<Option<_>>()?))
}
