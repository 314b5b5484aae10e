"""The package as a guest in its process: signals, threads, fork, and other objects' memory."""

import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import hashgrove
import numpy as np
import pytest
from support import OnlyDLPack, expected, python, random_array


def test_it_needs_no_driver_and_no_other_package(tmp_path):
    # The loader stops at a file that is not a library, so this hides any driver.
    (tmp_path / "libcuda.so.1").touch()
    code = """
        import sys, hashgrove
        assert "numpy" not in sys.modules and hashgrove.devices() == []
        print(hashgrove.digest(b"abc").hex())
        try:
            hashgrove.digest(b"abc", backend="cuda")
        except hashgrove.DeviceError as error:
            print(error)
    """
    digest, reason = python(code, LD_LIBRARY_PATH=str(tmp_path)).splitlines()
    assert digest == expected(b"abc").hex()
    assert "no NVIDIA driver" in reason


def test_host_data_starts_no_driver_and_a_child_of_fork_can_hash():
    code = """
        import os, numpy as np, hashgrove
        data = bytes(4 << 20)
        root = hashgrove.digest(data)
        # On one thread, a GPU would save more of this work than it takes to start.
        hashgrove.commit(np.zeros((1 << 15, 8), "u8"), "rp64-256")
        assert "libcuda" not in open("/proc/self/maps").read()
        if os.fork() == 0:
            os._exit(hashgrove.digest(data) != root)
        print(os.wait()[1])
    """
    assert python(code, RAYON_NUM_THREADS="1") == "0"


@pytest.mark.parametrize(
    "call", ["digest(endless)", "digest(endless, 'sha256')", "digest_rows(rows, 'rpo256')", "commit(rows, 'rpo256')"]
)
def test_ctrl_c_ends_a_long_call_and_its_work(call):
    code = f"""
        import os, signal, threading, time, numpy as np, hashgrove
        signal.signal(signal.SIGINT, signal.default_int_handler)
        endless = np.broadcast_to(np.zeros(1 << 20, "u1"), (1 << 30, 1 << 20))
        rows = np.broadcast_to(np.zeros(512, "u8"), (1 << 20, 512))
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            hashgrove.{call[:-1]}, backend="cpu")
        except KeyboardInterrupt:
            print(hashgrove.digest(b"abc").hex())
    """
    # With one thread, the second call can run only once the first has stopped.
    assert python(code, RAYON_NUM_THREADS="1") == expected(b"abc").hex()


def test_other_threads_run_during_a_call():
    data, ticks, is_done = np.broadcast_to(np.zeros(1 << 20, "u1"), (200, 1 << 20)), [], threading.Event()

    def tick():
        while not is_done.wait(0.001):
            ticks.append(None)

    thread = threading.Thread(target=tick)
    thread.start()
    hashgrove.digest(data, "sha3-256", backend="cpu")
    count = len(ticks)
    is_done.set()
    thread.join()
    assert count > 10


def test_threads_may_call_at_once():
    arrays = [random_array((300, 1000 + i), "u4").T for i in range(16)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(hashgrove.digest, arrays)) == [expected(x.tobytes()) for x in arrays]


@pytest.mark.parametrize("wrap", [lambda x: x, OnlyDLPack])
def test_no_input_is_kept(wrap):
    x = np.full((4, 4), -1)
    alive, tree = weakref.ref(x), hashgrove.commit(wrap(x))
    hashgrove.verify(tree.open([0]), tree.root, 4, rows=wrap(x[:1]))
    hashgrove.digest_rows(wrap(x))
    with pytest.raises(ValueError, match="negative"):
        hashgrove.digest(wrap(x), "rpo256")
    with pytest.raises(TypeError):
        hashgrove.digest_many([wrap(x), "text"])
    del x
    assert alive() is None
