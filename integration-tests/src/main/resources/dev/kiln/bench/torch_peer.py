"""Prints the seconds that PyTorch takes for one turn, measured as Workload.java does.

Arguments: the device, the operation, a run's seconds, and the input's sizes.
If it has no PyTorch for that device, it prints that.
"""

import statistics
import sys
import time
from collections.abc import Callable

NO_TORCH: str = f"{sys.executable} has no PyTorch for {sys.argv[1]}; KILN_PYTHON names another"
FEW_TURNS: int = 2
MAX_EXTRA_TURNS: int = 400
REPEATS: int = 5

try:
    import torch
except ImportError:
    print(NO_TORCH)
    sys.exit()

device: torch.device = torch.device(sys.argv[1])
if device.type == "cuda" and not torch.cuda.is_available():
    print(NO_TORCH)
    sys.exit()

operations: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "sum": lambda x: x.sum(),
    "row_sums": lambda x: x.sum(dim=1),
    "transpose": lambda x: x.t().contiguous(),
}
operation: Callable[[torch.Tensor], torch.Tensor] = operations[sys.argv[2]]
torch.manual_seed(1)
data: torch.Tensor = 2 * torch.rand([int(size) for size in sys.argv[4:]]) - 1
expected: torch.Tensor = operation(data.double())
data = data.to(device)


def seconds(turns: int) -> float:
    start = time.perf_counter()
    for _ in range(turns):
        result = operation(data)
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    elapsed = time.perf_counter() - start
    torch.testing.assert_close(result.cpu().double(), expected, rtol=2e-3, atol=2e-3)
    return elapsed


seconds(1)
extra: int = max(1, min(MAX_EXTRA_TURNS, int(float(sys.argv[3]) / seconds(FEW_TURNS) * FEW_TURNS)))
few: float = statistics.median(seconds(FEW_TURNS) for _ in range(REPEATS))
many: float = statistics.median(seconds(FEW_TURNS + extra) for _ in range(REPEATS))
print((many - few) / extra)
