"""Times BLAKE3 of CUDA tensors by the wall clock, beside copying them to the host and hashing them there.

It needs PyTorch and the blake3 package. The two must give the same digests.
"""

import random
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import blake3
import hashgrove
import torch

GIB = 1 << 30


def tensor(size: int, dtype: Any = torch.float32) -> Any:
    """`size` random bytes."""
    return torch.randint(0, 256, (size,), dtype=torch.uint8, device="cuda").view(dtype)


def cases() -> Iterator[tuple[str, list[Any]]]:
    matrix = tensor(GIB).view(1 << 14, 1 << 14)
    yield "a contiguous tensor of 1 GiB", [matrix]
    yield "its transpose", [matrix.T]
    yield "its transpose, as bfloat16", [matrix.view(torch.bfloat16).T]
    yield "its transpose, as bytes", [matrix.view(torch.uint8).T]
    yield "its transpose, as 4 columns", [matrix.view(4, -1).T]
    yield "every second column", [matrix[:, ::2]]
    yield "all but its first byte", [matrix.view(-1).view(torch.uint8)[1:]]
    # Sizes that spread evenly over four orders of magnitude, as the layers of a model do.
    generator = random.Random(1)
    weights = [10 ** generator.uniform(0, 4) for _ in range(1000)]
    sizes = [round(weight / sum(weights) * 2 * GIB) * 4 for weight in weights]
    yield "1,000 tensors of mixed sizes, 8 GiB in all", [tensor(size) for size in sizes]
    yield "a tensor of 1 MiB", [tensor(1 << 20)]
    yield "a tensor of 1 KiB", [tensor(1 << 10)]


def where_they_lie(tensors: list[Any]) -> list[bytes]:
    return hashgrove.digest_many(tensors) if len(tensors) > 1 else [hashgrove.digest(tensors[0])]


def on_the_host(tensors: list[Any]) -> list[bytes]:
    copies = (x.contiguous().view(-1).view(torch.uint8).cpu().numpy() for x in tensors)
    return [blake3.blake3(x, max_threads=blake3.blake3.AUTO if x.size >= 1 << 20 else 1).digest() for x in copies]


def median_ms(hash_all: Callable[[list[Any]], list[bytes]], tensors: list[Any], expected: list[bytes]) -> float:
    """The median of up to 201 runs, or of as many as start within a second."""
    times: list[float] = []
    while len(times) < 201 and sum(times) < 1:
        torch.cuda.synchronize()
        start = time.perf_counter()
        digests = hash_all(tensors)
        times.append(time.perf_counter() - start)
        if digests != expected:
            raise SystemExit(f"{hash_all.__name__} gave a different digest")
    return 1e3 * statistics.median(times)


def main() -> None:
    print(f"{torch.cuda.get_device_name()}\n\n| BLAKE3 of | hashgrove, ms | on the host, ms |\n|---|---|---|")
    for name, tensors in cases():
        expected = where_they_lie(tensors)
        ours, theirs = (median_ms(way, tensors, expected) for way in (where_they_lie, on_the_host))
        print(f"| {name} | {ours:.3g} | {theirs:.4g} |", flush=True)


if __name__ == "__main__":
    main()
