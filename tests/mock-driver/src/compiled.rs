//! Running the kernel of compiled constraints or of a filler. Its PTX is only inlined calls and the choice of a part, so the
//! mock reads the text itself, and makes each call in the emulator.

use std::collections::HashMap;

use hashgrove_kernels::abi::{ARGUMENT_WORDS, Arguments, CompiledArgs, Function};
use hashgrove_kernels::block::Block;
use hashgrove_kernels::field::FieldId;
use hashgrove_kernels::kernel::arithmetic::emulate;
use hashgrove_kernels::registry::modules;
use hashgrove_kernels::with_field;

const ENTRY: &str = ".entry";

/// An operand is an index into a thread's registers, among which the constants have places too.
enum Line {
    Parameter {
        register: usize,
        index: usize,
    },
    Call {
        result: usize,
        function: Function,
        arguments: Vec<usize>,
    },
    Compare {
        is_equality: bool,
        operands: [usize; 2],
    },
    /// A part takes its arguments under the same names, and never returns. So calling it is a jump.
    JumpIf(String),
    ExitIf,
    Exit,
}

pub struct Program {
    pub parameter_count: usize,
    field: FieldId,
    lines: Vec<Line>,
    /// Where each part starts, and the kernel.
    labels: HashMap<String, usize>,
    /// What each register starts with. Reading one that has no value is a fault.
    registers: Vec<Option<u64>>,
}

impl Program {
    /// The kernel called `symbol` in `image`, if it is one that was written at run time and the mock knows every line of it.
    pub fn read(image: &str, symbol: &str) -> Option<Self> {
        let constant = symbol.strip_suffix(CompiledArgs::KERNEL)?.strip_suffix('_')?;
        let is_own =
            |&field: &FieldId| modules::for_field("arithmetic", field).is_some_and(|it| it.constant == constant);
        let field = [FieldId::BabyBear, FieldId::KoalaBear, FieldId::Goldilocks].into_iter().find(is_own)?;
        let head = image.split_once(&format!(".entry {symbol}("))?.1.split_once(')')?.0;
        let parameters = Vec::from_iter(words(head).filter(|word| !word.starts_with('.')));
        let body = &image[image.find(".func ")?..];

        let parameter_count = parameters.len();
        let mut program =
            Self { parameter_count, field, lines: Vec::new(), labels: HashMap::new(), registers: Vec::new() };
        let mut places = HashMap::new();
        let mut place = |word| {
            *places.entry(word).or_insert_with(|| {
                program.registers.push(str::strip_prefix(word, "0x").and_then(|hex| u64::from_str_radix(hex, 16).ok()));
                program.registers.len() - 1
            })
        };
        // An inlined call is a block, which has the call in a comment and the function's body indented.
        for line in body.lines().filter(|line| !line.starts_with('\t')).map(|line| line.trim_start_matches("{ //")) {
            let line = match Vec::from_iter(words(line))[..] {
                [] | ["{" | "}"] | [".reg", ..] => continue,
                [".func", label, ..] | [".visible", label @ ENTRY, ..] => {
                    program.labels.insert(label.into(), program.lines.len());
                    continue;
                }
                ["ld.param.u64", register, name] => {
                    Line::Parameter { register: place(register), index: parameters.iter().position(|&it| it == name)? }
                }
                ["call", result, symbol, ref arguments @ ..] => Line::Call {
                    result: place(result),
                    function: Function::SYMBOLS.iter().find(|(_, known)| *known == symbol)?.0,
                    arguments: arguments.iter().map(|&word| place(word)).collect(),
                },
                [test @ ("setp.eq.u64" | "setp.ge.u64"), "%holds", a, b] => {
                    Line::Compare { is_equality: test == "setp.eq.u64", operands: [place(a), place(b)] }
                }
                ["@%holds", "call", label, ..] => Line::JumpIf(label.into()),
                ["@%holds", "exit"] => Line::ExitIf,
                ["exit"] => Line::Exit,
                _ => return None,
            };
            program.lines.push(line);
        }
        Some(program)
    }

    pub fn run(&self, block: &Block, parameters: &[u64; ARGUMENT_WORDS]) {
        with_field!(self.field, |F| emulate::<F>(block, |call| self.run_thread(parameters, call)));
    }

    fn run_thread(&self, parameters: &[u64], call: &dyn Fn(Function, &[u64]) -> u64) {
        let mut registers = self.registers.clone();
        let mut holds = false;
        let mut next = self.labels[ENTRY];
        loop {
            let read = |&register: &usize| registers[register].expect("a register is read before it is written");
            next += 1;
            match &self.lines[next - 1] {
                Line::Parameter { register, index } => registers[*register] = Some(parameters[*index]),
                Line::Call { result, function, arguments } => {
                    registers[*result] = Some(call(*function, &Vec::from_iter(arguments.iter().map(read))));
                }
                Line::Compare { is_equality, operands: [a, b] } => {
                    holds = if *is_equality { read(a) == read(b) } else { read(a) >= read(b) };
                }
                Line::JumpIf(label) if holds => next = self.labels[label],
                Line::ExitIf if holds => return,
                Line::Exit => return,
                Line::JumpIf(_) | Line::ExitIf => {}
            }
        }
    }
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split([' ', ',', ';', '(', ')', '[', ']']).filter(|word| !word.is_empty())
}
