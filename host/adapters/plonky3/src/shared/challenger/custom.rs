//! A challenger of the user's own.

use hashgrove::Hash;

use super::Element;
use super::p3::challenger::GrindingChallenger;
use super::search::{DeviceGrind, WitnessSearch};

/// Lets the provers take a challenger of your own, such as one that wraps a `DuplexChallenger`:
///
/// ```
/// # struct MyChallenger;
/// impl hashgrove_plonky3::CustomChallenger for MyChallenger {}
/// ```
///
/// It must also be `Clone` and `Sync`. The provers call its own methods, the provided ones too. So it grinds on the host, by its
/// own `grind`.
pub trait CustomChallenger {}

impl<F: Element, C: CustomChallenger + GrindingChallenger<Witness = F> + Clone + Sync> DeviceGrind<F> for C {
    const IS_CUSTOM: bool = true;

    fn computes(&self, _hash: &Hash) -> bool {
        false
    }

    fn witness_search(&self, _hash: &Hash, _bits: usize) -> Option<WitnessSearch> {
        None
    }
}
