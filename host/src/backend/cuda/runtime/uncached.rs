//! Copying into memory that only the card will read.

/// As `to.copy_from_slice(from)`, but the stores bypass the cache, so they need not read the lines that they replace.
/// `Job::upload` has the measured gain.
#[cfg(target_arch = "x86_64")]
pub fn copy(from: &[u8], to: &mut [u8]) {
    use std::arch::x86_64::{__m128i, _MM_HINT_T1, _mm_prefetch, _mm_sfence, _mm_stream_si128};

    /// The CPU's own prefetcher stops at the end of a page.
    const AHEAD: usize = 4096;

    assert_eq!(from.len(), to.len());
    let (head, body, tail) = bytemuck::pod_align_to_mut::<u8, [__m128i; 4]>(to);
    let (lines, rest) = from[head.len()..].as_chunks::<64>();
    head.copy_from_slice(&from[..head.len()]);
    tail.copy_from_slice(rest);
    // SAFETY: every x86-64 has these instructions, and a prefetch may have any address. Each store goes through a
    // reference, and the fence comes before any other use of its target.
    unsafe {
        for (line, places) in lines.iter().zip(body) {
            _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().wrapping_add(AHEAD).cast());
            let vectors: [__m128i; 4] = bytemuck::must_cast(*line);
            places.iter_mut().zip(vectors).for_each(|(place, vector)| _mm_stream_si128(place, vector));
        }
        _mm_sfence();
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub fn copy(from: &[u8], to: &mut [u8]) {
    to.copy_from_slice(from);
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_alignment_and_length_is_copied_and_nothing_else() {
        let from = Vec::from_iter(1..=255);
        for (start, len) in (0..64).flat_map(|start| (0..200).map(move |len| (start, len))) {
            let mut to = [0; 300];
            let from = &from[start % 7..][..len];
            super::copy(from, &mut to[start..][..len]);
            assert_eq!(to[..], [&vec![0; start], from, &vec![0; 300 - start - len]].concat(), "{len} at {start}");
        }
    }
}
