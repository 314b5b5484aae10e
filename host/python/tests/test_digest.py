import array
import ctypes
import mmap

import hashgrove
import ml_dtypes
import numpy as np
import pytest
from exporter import is_copied
from hypothesis import given
from hypothesis import strategies as st
from support import ORACLES, OnlyDLPack, assert_refused, expected, random_array, views

DTYPES = [
    "u1",
    "?",
    "<f2",
    ">i4",
    "<f8",
    "c16",
    "V3",
    "M8[s]",
    "u1,<u4",
    ml_dtypes.bfloat16,
    ml_dtypes.float8_e5m2,
]
BABYBEAR = 2013265921


def test_a_matrix_and_its_transpose():
    x = np.arange(6, dtype="<f4").reshape(2, 3)
    assert hashgrove.digest(x).hex() == "f643c80020fab138198a118c92203f6429ed85c172d7474765adca0e8b8fc62f"
    assert hashgrove.digest(x.T).hex() == "13a977d671438de951bda0dd3c1c3f5cddf92676eae5ae6dfeb09cee8775b37c"
    assert hashgrove.digest(OnlyDLPack(x.T[::-1])) == expected(x.T[::-1].tobytes())


@given(views(DTYPES), st.sampled_from(list(ORACLES)))
def test_a_digest_covers_the_bytes_in_c_order(x, hash):
    assert hashgrove.digest(x, hash) == expected(x.tobytes(), hash)


@given(views(DTYPES, min_dims=1), st.sampled_from(list(ORACLES)))
def test_each_row_has_its_digest(m, hash):
    digests = hashgrove.digest_rows(m, hash=hash)
    rows = [expected(m[i : i + 1].tobytes(), hash) for i in range(len(m))]
    assert np.from_dlpack(digests).shape == digests.shape == (len(m), len(expected(b"", hash)))
    assert [bytes(row) for row in np.from_dlpack(digests)] == rows
    assert digests.tobytes() == b"".join(rows)


@pytest.mark.parametrize("hash", ["blake3", "sha256"])
def test_long_inputs_are_cut_at_no_cost_to_the_result(hash):
    m = random_array((3001, 3003), "u4")
    inputs = {"whole": m, "transposed": m.T, "short": m[0], "odd": m.reshape(-1).view("u1")[1:], "empty": b""}
    assert hashgrove.digest_many(inputs, hash) == {key: expected(bytes(x), hash) for key, x in inputs.items()}
    assert hashgrove.digest_rows(m.T, hash).tobytes() == b"".join(expected(row.tobytes(), hash) for row in m.T)


def test_any_buffer_is_an_input():
    with mmap.mmap(-1, 3) as mapped:
        mapped.write(b"abc")
        inputs = [b"abc", bytearray(b"abc"), memoryview(b"c-b-a")[::-2], array.array("B", b"abc"), mapped]
        inputs += [(ctypes.c_char * 3)(*b"abc"), np.bytes_(b"abc")]
        assert hashgrove.digest_many(iter(inputs)) == [expected(b"abc")] * len(inputs)
    assert hashgrove.digest(np.float32(1)) == expected(b"\0\0\x80\x3f")
    assert hashgrove.digest_many([]) == []


@pytest.mark.parametrize(("hash", "words"), [("poseidon2-babybear-16", "<u4"), ("rp64-256", "<u8")])
def test_a_field_hash_takes_integers_of_either_size(command, hash, words):
    m = np.arange(60).reshape(5, 12) * 30_000_000
    flags = ["--input", "rows:12", "--encoding", "canonical"]
    digests = command("batch", "-", "--hash", hash, *flags, input=m.astype(words).tobytes()).split()
    for dtype in ["i4", "u4", "i8", "u8"]:
        for view in [m.astype(dtype), np.asfortranarray(m.astype(dtype)), OnlyDLPack(m.astype(dtype))]:
            assert hashgrove.digest_rows(view, hash).tobytes().hex() == "".join(digests)
        if hash == "rp64-256":
            assert hashgrove.digest(m.astype(dtype)[2], hash).hex() == digests[2]


@pytest.mark.parametrize(
    ("hash", "dtype", "value"),
    [
        ("poseidon2-babybear-16", "u4", BABYBEAR),
        ("poseidon2-babybear-16", "i8", 1 << 32),
        ("rpo256", "i4", -1),
        ("poseidon2-goldilocks-8", "i8", -(1 << 63)),
    ],
)
def test_a_value_outside_the_field_is_refused_with_its_place(hash, dtype, value):
    m = np.zeros((3, 40_000), dtype).T
    m[39_000, 1] = value
    for call in [hashgrove.digest_rows, hashgrove.commit, *[hashgrove.digest] * (hash == "rpo256")]:
        with pytest.raises(ValueError, match=r"value at \[39000, 1\]"):
            call(m, hash)


