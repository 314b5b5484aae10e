"""Independent digests, and views of arrays."""

import hashlib
import math

import blake3
import numpy as np
from hypothesis import strategies as st

ORACLES = {
    "blake3": blake3.blake3,
    "sha256": hashlib.sha256,
    "sha1": hashlib.sha1,
    "sha3-256": hashlib.sha3_256,
    "blake2b-512": hashlib.blake2b,
}


def expected(data, hash="blake3"):
    return ORACLES[hash](data).digest()


def random_array(shape, dtype):
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return np.frombuffer(np.random.default_rng(size).bytes(size), dtype).reshape(shape)


@st.composite
def views(draw, dtypes, min_dims=0):
    """A read-only array that has been sliced, reversed, transposed and repeated."""
    shape = draw(st.lists(st.sampled_from([0, 1, 2, 3, 5, 8, 13]), min_size=min_dims, max_size=4))
    x = random_array(shape, draw(st.sampled_from(dtypes)))
    cuts = [slice(draw(st.sampled_from([None, 1])), None, draw(st.sampled_from([1, 1, -1, 2]))) for _ in shape]
    x = x[(*cuts, ...)].transpose(draw(st.permutations(range(len(shape)))))
    return np.broadcast_to(x, (3, *x.shape)) if draw(st.booleans()) else x
