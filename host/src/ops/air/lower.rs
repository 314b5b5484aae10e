//! Turns a graph into few values. Keccak's 33,000 operations become 7,000.
//!
//! Each node is rewritten as a linear combination of values plus a constant. That costs no instruction until the
//! combination is multiplied, shared or asserted. Even then a lone factor and the constant are free, because a product
//! instruction adds a constant to each operand, and the host folds the rest into the weights.

use std::collections::HashMap;
use std::mem::take;

use hashgrove_kernels::air::Opcode;
use hashgrove_kernels::field::Field;

use super::graph::Node;
use super::value::{Operation, Value, ValueId};

/// A shared combination of up to this many terms is copied into its users. A longer one is computed once.
const MAX_SHARED_TERMS: usize = 2;
/// A longer combination is computed at once, since adding to it takes time in proportion to its length.
const MAX_TERMS: usize = 30;

/// One value's part in the weighted sum of the constraints: `scale * X^power * weights[constraint]`.
pub struct Share {
    pub value: ValueId,
    pub constraint: usize,
    pub power: usize,
    /// A Montgomery word.
    pub scale: u64,
}

/// The values, of which some are unused, and the shares. Scalar 0 is the number 1, and the parameters follow it.
pub fn lower<F: Field>(nodes: &[Node], constraints: &[Vec<u32>]) -> (Vec<Value>, Vec<Share>) {
    let mut pass = Lowering::<F> {
        values: Vec::new(),
        known: HashMap::new(),
        inverses: HashMap::new(),
        forms: Vec::new(),
        uses: count_uses(nodes, constraints),
    };
    for (index, &node) in nodes.iter().enumerate() {
        let form = if pass.uses[index] == 0 { Form::constant(F::ZERO) } else { pass.rewrite(node) };
        let limit = if pass.uses[index] > 1 { MAX_SHARED_TERMS } else { MAX_TERMS };
        let form = if form.terms.len() > limit { pass.shorten(form) } else { form };
        pass.forms.push(form);
    }
    let one = pass.compute(Opcode::Scalar, &[], &[0]);
    let mut shares = Vec::new();
    for (constraint, coefficients) in constraints.iter().enumerate() {
        for (power, &node) in coefficients.iter().enumerate() {
            let form = pass.short_form(node);
            let terms = form.terms.into_iter().chain([(one, form.constant)]).filter(|&(_, scale)| scale != F::ZERO);
            for (value, scale) in terms {
                // Only a result can be folded.
                let value =
                    if pass.values[value].is_cell() { pass.compute(Opcode::Copy, &[value], &[]) } else { value };
                shares.push(Share { value, constraint, power, scale: scale.raw() });
            }
        }
    }
    fuse_products(&mut pass.values, &shares);
    (pass.values, shares)
}

/// How often each node is asserted, or is an operand of a node that is needed.
fn count_uses(nodes: &[Node], constraints: &[Vec<u32>]) -> Vec<u32> {
    let mut uses = vec![0; nodes.len()];
    constraints.iter().flatten().for_each(|&node| uses[node as usize] += 1);
    for (index, node) in nodes.iter().enumerate().rev() {
        if let (Node::Add([a, b]) | Node::Sub([a, b]) | Node::Mul([a, b]), 1..) = (*node, uses[index]) {
            uses[a as usize] += 1;
            uses[b as usize] += u32::from(a != b);
        }
    }
    uses
}

/// Merges a product into the product that is its only user.
fn fuse_products(values: &mut [Value], shares: &[Share]) {
    let mut uses = vec![0; values.len()];
    shares.iter().for_each(|share| uses[share.value] += 1);
    for (id, value) in values.iter().enumerate().rev() {
        if uses[id] > 0 {
            value.operands().iter().for_each(|&operand| uses[operand] += 1);
        }
    }
    for id in (0..values.len()).filter(|&id| uses[id] > 0) {
        let Some(outer) = factors(&values[id]) else { continue };
        let fused = [outer, [outer[1], outer[0]]].into_iter().find_map(|[(inner, k3), (c, k2)]| {
            let [(a, k0), (b, k1)] = factors(&values[inner]).filter(|_| uses[inner] == 1)?;
            Some(Operation::new(Opcode::Product3, &[a, b, c], &[k0, k1, k2, k3]))
        });
        values[id] = fused.map_or(values[id], Value::Computed);
    }
}

/// The two operands of a product, each with the word that is added to it.
fn factors(value: &Value) -> Option<[(ValueId, u64); 2]> {
    let Value::Computed(operation @ Operation { opcode: Opcode::Product2, .. }) = value else { return None };
    Some([0, 1].map(|i| (operation.operands()[i], operation.constants[i])))
}

/// A constant plus multiples of distinct values. No factor is zero.
#[derive(Clone)]
struct Form<F> {
    terms: Vec<(ValueId, F)>,
    constant: F,
}

impl<F: Field> Form<F> {
    fn constant(constant: F) -> Self {
        Self { terms: Vec::new(), constant }
    }

    fn of(value: ValueId) -> Self {
        Self { terms: vec![(value, F::ONE)], constant: F::ZERO }
    }

    /// `self + factor * other`.
    fn plus(mut self, factor: F, other: &Self) -> Self {
        for &(value, scale) in &other.terms {
            match self.terms.iter_mut().find(|term| term.0 == value) {
                Some(term) => term.1 += factor * scale,
                None => self.terms.push((value, factor * scale)),
            }
        }
        self.terms.retain(|term| term.1 != F::ZERO);
        self.constant += factor * other.constant;
        self
    }

