//! Turns the values of a program into calls of the kernel crate's functions, for the driver to compile.
//!
//! Reducing a product costs more than multiplying. So a product or a sum that has one user stays a list of terms, and joins
//! that user's sum. The whole sum is then reduced once.

use std::collections::HashMap;
use std::marker::PhantomData;

use hashgrove_kernels::abi::{Function, MAX_PRODUCTS};
use hashgrove_kernels::air::Opcode;
use hashgrove_kernels::field::Field;

use super::parts::{Unit, Walker, cut};
use super::value::{Operation, Value, ValueId};
use crate::Extension;
use crate::backend::{Argument, COLUMN_BYTES, Listing, Writer};

/// A program with more values than this, or whose parts have more calls, is left to the interpreter. The driver takes up to
/// a second for every 1,000 calls.
const MAX_CALLS: usize = 150_000;
/// The same for one part, which a single constraint can make this long. The driver's time grows faster than a part's length.
const MAX_PART_CALLS: usize = 10_000;

/// The cost of a part in Goldilocks, which is about 400 products or 100 KB of machine code. A 31-bit field gets twice as much.
const PART_COST: usize = 2000;

/// A thread gets registers for this many elements, and spills the few others. Its loads bound it, and with more registers an SM
/// holds too few warps to hide them. In a 31-bit field, twice as many cost a proof 4 to 5% on an H100.
const LIVE_ELEMENTS: usize = 64;

/// The kernel's parameters, in the order of [`CompiledArgs`](hashgrove_kernels::abi::CompiledArgs).
const PARAMETERS: [&str; 5] = ["tiles", "all_sums", "weights", "scalars", "points"];
/// What the kernel passes to each part.
const ADDRESSES: [&str; 4] = ["cells", "sums", "weights", "scalars"];

/// What a program computes.
pub struct Source<'a> {
    pub extension: Extension,
    pub values: &'a [Value],
    /// The column of each cell in the tiles.
    pub columns: &'a HashMap<ValueId, u32>,
    pub units: &'a [Unit],
    /// Whether each unit is a result of its own. Otherwise only their sum is wanted.
    pub is_separate: bool,
}

/// The listing, unless the program is too large to compile.
pub fn generate<F: Field>(source: &Source) -> Option<Listing> {
    let Source { extension, values, columns, units, is_separate } = *source;
    if values.len() > MAX_CALLS {
        return None;
    }
    let budget = PART_COST * size_of::<u64>() / size_of::<F>();
    let parts = cut(values, units, budget, 2 * extension.degree(), MAX_CALLS)?;
    let mut walker = Walker::new(values);
    let mut writer = Writer::new(extension.field(), &ADDRESSES);
    for (index, own) in parts.iter().enumerate() {
        let roots: Unit = own.iter().flat_map(|&unit| units[unit].iter().copied()).collect();
        let order = walker.missing(&roots, |_| false);
        let mut uses = HashMap::new();
        for &id in order.iter().flat_map(|&id| values[id].operands()).chain(roots.iter().map(|(root, _)| root)) {
            *uses.entry(id).or_insert(0) += 1;
        }
        let groups = match is_separate {
            true => own.iter().map(|&unit| (unit, &units[unit][..])).collect(),
            false => vec![(index, &roots[..])],
        };
        let calls_before = writer.call_count();
        writer.part(|writer| {
            Part::<F> { source, writer, uses, sums: HashMap::new(), field: PhantomData }.write(&order, &groups);
        });
        if writer.call_count() - calls_before > MAX_PART_CALLS {
            return None;
        }
    }
    let groups = if is_separate { units.len() } else { parts.len() };
    (writer.call_count() <= MAX_CALLS).then(|| finish::<F>(writer, columns.len(), groups * extension.degree()))
}

