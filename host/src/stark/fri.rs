//! FRI: committing to a column and folding it, round by round, down to a short polynomial.

use super::deep::OpenedMatrix;
use super::{Attempt, Commitment, Deep, Mask, Scalars, Spec, TreeRules, Weights};
use crate::types::error::require;
use crate::{Digest, Domain, Error, Matrix, Result, RowOrder, Tree};

/// How a prover runs FRI.
#[derive(Clone, Debug)]
pub struct FriRules {
    /// The rules of each layer's tree. A leaf has the values that fold into one. They are in the same order as the leaves,
    /// but in a lifted tree in bit-reversed order.
    pub trees: TreeRules,
    /// The shift that the prover assumes for the domain of every layer.
    pub shift: u64,
    /// Each round folds `2^log_arity` values into one.
    pub log_arities: Vec<u32>,
    /// How many coefficients of each value a leaf has: fewer than the extension's degree if the others are always zero.
    pub degree: usize,
}

impl FriRules {
    pub(super) fn domain(&self, spec: &Spec, log_size: u32) -> Result<Domain> {
        spec.subgroup(log_size)?.shifted(self.shift)
    }
}

/// One round's commitment and challenge.
#[derive(Debug)]
pub(super) struct Layer {
    /// A row for each leaf.
    pub rows: Matrix,
    pub salts: Option<Matrix>,
    pub tree: Tree,
    pub cap: Vec<Digest>,
    pub beta: Scalars,
}

/// The result of [`Attempt::fri`]: all that the queries are answered from, and checked against.
#[derive(Debug)]
pub struct Fri<'a> {
    pub(super) commitments: Vec<&'a Commitment>,
    pub(super) terms: Vec<(OpenedMatrix, Weights)>,
    pub(super) rules: FriRules,
    /// The first layer has `2^log_size` values.
    pub(super) log_size: u32,
    pub(super) layers: Vec<Layer>,
    final_polynomial: Scalars,
}

impl Fri<'_> {
    /// The cap of each layer.
    pub fn caps(&self) -> impl Iterator<Item = &[Digest]> {
        self.layers.iter().map(|layer| &layer.cap[..])
    }

    /// The coefficients that are left after the last round, the constant term first.
    pub fn final_polynomial(&self) -> &Scalars {
        &self.final_polynomial
    }
}

impl Attempt<'_, '_> {
    /// Extends the DEEP composition and folds it. In each round, `challenge` absorbs the layer's cap and gives its beta.
    ///
    /// The composition of a smaller height joins when the folded column is as short, with the weight `beta^arity`.
    pub fn fri<'c>(
        &mut self,
        rules: &FriRules,
        deep: Deep<'c>,
        mut challenge: impl FnMut(&[Digest]) -> Result<Scalars>,
    ) -> Result<Fri<'c>> {
        let _span = tracing::info_span!("FRI rounds").entered();
        let Deep { commitments, terms, columns } = deep;
        let extension = self.spec.extension;
        let log_blowup = self.spec.log_blowup;
        let mut shorter = columns.into_iter().peekable();
        let tallest = shorter.next().ok_or(Error::NoLeaves)?;
        let log_len = tallest.height().ilog2();
        require!(rules.log_arities.iter().sum::<u32>() <= log_len, "FRI's rounds fold further than the degree allows");
        let mut values = self.extend_column(&rules.trees, tallest)?;

        let mut layers = Vec::new();
        for &log_arity in &rules.log_arities {
            let rows = self.layer_rows(rules, &values, log_arity)?;
            let shape = [rows.height(), rules.trees.salt_len];
            let salts =
                (shape[1] > 0).then(|| self.draw(Mask::LayerSalts, layers.len(), shape, rows.layout().encoding));
            let salts = salts.transpose()?;
            let hashed = || Vec::from_iter([&rows].into_iter().chain(&salts).map(|matrix| rules.trees.rows_of(matrix)));
            let pending = match rules.trees.is_lifted {
                true => self.pipeline.commit_lifted(&rules.trees.hash, &[&rows])?,
                false => self.pipeline.commit(&rules.trees.hash, &hashed())?,
            };
            let joining = shorter.next_if(|column| column.height() << log_blowup == rows.height());
            let joining = joining.map(|column| self.extend_column(&rules.trees, column)).transpose()?;
            let tree = self.pipeline.wait(pending)?;
            let cap = rules.trees.cap_of(&tree)?;
            let beta = challenge(&cap)?;
            extension.check_elements("beta", beta.numbers(), 1)?;

            let weight = beta.squared(log_arity);
            let plus = joining.as_ref().map(|column| (column, weight.numbers()));
            let on = rules.domain(&self.spec, values.height().ilog2())?;
            values = self.pipeline.fold(&values, on, extension, log_arity, beta.numbers(), plus)?;
            layers.push(Layer { rows, salts, tree, cap, beta });
        }
        require!(shorter.next().is_none(), "FRI's rounds skip the height of an opened matrix");
        let final_polynomial = self.final_polynomial(rules, values)?;
        Ok(Fri { commitments, terms, rules: rules.clone(), log_size: log_len + log_blowup, layers, final_polynomial })
    }

    /// The LDE of a column on the first coset, in the order that its tree takes.
    fn extend_column(&mut self, rules: &TreeRules, mut column: Matrix) -> Result<Matrix> {
        if rules.hash.field().is_none() && !rules.is_lifted {
            // Folding keeps the encoding, so every layer is then hashed as it lies.
            let layout = column.layout().order(RowOrder::Natural).encoding(rules.words);
            column = self.pipeline.rearrange(column, layout)?;
        }
        let log_len = column.height().ilog2();
        self.pipeline.lde(column, self.spec.coset(log_len, 0)?, self.spec.lde_domain(log_len)?, rules.stored_order())
    }

    /// A row for each set of values that fold into one. In bit-reversed order those are neighbours, and nothing moves.
    fn layer_rows(&mut self, rules: &FriRules, values: &Matrix, log_arity: u32) -> Result<Matrix> {
        if rules.trees.stored_order() == RowOrder::BitReversed {
            return values.reshape(rules.degree << log_arity);
        }
        let height = values.height() >> log_arity;
        let slices = (0..1 << log_arity).map(|index| values.slice(index * height..(index + 1) * height));
        let slices = slices.collect::<Result<Vec<_>>>()?;
        self.pipeline.join(&Vec::from_iter(slices.iter().map(|slice| (slice, 0..rules.degree))))
    }

    /// The coefficients of the last column. A wrong value in any earlier column would raise its degree, so that is checked.
    fn final_polynomial(&mut self, rules: &FriRules, values: Matrix) -> Result<Scalars> {
        let on = rules.domain(&self.spec, values.height().ilog2())?;
        let coefficients = self.pipeline.interpolate(values, on, RowOrder::Natural)?;
        let mut words = vec![0; on.size() * coefficients.width() * on.field().element_len()];
        self.pipeline.download(&coefficients, &mut words)?;
        let (low, high) = words.split_at(words.len() >> self.spec.log_blowup);
        if self.is_proof() && high.iter().any(|&byte| byte != 0) {
            return Err(Error::Mismatch("FRI's last layer does not have a low degree".into()));
        }
        Ok(Scalars::new(self.spec.extension, on.field().numbers(low, coefficients.layout().encoding)))
    }
}
