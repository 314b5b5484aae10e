//! A compiled program, and the passes that make it.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use hashgrove_kernels::air::{Instruction, Position};
use hashgrove_kernels::field::{self, Field as _};
use hashgrove_kernels::with_field;

use super::allocate::{Allocator, analyse, slot_count};
use super::generate::{Source, generate};
use super::graph::{Graph, Node};
use super::lower::{Share, lower};
use super::schedule::{Step, schedule};
use super::uniform::Uniforms;
use super::value::{Value, ValueId};
use crate::Extension;
use crate::backend::{CellSource, Code};
use crate::types::extension::{element, monomial};

/// The constraints of a [`Graph`], compiled for [`Pipeline::quotient`](crate::Pipeline::quotient).
///
/// It serves any height and any device. A GPU keeps a copy after the first use. Clones share the memory.
#[derive(Clone)]
pub struct Program(pub(super) Arc<Compiled>);

pub(super) struct Compiled {
    pub code: Code,
    pub constraint_count: usize,
    /// The last column that the graph names in each matrix that it names.
    pub last_columns: BTreeMap<usize, usize>,
    pub last_parameter: Option<usize>,
    pub uniforms: Uniforms,
    /// Each share, after the number of the folded result that it belongs to.
    shares: Vec<(usize, Share)>,
}

impl Program {
    /// The number of constraints, and so of weights.
    pub fn constraint_count(&self) -> usize {
        self.0.constraint_count
    }

    /// The field of the weights and the quotient.
    pub fn extension(&self) -> Extension {
        self.0.code.extension
    }
}

impl Compiled {
    /// With `is_separate`, each constraint is a chunk of its own, so that a run gives each one's value.
    pub fn new(graph: &Graph, is_separate: bool) -> Self {
        let _span = tracing::info_span!("compile constraints", nodes = graph.nodes.len()).entered();
        let field = graph.extension.field().id();
        let (uniforms, nodes) = Uniforms::hoist(&graph.nodes, &graph.constraints);
        let (values, shares) = with_field!(field, |F| lower::<F>(&nodes, &graph.constraints));
        let mut groups: Vec<Vec<Share>> = Vec::new();
        groups.resize_with(if is_separate { graph.constraints.len() } else { 1 }, Vec::new);
        shares.into_iter().for_each(|share| groups[if is_separate { share.constraint } else { 0 }].push(share));

        let mut chunks = Vec::new();
        let mut shares = Vec::new();
        let mut units = Vec::new();
        let mut fold_count = 0;
        for group in groups {
            let own = schedule(&values, &group.iter().map(|share| share.value).collect::<Vec<_>>());
            let folded = own.iter().flatten().filter(|step| step.is_folded);
            let folds: HashMap<_, _> = folded.map(|step| step.value).zip(fold_count..).collect();
            fold_count += folds.len();
            let mut roots = Vec::from_iter(folds.iter().map(|(&value, &fold)| (value, fold)));
            roots.sort_unstable_by_key(|&(_, fold)| fold);
            units.extend(if is_separate { vec![roots] } else { roots.into_iter().map(|root| vec![root]).collect() });
            shares.extend(group.into_iter().map(|share| (folds[&share.value], share)));
            chunks.extend(if is_separate { vec![own.concat()] } else { own });
        }

        let mut last_columns = BTreeMap::new();
        let mut last_parameter = None;
        for &node in &graph.nodes {
            match node {
                Node::Cell(CellSource::Matrix { index, .. }, column) => {
                    let last = last_columns.entry(index).or_default();
                    *last = column.max(*last);
                }
                Node::Parameter(index) => last_parameter = last_parameter.max(Some(index)),
                _ => {}
            }
        }
        let extension = graph.extension;
        let (code, columns) = assemble(extension, &values, &chunks);
        let source = Source { extension, values: &values, columns: &columns, units: &units, is_separate };
        let listing = with_field!(field, |F| generate::<F>(&source)).map(Arc::new);
        let code = Code { is_separate, listing, ..code };
        let constraint_count = graph.constraints.len();
        Self { code, constraint_count, last_columns, last_parameter, uniforms, shares }
    }

    /// Sums the constraints' canonical weights into one for each value that the program accumulates. The list ends with a
    /// zero.
    pub fn fold_weights<E: field::Extension>(&self, weights: &[u64]) -> Vec<u32> {
        let mut folded = vec![E::ZERO; self.code.end().fold as usize + 1];
        for &(fold, Share { constraint, power, scale, .. }) in &self.shares {
            let weight = element::<E>(&weights[constraint * E::DEGREE..]) * E::Base::from_raw(scale);
            folded[fold] += if power == 0 { weight } else { weight * monomial::<E>(power) };
        }
        bytemuck::pod_collect_to_vec(&folded)
    }
}

/// The interpreter's code, and the column of each cell in its tiles.
fn assemble(extension: Extension, values: &[Value], chunks: &[Vec<Step>]) -> (Code, HashMap<ValueId, u32>) {
    let field = extension.field().id();
    let operands = chunks.iter().flatten().flat_map(|step| values[step.value].operands());
    let cell =
        |&id: &ValueId| if let Value::Cell(source, column) = values[id] { Some(((source, column), id)) } else { None };
    let cells: BTreeMap<_, _> = operands.filter_map(cell).collect();
    let columns = cells.values().copied().zip(0..).collect();

    let (uses, live): (Vec<_>, Vec<_>) = chunks.iter().map(|steps| analyse(values, steps)).unzip();
    let slot_count = slot_count(live.into_iter().max().unwrap_or(0));
    let mut allocator = Allocator::new(field, values, &columns, slot_count);
    let mut positions = vec![Position::default()];
    let mut fold = 0;
    for (steps, uses) in chunks.iter().zip(&uses) {
        allocator.add_chunk(uses);
        fold += steps.iter().filter(|step| step.is_folded).count() as u32;
        positions.push(Position { instruction: allocator.instructions.len() as u32, fold });
    }
    allocator.instructions.push(Instruction::load(&[], &[]));
    let words = allocator.instructions.iter().flat_map(|instruction| &instruction.0[..Instruction::len_words(field)]);
    let instructions: Vec<u32> = words.copied().collect();
    let cells: Vec<_> = cells.into_keys().collect();
    let code = Code::new(extension, &instructions, &positions, &cells, [slot_count, allocator.place_count as usize]);
    (code, columns)
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = &self.0.code;
        f.debug_struct("Program")
            .field("extension", &code.extension)
            .field("constraints", &self.constraint_count())
            .field("instructions", &code.end().instruction)
            .field("chunks", &code.chunk_count())
            .field("slots", &code.slot_count)
            .field("spills", &code.spill_count)
            .field("compiled_parts", &code.listing.as_ref().map_or(0, |listing| listing.part_count))
            .finish()
    }
}
