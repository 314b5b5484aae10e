//! The points that polynomials are evaluated at.

use hashgrove_kernels::field::{Field as _, Goldilocks};

use super::error::require;
use crate::{Field, Result};

/// The coset `shift * <generator>` of a field: point `i` is `shift * generator^i`. Its size is a power of two.
///
/// Provers disagree about roots of unity, so a domain carries its generator. Numbers are canonical.
///
/// ```
/// use hashgrove::{Domain, Field};
///
/// let coset = Domain::plonky3(Field::Goldilocks, 3)?.shifted(7)?;
/// assert_eq!((coset.size(), coset.shift()), (8, 7));
/// assert_ne!(coset.generator(), Domain::winterfell(3)?.generator());
/// # Ok::<(), hashgrove::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Domain {
    field: Field,
    log_size: u32,
    generator: u64,
    shift: u64,
}

impl Domain {
    /// The `2^log_size` powers of `generator`.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) unless `generator` is a canonical element of exactly that order.
    pub fn new(field: Field, log_size: u32, generator: u64) -> Result<Self> {
        check_size(field, log_size)?;
        field.check_element("the generator", generator)?;
        let has_order = match log_size {
            0 => generator == 1,
            _ => field.power(generator, 1 << (log_size - 1)) == field.modulus() - 1,
        };
        require!(
            has_order,
            "{generator} does not have order 2^{log_size} in {field}, so it cannot generate that domain"
        );
        Ok(Self { field, log_size, generator, shift: 1 })
    }

    /// The subgroup of `2^log_size` points, with Plonky3's root of unity.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) past 2^27 points in BabyBear, 2^24 in KoalaBear and 2^32 in Goldilocks.
    pub fn plonky3(field: Field, log_size: u32) -> Result<Self> {
        // Plonky3's largest root is a power of the least generator of the multiplicative group.
        let generator = match field {
            Field::Goldilocks => 7,
            Field::BabyBear => 31,
            Field::KoalaBear => 3,
        };
        Self::below(field, log_size, field.power(generator, (field.modulus() - 1) >> field.two_adicity()))
    }

    /// The subgroup of `2^log_size` points of Goldilocks, with Winterfell's root of unity. It differs from
    /// Plonky3's from 8 points on.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) past 2^32 points.
    pub fn winterfell(log_size: u32) -> Result<Self> {
        Self::below(Field::Goldilocks, log_size, Goldilocks::WINTERFELL_TWO_ADIC_ROOT.canonical())
    }

    /// The subgroup of `2^log_size` points in the field's largest domain, which `root` generates.
    fn below(field: Field, log_size: u32, root: u64) -> Result<Self> {
        check_size(field, log_size)?;
        Ok(Self { field, log_size, generator: field.power(root, 1 << (field.two_adicity() - log_size)), shift: 1 })
    }

    /// The same points, each multiplied by `factor`.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if `factor` is 0 or not canonical.
    pub fn shifted(self, factor: u64) -> Result<Self> {
        self.field.check_element("the shift", factor)?;
        require!(factor != 0, "a domain cannot be shifted by 0, since all its points would be equal");
        Ok(Self { shift: self.field.multiply(self.shift, factor), ..self })
    }

    /// The field of the points.
    pub const fn field(self) -> Field {
        self.field
    }

    /// The base-2 logarithm of the size.
    pub const fn log_size(self) -> u32 {
        self.log_size
    }

    /// The number of points.
    pub const fn size(self) -> usize {
        1 << self.log_size
    }

    /// The ratio of each point to the one before.
    pub const fn generator(self) -> u64 {
        self.generator
    }

    /// The first point.
    pub const fn shift(self) -> u64 {
        self.shift
    }
}

fn check_size(field: Field, log_size: u32) -> Result<()> {
    let most = field.two_adicity().min(usize::BITS - 1);
    require!(log_size <= most, "a domain of 2^{log_size} points is too large: {field} has at most 2^{most}");
    Ok(())
}
