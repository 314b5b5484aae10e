//! A digest for each of many arrays, of any lengths and wherever they lie.

use std::ops::Range;

use rayon::prelude::*;

use crate::backend::{ArrayView, View};
use crate::device::cost::Cost;
use crate::{Array, Device, Digest, Error, Hash, Hasher, Result};

/// A longer array is streamed by itself, unless BLAKE3 can hash it where it lies on a GPU. A job would have too few.
const LONG_ARRAY: usize = 1 << 20;
/// The most bytes that one job copies, and the most arrays that it takes.
const JOB_BYTES: usize = 32 << 20;
const JOB_ARRAYS: usize = 1 << 14;

/// The indices of the arrays that share a job.
#[derive(Default)]
struct Group {
    indices: Vec<usize>,
    len: usize,
}

impl Device {
    /// Hashes each array as one message.
    ///
    /// For BLAKE3, the arrays on a GPU are hashed where they lie, all in a few launches. Arrays that are not contiguous
    /// pass through 32 MiB of scratch memory. Any other hash is serial, so an array of more than 1 MiB is streamed to
    /// the CPU, and several are hashed there at once. Shorter ones go there too if they are few.
    ///
    /// ```
    /// use hashgrove::{Array, Device, Hash};
    ///
    /// let device = Device::auto();
    /// let letters = device.upload(b"abcdef")?;
    /// let arrays = [Array::contiguous(&letters), Array::new(&letters, 5, 1, &[(3, -2)])?];
    /// assert_eq!(device.hash_arrays(Hash::BLAKE3, &arrays)?, [Hash::BLAKE3.hash(b"abcdef")?, Hash::BLAKE3.hash(b"fdb")?]);
    /// # Ok::<(), hashgrove::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// For a field hash, [`Error::Invalid`] unless each array is whole elements, and [`Error::NotCanonical`] with the
    /// index of an array that holds one out of range. Any [error of the device](crate#errors).
    pub fn hash_arrays(&self, hash: impl Into<Hash>, arrays: &[Array]) -> Result<Vec<Digest>> {
        let hash = &hash.into();
        let _span = tracing::info_span!("hash_arrays", %hash, count = arrays.len()).entered();
        let mut long = Vec::new();
        let mut full = Vec::new();
        let mut open = <[Group; 2]>::default();
        for (index, Array(array)) in arrays.iter().enumerate() {
            hash.check_whole_elements(array.len())?;
            let is_on_gpu = array.view.is_on_gpu();
            let len = if is_on_gpu && *hash == Hash::BLAKE3 { 0 } else { array.len() };
            if len > LONG_ARRAY {
                long.push(index);
                continue;
            }
            let group = &mut open[usize::from(is_on_gpu)];
            if group.len + len > JOB_BYTES || group.indices.len() == JOB_ARRAYS {
                full.push(std::mem::take(group));
            }
            group.indices.push(index);
            group.len += len;
        }
        let mut digests = vec![None; arrays.len()];
        for group in full.iter().chain(&open).filter(|group| !group.indices.is_empty()) {
            let bytes = self.hash_group(hash, arrays, group)?;
            for (&index, digest) in group.indices.iter().zip(bytes.chunks(hash.digest_len())) {
                digests[index] = Some(Digest::copy_of(digest));
            }
        }
        // Each thread takes one array at a time, which bounds the memory of their copies.
        for indices in long.chunks(4 * rayon::current_num_threads()) {
            let streamed: Vec<_> =
                indices.par_iter().with_max_len(1).map(|&index| self.stream(hash, &arrays[index].0, index)).collect();
            for (&index, digest) in indices.iter().zip(streamed) {
                digests[index] = Some(digest?);
            }
        }
        Ok(digests.into_iter().flatten().collect())
    }

    fn hash_group(&self, hash: &Hash, arrays: &[Array], Group { indices, len }: &Group) -> Result<Vec<u8>> {
        let views: Vec<_> = indices.iter().map(|&index| arrays[index].0.clone()).collect();
        let longest = views.iter().map(ArrayView::len).max().unwrap_or(0);
        let cost = Cost::batch(hash, views.len(), *len, longest).over(*len, views[0].view.is_on_gpu());
        self.run(cost, |backend| backend.hash_arrays(hash, &views)).map_err(|error| match error {
            Error::NotCanonical { index, field } => {
                Error::NotCanonical { index: indices[index as usize] as u64, field }
            }
            error => error,
        })
    }

    /// Hashes one array from the host's memory, a part at a time.
    fn stream(&self, hash: &Hash, array: &ArrayView, index: usize) -> Result<Digest> {
        if hash.field().is_some() {
            // A sponge over a field has no state to continue from.
            return self.with_bytes(array, 0..array.len(), |bytes| {
                hash.check_elements(bytes, index).and_then(|()| hash.hash(bytes))
            });
        }
        let step = if *hash == Hash::BLAKE3 { JOB_BYTES } else { JOB_BYTES / 8 };
        let mut hasher = Hasher::new(hash)?;
        for start in (0..array.len()).step_by(step) {
            let end = array.len().min(start + step);
            let device = if array.view.is_on_gpu() { &self.on_cpu() } else { self };
            hasher.0 = self.with_bytes(array, start..end, |bytes| {
                device.extended(&hasher.0, View::Host(bytes), end < array.len())
            })?;
        }
        Ok(hasher.finalize())
    }

    /// Calls `read` with a range of an array's bytes, on the host.
    fn with_bytes<T>(
        &self,
        array: &ArrayView,
        range: Range<usize>,
        read: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let packed;
        let view = match array.contiguous() {
            Some(view) => view.slice(range),
            None => {
                packed = self.run_where(array.view, |backend| backend.pack(&array.parts(range)))?;
                packed.view()
            }
        };
        match view {
            View::Host(bytes) => read(bytes),
            View::Gpu { .. } => read(&self.run_where(view, |backend| backend.to_vec(view))?),
        }
    }
}
