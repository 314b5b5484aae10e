//! Hashing a template under every nonce of a range.

use super::Nonces;
#[cfg(doc)]
use crate::Error;
use crate::device::cost::Cost;
use crate::{Buffer, Device, Digests, Result, Template};

impl Device {
    /// The digest of `template` under each of `nonces`, in order.
    ///
    /// ```
    /// use hashgrove::{Device, Hash, Template};
    ///
    /// // The first step of RandomX.
    /// let template = Template::new(Hash::BLAKE2B_512, &[7; 76], 39, 4)?;
    /// let digests = Device::auto().hash_nonces(&template, 1000..2000)?;
    /// assert_eq!(digests.get(5)?, template.digest(1005)?);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the range wraps or passes the template's last nonce. [`Error::OutOfMemory`] if memory runs
    /// out, and [`Error::Driver`] or [`Error::Unusable`] if the GPU fails.
    pub fn hash_nonces(&self, template: &Template, nonces: impl Into<Nonces>) -> Result<Digests> {
        let hash = template.prefix.hash();
        let nonces = nonces.into().up_to(template.last_nonce())?;
        let count = usize::try_from(nonces.end - nonces.start).unwrap_or(usize::MAX);
        let _span = tracing::info_span!("hash_nonces", %hash, count).entered();
        let merges = template.merges_per_nonce();
        let len = count.saturating_mul(hash.digest_len());
        let digests = self.run(Cost::merges(hash, count as f64 * merges, merges).over(len, false), |backend| {
            let mut digests = backend.allocate(len)?;
            backend.hash_nonces(template, nonces.start as u64, &mut digests)?;
            Ok(digests)
        })?;
        Ok(Digests::new(Buffer::new(self, digests), hash.digest_len()))
    }
}
