"""Independent digests, views of arrays, and ways to call the package."""

import hashlib
import math
import os
import subprocess
import sys
import textwrap

import blake3
import hashgrove
import numpy as np
import pytest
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


class OnlyDLPack:
    """An array that offers nothing else, by the protocol from before version 1.0."""

    def __init__(self, x):
        self.x = x

    def __dlpack__(self):
        return self.x.__dlpack__()

    def __dlpack_device__(self):
        return self.x.__dlpack_device__()


def assert_refused(kind, cause, call, *arguments, **keywords):
    """The exception must be both the built-in `kind` and one of the package's."""
    with pytest.raises(kind, match=cause) as caught:
        call(*arguments, **keywords)
    assert isinstance(caught.value, hashgrove.Error)


def python(code, **environment):
    """The output of a new process."""
    run = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert run.returncode == 0, run.stderr
    return run.stdout.strip()
