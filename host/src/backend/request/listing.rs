//! A constraint program as the PTX of one kernel, which only calls the kernel crate's functions.

use std::collections::HashMap;
use std::fmt::{self, Write};

use hashgrove_kernels::abi::Function;

use super::COLUMN_BYTES;
use crate::{Extension, Field};

/// The kernel's parameters, in the order of [`CompiledArgs`](hashgrove_kernels::abi::CompiledArgs).
const PARAMETERS: [&str; 5] = ["tiles", "all_sums", "weights", "scalars", "points"];
/// What the kernel passes to each part.
const ADDRESSES: [&str; 4] = ["%cells", "%sums", "%weights", "%scalars"];
/// A load is made again after this many calls, so that it does not hold a register for long.
const LOAD_LIFETIME: usize = 60;

/// The text of a kernel, but for its name.
pub struct Listing {
    pub field: Field,
    pub part_count: usize,
    /// The results at each point. Those of a sum are added up afterwards, and those of fractions are kept apart.
    pub groups: usize,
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

/// Writes a listing, a part at a time.
pub struct Writer {
    extension: Extension,
    parts: String,
    part_count: usize,
    call_count: usize,
    /// The result of each call of this part, so that none is made twice.
    known: HashMap<(Function, Vec<Argument>), usize>,
    /// The calls that were made before this part.
    first_call: usize,
}

impl Writer {
    pub fn new(extension: Extension) -> Self {
        Self { extension, parts: String::new(), part_count: 0, call_count: 0, known: HashMap::new(), first_call: 0 }
    }

    /// Adds a part with the calls that `write` makes.
    pub fn part(&mut self, write: impl FnOnce(&mut Self)) {
        self.known.clear();
        self.first_call = self.call_count;
        let earlier = std::mem::take(&mut self.parts);
        write(self);
        let calls = std::mem::replace(&mut self.parts, earlier);
        let parameters = ADDRESSES.map(|name| format!(".reg .b64 {name}")).join(", ");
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
        if function == Function::Load && self.call_count - *known > LOAD_LIFETIME {
            *known = self.call_count;
        }
        let result = Argument::Result(*known - self.first_call);
        if *known == self.call_count {
            write_call(&mut self.parts, result, function, arguments);
            self.call_count += 1;
        }
        result
    }

    /// The thread's element of a column of the tiles.
    pub fn cell(&mut self, column: usize) -> Argument {
        self.load("cells", column * COLUMN_BYTES)
    }

    pub fn scalar(&mut self, index: usize) -> Argument {
        self.load("scalars", index * self.extension.field().element_len())
    }

    /// One coefficient of the weight of a folded result.
    pub fn weight(&mut self, fold: usize, coefficient: usize) -> Argument {
        self.load("weights", (fold * self.extension.degree() + coefficient) * self.extension.field().element_len())
    }

    /// Stores one coefficient of a group's result.
    pub fn store(&mut self, group: usize, coefficient: usize, value: Argument) {
        let offset = (group * self.extension.degree() + coefficient) * COLUMN_BYTES;
        self.call(Function::Store, &[Argument::Register("sums"), Argument::Word(offset as u64), value]);
    }

    fn load(&mut self, base: &'static str, offset: usize) -> Argument {
        self.call(Function::Load, &[Argument::Register(base), Argument::Word(offset as u64)])
    }

    /// The listing, for tiles of `tile_width` columns. It begins by finding the thread's point and calling its part.
    pub fn finish(self, tile_width: usize, groups: usize) -> Listing {
        use Argument::{Register, Word};
        let Self { extension, parts, part_count, .. } = self;
        let parameters = PARAMETERS.map(|name| format!(".param .u64 {name}")).join(", ");
        let mut entry = format!("({parameters})\n{{\n.reg .pred %holds;\n.reg .b64 %part, %point, %cells, %sums;\n");
        for name in PARAMETERS {
            _ = writeln!(entry, ".reg .b64 %{name};\nld.param.u64 %{name}, [{name}];");
        }
        write_call(&mut entry, Register("part"), Function::Part, &[Register("points")]);
        write_call(&mut entry, Register("point"), Function::Point, &[Register("points")]);
        entry += "setp.ge.u64 %holds, %point, %points;\n@%holds exit;\n";
        for (own, all, width) in [("cells", "tiles", tile_width), ("sums", "all_sums", groups * extension.degree())] {
            let arguments = [Register(all), Word(width as u64), Register("point")];
            write_call(&mut entry, Register(own), Function::FirstColumn, &arguments);
        }
        for part in 0..part_count {
            _ = writeln!(entry, "setp.eq.u64 %holds, %part, {part:#x};");
            _ = writeln!(entry, "@%holds call part_{part}, ({});", ADDRESSES.join(", "));
        }
        entry += "exit;\n}\n";
        let mut hasher = blake3::Hasher::new();
        for text in [extension.name(), &parts, &entry] {
            hasher.update(text.as_bytes());
        }
        Listing { field: extension.field(), part_count, groups, digest: hasher.finalize().into(), parts, entry }
    }
}

fn write_call(text: &mut String, result: Argument, function: Function, arguments: &[Argument]) {
    let (_, symbol) = Function::SYMBOLS[function as usize];
    _ = write!(text, "call ({result}), {symbol}, ({}", arguments[0]);
    for argument in &arguments[1..] {
        _ = write!(text, ", {argument}");
    }
    *text += ");\n";
}
