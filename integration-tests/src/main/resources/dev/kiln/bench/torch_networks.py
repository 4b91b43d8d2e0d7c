"""Times a network of dev/kiln/networks, written as a user of PyTorch would, under torch.compile's default mode.

After those of torch_timing.py, the arguments are its name, a file for each input, and one for the expected output.
"""

import sys
from collections.abc import Callable
from pathlib import Path

from torch_timing import device, report, torch

F = torch.nn.functional
Tensor = torch.Tensor
HEAD_WIDTH: int = 64
TOLERANCE: float = 5e-3
TYPES: dict[str, torch.dtype] = {"f16": torch.float16, "f32": torch.float32, "f64": torch.float64}


def softmax(x: Tensor) -> Tensor:
    return x.softmax(dim=-1)


def layer_norm(x: Tensor, gain: Tensor) -> Tensor:
    return F.layer_norm(x, gain.shape, gain, eps=0.0)


def mlp(x: Tensor, *weights: Tensor) -> Tensor:
    for first in range(0, len(weights), 2):
        x = F.linear(x, weights[first], weights[first + 1]).tanh()
    return x


def attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    return F.scaled_dot_product_attention(queries[None], keys[None], values[None], is_causal=True)[0]


def residual_block(x: Tensor, *weights: Tensor) -> Tensor:
    y = x.permute(0, 3, 1, 2)
    for kernel, scale, shift in (weights[:3], weights[3:]):
        y = (F.conv2d(y, kernel.permute(3, 2, 0, 1), padding=1) * scale[:, None, None] + shift[:, None, None]).relu()
    return x + y.permute(0, 2, 3, 1)


def transformer(x: Tensor, *weights: Tensor) -> Tensor:
    for w in (weights[:14], weights[14:]):
        normal = layer_norm(x, w[0])
        heads = [F.linear(normal, w[i], w[i + 1]).unflatten(1, (-1, HEAD_WIDTH)).transpose(0, 1) for i in (1, 3, 5)]
        x = x + F.linear(attention(*heads).transpose(0, 1).flatten(1), w[7], w[8])
        x = x + F.linear(F.linear(layer_norm(x, w[9]), w[10], w[11]).relu(), w[12], w[13])
    return x


def read(file: Path) -> Tensor:
    _, shape, element = file.name.split(".")
    return torch.frombuffer(bytearray(file.read_bytes()), dtype=TYPES[element]).view([int(n) for n in shape.split("x")])


networks: dict[str, Callable[..., Tensor]] = {
    each.__name__: each for each in (softmax, layer_norm, mlp, attention, residual_block, transformer)
}
tensors: list[Tensor] = [read(Path(name)) for name in sys.argv[4:]]
expected: Tensor = tensors.pop()
# PyTorch's fused layers want a bias of their data's type.
inputs: list[Tensor] = [each.to(device, tensors[0].dtype) for each in tensors]
compiled: Callable[..., Tensor] = torch.compile(networks[sys.argv[3]], fullgraph=True)
with torch.no_grad():
    report([lambda: compiled(*inputs)], expected, rtol=0.0, atol=TOLERANCE * expected.abs().max().item())
