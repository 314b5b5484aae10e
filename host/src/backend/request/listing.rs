//! Constraints or a filler as the PTX of one kernel, which only calls the kernel crate's functions.

use std::collections::HashMap;
use std::fmt::{self, Write};

use hashgrove_kernels::abi::Function;

use crate::Field;

/// A load is made again after this many calls, so that it does not hold a register for long.
const LOAD_LIFETIME: usize = 60;

/// The text of a kernel, but for its name.
pub struct Listing {
    pub field: Field,
    pub part_count: usize,
    /// The registers that a thread may have. The driver spills what does not fit.
    pub most_registers: usize,
    /// A digest of the text and the field, which names the module.
    pub digest: [u8; 32],
    /// A function for each part. The driver's time grows faster than a function's length, so one long kernel would take it
    /// twice as long for Miden's Core table.
    parts: String,
    /// The kernel, from its parameters on.
    entry: String,
}

impl Listing {
    /// The kernel, under this name.
    pub fn kernel(&self, symbol: &str) -> String {
        format!("{}.visible .entry {symbol}{}", self.parts, self.entry)
    }
}

/// An argument of a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Argument {
    /// The result of an earlier call in the same part.
    Result(usize),
    Word(u64),
    Register(&'static str),
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Result(index) => write!(f, "%v{index}"),
            Self::Word(word) => write!(f, "{word:#x}"),
            Self::Register(name) => write!(f, "%{name}"),
        }
    }
}

/// A call that the kernel makes before it chooses a part: the register of its result, its function and its arguments.
pub type Prologue<'a> = (&'static str, Function, &'a [Argument]);

/// Writes a listing, a part at a time.
pub struct Writer {
    field: Field,
    /// The registers that the kernel passes to each part.
    passed: &'static [&'static str],
    parts: String,
    part_count: usize,
    call_count: usize,
    /// The result of each call of this part, so that none is made twice.
    known: HashMap<(Function, Vec<Argument>), usize>,
    /// The calls that were made before this part.
    first_call: usize,
}

impl Writer {
    pub fn new(field: Field, passed: &'static [&'static str]) -> Self {
        Self { field, passed, parts: String::new(), part_count: 0, call_count: 0, known: HashMap::new(), first_call: 0 }
    }

    /// Adds a part with the calls that `write` makes.
    pub fn part(&mut self, write: impl FnOnce(&mut Self)) {
        self.known.clear();
        self.first_call = self.call_count;
        let earlier = std::mem::take(&mut self.parts);
        write(self);
        let calls = std::mem::replace(&mut self.parts, earlier);
        let parameters = list(".reg .b64 %", self.passed.iter().copied());
        let registers = self.call_count - self.first_call;
        _ = writeln!(self.parts, ".func part_{}({parameters})\n{{\n.reg .b64 %v<{registers}>;", self.part_count);
        _ = writeln!(self.parts, "{calls}exit;\n}}");
        self.part_count += 1;
    }

    pub fn call_count(&self) -> usize {
        self.call_count
    }

    pub fn call(&mut self, function: Function, arguments: &[Argument]) -> Argument {
        let known = self.known.entry((function, arguments.into())).or_insert(self.call_count);
        let is_stale = function == Function::Load && self.call_count - *known > LOAD_LIFETIME;
        // Two equal counts must add up.
        if is_stale || function == Function::Count {
            *known = self.call_count;
        }
        let result = Argument::Result(*known - self.first_call);
        if *known == self.call_count {
            write_call(&mut self.parts, result, function, arguments);
            self.call_count += 1;
        }
        result
    }

    /// The listing of a kernel with these parameters. It makes the calls of the prologue, and then runs the part that the
    /// register `part` names. One of those calls must set `point`, and a thread ends there if that is not below `points`.
    pub fn finish(self, parameters: &[&str], prologue: &[Prologue], most_registers: usize) -> Listing {
        let Self { field, passed, parts, part_count, .. } = self;
        let declared = list(".param .u64 ", parameters.iter().copied());
        let results = list("%", prologue.iter().map(|&(result, ..)| result));
        let mut entry = format!("({declared})\n{{\n.reg .pred %holds;\n.reg .b64 {results};\n");
        for name in parameters {
            _ = writeln!(entry, ".reg .b64 %{name};\nld.param.u64 %{name}, [{name}];");
        }
        for &(result, function, arguments) in prologue {
            write_call(&mut entry, Argument::Register(result), function, arguments);
            if result == "point" {
                entry += "setp.ge.u64 %holds, %point, %points;\n@%holds exit;\n";
            }
        }
        for part in 0..part_count {
            _ = writeln!(entry, "setp.eq.u64 %holds, %part, {part:#x};");
            _ = writeln!(entry, "@%holds call part_{part}, ({});", list("%", passed.iter().copied()));
        }
        entry += "exit;\n}\n";
        let mut hasher = blake3::Hasher::new();
        for text in [&field.to_string(), &parts, &entry] {
            hasher.update(text.as_bytes());
        }
        Listing { field, part_count, most_registers, digest: hasher.finalize().into(), parts, entry }
    }
}

/// The names with commas between them, each after `prefix`.
fn list<'a>(prefix: &str, names: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(names.map(|name| format!("{prefix}{name}"))).join(", ")
}

fn write_call(text: &mut String, result: Argument, function: Function, arguments: &[Argument]) {
    let (_, symbol) = Function::SYMBOLS[function as usize];
    _ = write!(text, "call ({result}), {symbol}, ({}", arguments[0]);
    for argument in &arguments[1..] {
        _ = write!(text, ", {argument}");
    }
    *text += ");\n";
}
