"""Times one of PyTorch's own kernels. After those of torch_timing.py, the arguments are its name and its input's sizes."""

import sys
from collections.abc import Callable
from functools import partial

from torch_timing import device, report, torch

F = torch.nn.functional
Tensor = torch.Tensor
name: str = sys.argv[3]
sizes: list[int] = [int(size) for size in sys.argv[4:]]
torch.manual_seed(1)


def numbers(shape: list[int], dtype: torch.dtype) -> Tensor:
    return (2 * torch.rand(shape) - 1).to(device, dtype)


def report_halves(turns: list[Callable[..., Tensor]], reference: Callable[..., Tensor], inputs: list[Tensor]) -> None:
    expected: Tensor = reference(*(each.double() for each in inputs)).cpu()
    report([partial(turn, *inputs) for turn in turns], expected, rtol=0.0, atol=5e-3 * expected.abs().max().item())


def convolution() -> None:
    """cuDNN picks its fastest algorithm for channels-last images."""
    torch.backends.cudnn.benchmark = True
    shapes: list[list[int]] = [sizes, [sizes[3], 3, 3, sizes[3]]]
    convolve: Callable[..., Tensor] = partial(F.conv2d, padding=1)
    report_halves([convolve], convolve, [numbers(shape, torch.float16).permute(0, 3, 1, 2) for shape in shapes])


def attention() -> None:
    from torch.nn.attention import SDPBackend, sdpa_kernel

    def attend(backend: SDPBackend, *inputs: Tensor) -> Tensor:
        with sdpa_kernel(backend):
            return F.scaled_dot_product_attention(*inputs, is_causal=name.startswith("causal"))

    backends: list[SDPBackend] = [SDPBackend.CUDNN_ATTENTION, SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION]
    inputs: list[Tensor] = [numbers([1, *sizes], torch.float16) for _ in range(3)]
    report_halves([partial(attend, backend) for backend in backends], partial(attend, SDPBackend.MATH), inputs)


def of_floats(operation: Callable[[Tensor], Tensor]) -> None:
    data: Tensor = numbers(sizes, torch.float32)
    report([lambda: operation(data)], operation(data.cpu().double()), rtol=2e-3, atol=2e-3)


def sort() -> None:
    """PyTorch always sorts the keys' positions along with them."""
    keys: Tensor = torch.randint(-(2**31), 2**31 - 1, sizes, dtype=torch.int32, device=device)
    report([lambda: keys.sort().values], keys.cpu().sort().values.double(), rtol=0.0, atol=0.0)


peers: dict[str, Callable[[], None]] = {
    "sum": partial(of_floats, lambda x: x.sum()),
    "row_sums": partial(of_floats, lambda x: x.sum(dim=1)),
    "transpose": partial(of_floats, lambda x: x.t().contiguous()),
    "sort": sort,
    "convolution": convolution,
    "attention": attention,
    "causal_attention": attention,
}
peers[name]()
