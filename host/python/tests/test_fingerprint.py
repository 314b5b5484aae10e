import array
import struct
from collections import OrderedDict, namedtuple

import hashgrove
import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import OnlyDLPack, assert_refused, expected, views

NUMBERS = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
KEYS = st.text(max_size=3) | st.integers()
NESTS = st.recursive(
    views([*NUMBERS, "M8[s]", ml_dtypes.bfloat16, ml_dtypes.float8_e5m2]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


def model(x):
    """The format, as the manual gives it."""

    def text(s):
        return struct.pack("<Q", len(s.encode())) + s.encode()

    def encode(x):
        if isinstance(x, dict):
            keys = [(b"S" + text(key) if isinstance(key, str) else b"I" + text(f"{key}")) for key in x]
            entries = sorted(key + encode(value) for key, value in zip(keys, x.values(), strict=True))
            return struct.pack("<cQ", b"D", len(x)) + b"".join(entries)
        if isinstance(x, list):
            return struct.pack("<cQ", b"L", len(x)) + b"".join(map(encode, x))
        return b"T" + text(x.dtype.name) + struct.pack(f"<{1 + x.ndim}Q", x.ndim, *x.shape) + expected(x.tobytes())

    return expected(text("hashgrove-fingerprint/1") + encode(x))


@settings(max_examples=50)
@given(NESTS)
def test_a_fingerprint_is_that_of_the_model(x):
    assert hashgrove.fingerprint(x) == model(x)


def test_the_example_of_the_manual():
    x = {"w": np.arange(6, dtype="float32").reshape(2, 3)}
    assert hashgrove.fingerprint(x).hex() == "0f762ea52fd9041fa493f83b904b7c1ed43b4d99d0478fb3e6f4cb4218742f65"


def test_names_shapes_dtypes_and_nesting_all_count():
    x, y = np.zeros(4, "f4"), np.ones(4, "f4")
    arrays = [x, y, x.reshape(2, 2), x.reshape(1, 4), x.view("i4"), x.view("u4"), x.view("f2"), x[0], x[:1]]
    arrays += [x.view(ml_dtypes.bfloat16), x[:0], x[:0].reshape(0, 3), x[:0].view("i4")]
    lists = [[], [[]], [x], [[x]], [x, y], [y, x], [[x], y], [x, [y]], [[x, y]]]
    dicts = [{}, {"": {}}, {0: x}, {"0": x}, {"a": x, "b": y}, {"a": y, "b": x}, {"a.b": x}, {"a": {"b": x}}]
    inputs = arrays + lists + dicts
    assert len(set(map(hashgrove.fingerprint, inputs))) == len(inputs)


def test_the_order_of_keys_and_the_kind_of_container_do_not_count():
    x, y = np.arange(3), np.arange(6).reshape(2, 3).T
    same = [{"a": x, "b": [y]}, OrderedDict(b=(y.copy(),), a=x), namedtuple("State", "b a")([y], x)]
    assert set(map(hashgrove.fingerprint, same)) == {model(same[0])}


@pytest.mark.parametrize("dtype", NUMBERS)
def test_every_protocol_gives_a_dtype_one_name(dtype):
    x = np.arange(6).astype(dtype).reshape(2, 3)
    assert hashgrove.fingerprint(OnlyDLPack(x)) == hashgrove.fingerprint(memoryview(x)) == model(x)


def test_other_buffers_are_arrays_of_one_axis():
    assert hashgrove.fingerprint(b"abc") == model(np.frombuffer(b"abc", "u1"))
    assert hashgrove.fingerprint(array.array("q", [1, 2])) == model(np.array([1, 2], "i8"))


def test_a_refusal_names_the_place():
    cycle = []
    cycle.append(cycle)
    for x, kind, cause in [
        ({"groups": [{"lr": 0.1}]}, TypeError, r"^x\['groups'\]\[0\]\['lr'\]: a float"),
        ({"a": {1.5: b""}}, TypeError, r"^x\['a'\]: a key must be"),
        ([np.zeros(1, "u1,u1")], TypeError, r"^x\[0\]: records"),
        (np.zeros(1, ">f4"), TypeError, "big-endian"),
        (memoryview(np.zeros(1, ">f4")), TypeError, "big-endian"),
        (cycle, ValueError, "contains itself"),
    ]:
        assert_refused(kind, cause, hashgrove.fingerprint, x)