/// Ends the listing with a kernel that finds each thread's point, in tiles of cells and of sums of these widths.
fn finish<F: Field>(writer: Writer, tile_width: usize, sum_width: usize) -> Listing {
    use Argument::{Register, Word};
    let prologue = [
        ("part", Function::Part, &[Register("points")][..]),
        ("point", Function::Point, &[Register("points")]),
        ("cells", Function::FirstColumn, &[Register("tiles"), Word(tile_width as u64), Register("point")]),
        ("sums", Function::FirstColumn, &[Register("all_sums"), Word(sum_width as u64), Register("point")]),
    ];
    writer.finish(&PARAMETERS, &prologue, LIVE_ELEMENTS * size_of::<F>() / 4)
}

/// A value that is not reduced yet. Each list has the terms that are added, and then those that are subtracted.
#[derive(Default)]
struct Sum {
    products: [Vec<[Argument; 2]>; 2],
    plain: [Vec<Argument>; 2],
}

impl Sum {
    fn of(value: Argument) -> Self {
        Self { plain: [vec![value], Vec::new()], ..Self::default() }
    }

    fn of_product(factors: [Argument; 2]) -> Self {
        Self { products: [vec![factors], Vec::new()], ..Self::default() }
    }

    fn append(&mut self, other: Self, is_subtracted: bool) {
        for (sign, (products, plain)) in other.products.into_iter().zip(other.plain).enumerate() {
            self.products[sign ^ usize::from(is_subtracted)].extend(products);
            self.plain[sign ^ usize::from(is_subtracted)].extend(plain);
        }
    }
}

/// The weighted sum of one group's roots, as far as it has come.
struct Total {
    group: usize,
    /// The roots that have not been computed.
    due: usize,
    /// Those that wait for their products, each with the number of its weight.
    waiting: Vec<(Argument, usize)>,
    coefficients: Vec<Option<Argument>>,
}

/// Writes one part.
struct Part<'a, F> {
    source: &'a Source<'a>,
    writer: &'a mut Writer,
    /// How often this part uses each value.
    uses: HashMap<ValueId, usize>,
    /// The values that it has computed.
    sums: HashMap<ValueId, Sum>,
    field: PhantomData<F>,
}

