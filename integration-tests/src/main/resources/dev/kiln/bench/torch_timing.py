"""Measures one turn of some work in PyTorch, as Workload.java does.

A script's first two arguments are the device and a run's seconds. It prints one line: the seconds, or why it has none.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable

NO_TORCH: str = f"{sys.executable} has no PyTorch for {sys.argv[1]}; KILN_PYTHON names another"
FEW_TURNS: int = 2
MAX_EXTRA_TURNS: int = 400
REPEATS: int = 5

# The script's directory is removed afterwards.
os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.path.dirname(os.path.abspath(__file__))

try:
    import torch
except ImportError:
    print(NO_TORCH)
    sys.exit()

device: torch.device = torch.device(sys.argv[1])
if device.type == "cuda" and not torch.cuda.is_available():
    print(NO_TORCH)
    sys.exit()


def measure(turn: Callable[[], torch.Tensor], expected: torch.Tensor, rtol: float, atol: float) -> float:
    def seconds(turns: int) -> float:
        start = time.perf_counter()
        for _ in range(turns):
            result = turn()
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        elapsed = time.perf_counter() - start
        torch.testing.assert_close(result.cpu().double(), expected, rtol=rtol, atol=atol)
        return elapsed

    seconds(1)
    extra = max(1, min(MAX_EXTRA_TURNS, int(float(sys.argv[2]) / seconds(FEW_TURNS) * FEW_TURNS)))
    few = statistics.median(seconds(FEW_TURNS) for _ in range(REPEATS))
    many = statistics.median(seconds(FEW_TURNS + extra) for _ in range(REPEATS))
    return (many - few) / extra


def report(ways: list[Callable[[], torch.Tensor]], expected: torch.Tensor, rtol: float, atol: float) -> None:
    """Prints the time of the fastest way that works."""
    times: list[float] = []
    failure: str = ""
    for turn in ways:
        try:
            times.append(measure(turn, expected, rtol, atol))
        except Exception as error:  # A wrong result, a back end that the GPU lacks, or a torch.compile with no Triton.
            failure = "it failed: " + " ".join(str(error).split())[:300]
    print(min(times) if times else failure)