    fn times(mut self, factor: F) -> Self {
        self.terms.iter_mut().for_each(|term| term.1 *= factor);
        self.terms.retain(|_| factor != F::ZERO);
        self.constant *= factor;
        self
    }
}

struct Lowering<F> {
    values: Vec<Value>,
    known: HashMap<Value, ValueId>,
    /// By Montgomery word. The same few are needed again and again.
    inverses: HashMap<u64, F>,
    /// For each node so far.
    forms: Vec<Form<F>>,
    uses: Vec<u32>,
}

impl<F: Field> Lowering<F> {
    fn rewrite(&mut self, node: Node) -> Form<F> {
        match node {
            Node::Cell(source, column) => Form::of(self.value(Value::Cell(source, column))),
            Node::Parameter(index) => Form::of(self.compute(Opcode::Scalar, &[], &[index as u64 + 1])),
            Node::Constant(value) => Form::constant(F::new(value)),
            Node::Add([a, b]) => self.sum(a, F::ONE, b),
            Node::Sub([a, b]) => self.sum(a, -F::ONE, b),
            Node::Mul([a, b]) => self.product(a, b),
        }
    }

    fn value(&mut self, value: Value) -> ValueId {
        *self.known.entry(value).or_insert_with(|| {
            self.values.push(value);
            self.values.len() - 1
        })
    }

    fn compute(&mut self, opcode: Opcode, operands: &[ValueId], constants: &[u64]) -> ValueId {
        self.value(Value::Computed(Operation::new(opcode, operands, constants)))
    }

    fn quotient(&mut self, a: F, b: F) -> F {
        a * *self.inverses.entry(b.raw()).or_insert_with(|| b.inverse())
    }

    /// The form of a node, which its only user takes away.
    fn form(&mut self, node: u32) -> Form<F> {
        let form = &mut self.forms[node as usize];
        if self.uses[node as usize] > 1 { form.clone() } else { Form { terms: take(&mut form.terms), ..*form } }
    }

    /// The form of a node with one term at most. Its later users get the same.
    fn short_form(&mut self, node: u32) -> Form<F> {
        let form = self.form(node);
        self.forms[node as usize] = self.shorten(form);
        self.forms[node as usize].clone()
    }

    /// Computes the terms as a chain of sums, if there are several.
    fn shorten(&mut self, mut form: Form<F>) -> Form<F> {
        while form.terms.len() > 1 {
            let mut terms: Vec<_> = form.terms.drain(..form.terms.len().min(4)).collect();
            if terms.len() == 3 {
                terms.push((terms[0].0, F::ZERO));
            }
            let opcode = if terms.len() == 2 { Opcode::Sum2 } else { Opcode::Sum4 };
            let (operands, constants): (Vec<_>, Vec<_>) =
                terms.iter().map(|&(value, scale)| (value, scale.raw())).unzip();
            form.terms.insert(0, (self.compute(opcode, &operands, &constants), F::ONE));
        }
        form
    }

    fn sum(&mut self, a: u32, sign: F, b: u32) -> Form<F> {
        if a == b {
            return self.form(a).times(F::ONE + sign);
        }
        let a = self.form(a);
        let b = self.form(b);
        let sum = a.plus(sign, &b);
        if sum.terms.len() > 3 {
            sum
        } else {
            (0..sum.terms.len()).find_map(|i| self.factorise(&sum, i)).unwrap_or(sum)
        }
    }

    /// If term `i` is a product, moves the terms in its operands into it: `s (a + k) b + t a` is
    /// `s (a + k) (b + t/s) - t k`. So `a + b - 2ab`, the exclusive or of two bits, takes one instruction.
    fn factorise(&mut self, form: &Form<F>, i: usize) -> Option<Form<F>> {
        let (product, scale) = form.terms[i];
        let mut factors = factors(&self.values[product])?.map(|(value, word)| (value, F::from_raw(word)));
        let mut rest = form.clone();
        rest.terms.remove(i);
        for side in 0..2 {
            if let Some(at) = rest.terms.iter().position(|term| term.0 == factors[side].0) {
                let (_, other_scale) = rest.terms.remove(at);
                factors[1 - side].1 += self.quotient(other_scale, scale);
                rest.constant -= other_scale * factors[side].1;
            }
        }
        (rest.terms.len() + 1 < form.terms.len()).then(|| rest.plus(scale, &self.multiply(factors)))
    }

    fn product(&mut self, a: u32, b: u32) -> Form<F> {
        for (fixed, other) in [(a, b), (b, a)] {
            if self.forms[fixed as usize].terms.is_empty() {
                return self.form(other).times(self.forms[fixed as usize].constant);
            }
        }
        let mut scale = F::ONE;
        let factors = [a, b].map(|node| {
            let form = self.short_form(node);
            scale *= form.terms[0].1;
            (form.terms[0].0, self.quotient(form.constant, form.terms[0].1))
        });
        self.multiply(factors).times(scale)
    }

    /// The product of two values, each plus a constant.
    fn multiply(&mut self, factors: [(ValueId, F); 2]) -> Form<F> {
        let mut factors = factors.map(|(value, offset)| (value, offset.raw()));
        factors.sort_unstable();
        Form::of(self.compute(Opcode::Product2, &factors.map(|factor| factor.0), &factors.map(|factor| factor.1)))
    }
}
