//! Finds the expressions that are the same on every row, such as the powers of a challenge. The host computes those once
//! for a run, and the program reads them as scalars.

use hashgrove_kernels::field::Field;

use super::evaluate::values;
use super::graph::Node;

/// The expressions over parameters and constants alone.
pub struct Uniforms {
    /// Their operands are indices into this list.
    nodes: Vec<Node>,
    /// The index of each that the program reads.
    read: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Varies {
    Never,
    ByRun,
    ByRow,
}

impl Uniforms {
    /// Also gives the graph's nodes for the program. There `Parameter(i)` is the `i`th uniform expression that it reads.
    pub fn hoist(nodes: &[Node], constraints: &[Vec<u32>]) -> (Self, Vec<Node>) {
        let mut kinds: Vec<Varies> = Vec::with_capacity(nodes.len());
        for node in nodes {
            kinds.push(match *node {
                Node::Constant(_) => Varies::Never,
                Node::Parameter(_) => Varies::ByRun,
                Node::Cell(..) => Varies::ByRow,
                Node::Add([a, b]) | Node::Sub([a, b]) | Node::Mul([a, b]) => kinds[a as usize].max(kinds[b as usize]),
            });
        }

        let mut is_read = vec![false; nodes.len()];
        let by_row = nodes.iter().zip(&kinds).filter(|(_, kind)| **kind == Varies::ByRow);
        for &operand in by_row.flat_map(|(node, _)| node.operands()).chain(constraints.iter().flatten()) {
            is_read[operand as usize] = true;
        }

        let mut uniforms = Self { nodes: Vec::new(), read: Vec::new() };
        let mut places = vec![0; nodes.len()];
        let mut rewritten = nodes.to_vec();
        for index in (0..nodes.len()).filter(|&index| kinds[index] != Varies::ByRow) {
            places[index] = uniforms.nodes.len() as u32;
            uniforms.nodes.push(nodes[index].with_operands(|operand| places[operand as usize]));
            if kinds[index] == Varies::ByRun && is_read[index] {
                rewritten[index] = Node::Parameter(uniforms.read.len());
                uniforms.read.push(places[index]);
            }
        }
        (uniforms, rewritten)
    }

    /// The number 1, and then each expression that the program reads. `parameters` has all that the graph names.
    pub fn scalars<F: Field>(&self, parameters: &[u64]) -> Vec<F> {
        let values = values::<F>(&self.nodes, &|_, _| unreachable!("a cell varies by row"), &|index| parameters[index]);
        [F::ONE].into_iter().chain(self.read.iter().map(|&index| values[index as usize])).collect()
    }
}