class OnAnotherDevice(OnlyDLPack):
    def __dlpack_device__(self):
        return 10, 0


class Broken(OnlyDLPack):
    def __dlpack__(self):
        return self.x


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda: hashgrove.digest("abc"), TypeError, "encode"),
        (lambda: hashgrove.digest([1, 2]), TypeError, "list"),
        (lambda: hashgrove.digest(None), TypeError, "NoneType"),
        (lambda: hashgrove.digest(np.array([1, None])), TypeError, "objects"),
        (lambda: hashgrove.digest(memoryview(np.zeros(1, "u1,O"))), TypeError, "objects"),
        (lambda: hashgrove.digest(np.ma.masked_array([1], [True])), TypeError, "masked"),
        (lambda: hashgrove.digest(OnAnotherDevice(np.zeros(1))), TypeError, "type 10"),
        (lambda: hashgrove.digest(Broken(np.zeros(1))), TypeError, "capsule"),
        (lambda: hashgrove.digest(OnlyDLPack(np.zeros(1, ">u4"))), TypeError, "byte order"),
        (lambda: hashgrove.digest(b"", hash="md5"), ValueError, "choose from"),
        (lambda: hashgrove.digest(b"", hash=3), TypeError, "hash must be a str"),
        (lambda: hashgrove.digest(b"", backend="gpu"), ValueError, "auto, cpu, cuda"),
        (lambda: hashgrove.digest(np.zeros(2), hash="rpo256"), ValueError, "integers"),
        (lambda: hashgrove.digest(np.zeros(2, ">u8"), hash="rpo256"), ValueError, "little-endian"),
        (lambda: hashgrove.digest_many(b"abc"), TypeError, "list or dict"),
        (lambda: hashgrove.digest_rows(np.array(1)), ValueError, "no rows"),
        (lambda: hashgrove.digest_rows(np.broadcast_to(np.uint8(0), (1 << 60,))), MemoryError, "memory"),
        (lambda: hashgrove.commit(np.broadcast_to(np.uint8(0), (1 << 60,))), MemoryError, "memory"),
    ],
)
def test_bad_input_raises_a_clear_exception(call, kind, cause):
    assert_refused(kind, cause, call)


@pytest.mark.parametrize("hash", ["plonky3-keccak", "poseidon2-babybear-16", "poseidon2-goldilocks-12"])
def test_a_hash_with_no_padding_takes_only_rows(hash):
    short, long = np.array([[1, 2, 3]]), np.array([[1, 2, 3, 0]])
    assert hashgrove.digest_rows(short, hash).tobytes() == hashgrove.digest_rows(long, hash).tobytes()
    assert_refused(ValueError, "no padding.*digest_rows", hashgrove.digest, short, hash)
    assert_refused(ValueError, "no padding", hashgrove.digest_many, [short, long], hash)


def test_a_list_of_bytes_is_its_messages():
    messages = [bytes([i % 251]) * (i % 300) for i in range(3000)]
    assert hashgrove.digest_rows(messages, "sha256").tobytes() == b"".join(expected(x, "sha256") for x in messages)
    assert hashgrove.digest_rows([]).shape == (0, 32)
    assert_refused(ValueError, "one length", hashgrove.digest_rows, [b"a", b"a\0"], "plonky3-keccak")


def test_digest_many_names_the_value_that_it_refuses():
    good = np.arange(4)
    assert_refused(TypeError, r"^inputs\['step'\]: a int", hashgrove.digest_many, {"w": good, "step": 3})
    assert_refused(
        TypeError, r"^inputs\[1\]: .*byte order", hashgrove.digest_many, [good, OnlyDLPack(good.view(">i8"))]
    )
    assert_refused(ValueError, r"^inputs\['b'\]: .*\[1\]", hashgrove.digest_many, {"a": good, "b": -good}, "rpo256")


def test_digests_outlive_their_object_and_can_be_copied():
    digests = hashgrove.digest_rows(b"ab")
    first, copy = np.from_dlpack(OnlyDLPack(digests)), np.from_dlpack(digests, copy=True)
    digests.__dlpack__()
    del digests
    assert first.tobytes() == copy.tobytes() == expected(b"a") + expected(b"b")
    assert not np.shares_memory(first, copy)


def test_only_a_copy_is_flagged_as_one():
    digests = hashgrove.digest_rows(b"ab")
    assert [is_copied(digests, copy=copy) for copy in [None, False, True]] == [False, False, True]