impl<F: Field> Part<'_, F> {
    /// Computes the values in `order`, and stores the weighted sum of each group's roots.
    fn write(mut self, order: &[ValueId], groups: &[(usize, &[(ValueId, usize)])]) {
        let mut totals = Vec::new();
        let mut folds: HashMap<ValueId, Vec<_>> = HashMap::new();
        for &(group, roots) in groups {
            roots.iter().for_each(|&(root, fold)| folds.entry(root).or_default().push((totals.len(), fold)));
            let coefficients = vec![None; self.source.extension.degree()];
            let mut total = Total { group, due: roots.len(), waiting: Vec::new(), coefficients };
            self.advance(&mut total);
            totals.push(total);
        }
        for &id in order {
            self.compute(id);
            for (index, fold) in folds.remove(&id).unwrap_or_default() {
                let total = &mut totals[index];
                total.waiting.push((self.value(id), fold));
                total.due -= 1;
                self.advance(total);
            }
        }
    }

    /// Folds the waiting roots once they fill a call, and stores the total after the last.
    fn advance(&mut self, total: &mut Total) {
        if total.due > 0 && total.waiting.len() < MAX_PRODUCTS {
            return;
        }
        let roots = std::mem::take(&mut total.waiting);
        let degree = self.source.extension.degree();
        for (index, coefficient) in total.coefficients.iter_mut().enumerate() {
            let mut weight = |fold: usize| self.load("weights", (fold * degree + index) * size_of::<F>());
            let products = roots.iter().map(|&(value, fold)| [value, weight(fold)]).collect();
            let sum = Sum { products: [products, Vec::new()], plain: [Vec::from_iter(*coefficient), Vec::new()] };
            let sum = *coefficient.insert(self.reduce(sum));
            if total.due == 0 {
                let offset = (total.group * degree + index) * COLUMN_BYTES;
                self.writer.call(Function::Store, &[Argument::Register("sums"), Argument::Word(offset as u64), sum]);
            }
        }
    }

    /// Cells and scalars are loaded where they are used.
    fn compute(&mut self, id: ValueId) {
        let Value::Computed(operation) = self.source.values[id] else { return };
        let mut sum = match operation.opcode {
            Opcode::Scalar => return,
            Opcode::Copy => Sum::of(self.value(operation.operands()[0])),
            Opcode::Product2 | Opcode::Product3 => self.product(&operation),
            _ => self.combination(&operation),
        };
        // Terms that wait take registers.
        let term_count = sum.products.iter().map(Vec::len).chain(sum.plain.iter().map(Vec::len)).sum::<usize>();
        if self.uses[&id] > 1 || term_count >= MAX_PRODUCTS || sum.products.iter().all(Vec::is_empty) {
            sum = Sum::of(self.reduce(sum));
        }
        self.sums.insert(id, sum);
    }

    fn product(&mut self, operation: &Operation) -> Sum {
        let operands = operation.operands();
        let mut factor = |index: usize| {
            let value = self.value(operands[index]);
            self.plus(value, operation.constants[index])
        };
        let inner = Sum::of_product([factor(0), factor(1)]);
        if operation.opcode == Opcode::Product2 {
            return inner;
        }
        let last = factor(2);
        let inner = self.reduce(inner);
        Sum::of_product([self.plus(inner, operation.constants[3]), last])
    }

    fn combination(&mut self, operation: &Operation) -> Sum {
        let mut sum = Sum::default();
        for (&operand, word) in operation.operands().iter().zip(operation.constants) {
            let scale = F::from_raw(word);
            let two = F::ONE + F::ONE;
            if scale == F::ONE || scale == -F::ONE {
                sum.append(self.terms(operand), scale != F::ONE);
            } else if scale == two || scale == -two {
                let value = self.value(operand);
                sum.plain[usize::from(scale != two)].extend([value; 2]);
            } else if scale != F::ZERO {
                sum.products[0].push([self.value(operand), Argument::Word(word)]);
            }
        }
        sum
    }

    /// The terms of a value. Its only user takes them away.
    fn terms(&mut self, id: ValueId) -> Sum {
        match self.sums.get_mut(&id) {
            Some(sum) if self.uses[&id] == 1 => std::mem::take(sum),
            _ => Sum::of(self.value(id)),
        }
    }

    fn value(&mut self, id: ValueId) -> Argument {
        match self.source.values[id] {
            Value::Cell(..) => self.load("cells", self.source.columns[&id] as usize * COLUMN_BYTES),
            Value::Computed(Operation { opcode: Opcode::Scalar, constants, .. }) => {
                self.load("scalars", constants[0] as usize * size_of::<F>())
            }
            Value::Computed(_) => {
                let sum = self.sums.remove(&id).expect("operands come first");
                let value = self.reduce(sum);
                self.sums.insert(id, Sum::of(value));
                value
            }
        }
    }

    fn load(&mut self, base: &'static str, offset: usize) -> Argument {
        self.writer.call(Function::Load, &[Argument::Register(base), Argument::Word(offset as u64)])
    }

    /// `value` plus the element whose Montgomery word is `word`. Subtracting is the cheaper way.
    fn plus(&mut self, value: Argument, word: u64) -> Argument {
        if word == 0 {
            return value;
        }
        self.writer.call(Function::Sub, &[value, Argument::Word((-F::from_raw(word)).raw())])
    }

    fn reduce(&mut self, Sum { products, mut plain }: Sum) -> Argument {
        for (products, plain) in products.iter().zip(&mut plain) {
            plain.extend(products.chunks(MAX_PRODUCTS).map(|products| match products {
                [[a, b]] if a == b => self.writer.call(Function::Square, &[*a]),
                _ => self.writer.call(Function::DOTS[products.len() - 1], products.as_flattened()),
            }));
        }
        let [added, subtracted] = plain;
        let sum = added.into_iter().reduce(|sum, term| self.writer.call(Function::Add, &[sum, term]));
        subtracted
            .into_iter()
            .fold(sum.unwrap_or(Argument::Word(0)), |sum, term| self.writer.call(Function::Sub, &[sum, term]))
    }
}
