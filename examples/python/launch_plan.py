"""Runs a function of a saved program on a GPU, with only NVIDIA's driver and the classes that protoc makes of Kiln's proto files.

Usage: launch_plan.py FILE.kiln FUNCTION ARGUMENT... An argument is a number, or the shape of an array of zeros: 128x64, or x for none.
To use it in a program of your own, make a context current, and call Program(path).launch(function, stream, ...).
"""

import ctypes
import math
import operator
import struct
import sys
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kiln.v1.compile_pb2 import CompileResponse, Kernel, KernelParameter
from kiln.v1.plan_pb2 import LaunchPlan

MAGIC: bytes = b"\x89KILN\r\n\x1a"
VERSION: int = 1
WORD: int = 1 << 64
TENSOR_MAP_BYTES: int = 128
MULTIPROCESSOR_COUNT: int = 16
MAX_DYNAMIC_SHARED_BYTES: int = 8
CLUSTER_DIMENSION: int = 4
FLOATS: dict[str, str] = {"f16": "<e", "f32": "<f", "f64": "<d"}


class PlanError(Exception):
    """A file, an argument or a call of the driver is at fault."""


@dataclass(frozen=True)
class Array:
    """An array in device memory. Its strides count elements; with none, it is row-major."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...] = ()


def signed(number: int) -> int:
    return (number + WORD // 2) % WORD - WORD // 2


def divide(a: int, b: int) -> int:
    return 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


OPERATORS: dict[str, Callable[..., int]] = {
    "COPY": lambda a: a,
    "SELECT": lambda a, b, c: b if a else c,
    "ADD": operator.add,
    "SUBTRACT": operator.sub,
    "MULTIPLY": operator.mul,
    "DIVIDE": divide,
    "DIVIDE_UNSIGNED": lambda a, b: divide(a % WORD, b % WORD),
    "REMAINDER": lambda a, b: b and a - divide(a, b) * b,
    "REMAINDER_UNSIGNED": lambda a, b: b and a % WORD % (b % WORD),
    "MIN": min,
    "MAX": max,
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "SHIFT_LEFT": lambda a, b: a << b % 64,
    "SHIFT_RIGHT": lambda a, b: a >> b % 64,
    "SHIFT_RIGHT_UNSIGNED": lambda a, b: a % WORD >> b % 64,
    "EQUAL": operator.eq,
    "LESS": operator.lt,
    "LESS_UNSIGNED": lambda a, b: a % WORD < b % WORD,
}


def read(path: Path) -> CompileResponse:
    saved = path.read_bytes()
    if len(saved) < 16 or saved[:8] != MAGIC:
        raise PlanError(f"{path} is not a compiled program")
    version, checksum = struct.unpack_from("<II", saved, 8)
    if version != VERSION:
        raise PlanError(f"{path} has version {version}, but this reads version {VERSION}")
    if checksum != zlib.crc32(saved[16:]):
        raise PlanError(f"{path} is damaged or cut short")
    compiled = CompileResponse.FromString(saved[16:])
    if any(plan.version != VERSION for plan in compiled.plans):
        raise PlanError(f"{path} has a plan of a later version")
    return compiled


def cuda(function: str, *arguments: object) -> None:
    words = [ctypes.c_uint64(each % WORD) if isinstance(each, int) else each for each in arguments]
    if result := getattr(ctypes.CDLL("libcuda.so.1"), function)(*words):
        raise PlanError(f"{function} failed with CUDA error {result}")


def made(function: str, *arguments: object) -> int:
    """What a function of the driver's leaves in its first parameter."""
    out = ctypes.c_uint64()
    cuda(function, ctypes.byref(out), *arguments)
    return out.value


def element_bytes(port: LaunchPlan.Port) -> int:
    name = port.element_type
    bits = 64 if name == "index" else 8 if name.startswith("f8") else int("".join(filter(str.isdigit, name)))
    return max(bits // 8, 1) * (2 if name.startswith("complex") else 1)


def row_major(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[i + 1 :]) for i in range(len(shape)))


class Call:
    """One pass through a plan. A dry one gives the GPU nothing, and so finds a failing guard before any launch."""

    def __init__(self, plan: LaunchPlan, kernels: list[tuple[Kernel, int]], stream: int, dry: bool) -> None:
        self.plan, self.kernels, self.stream, self.dry = plan, kernels, stream, dry
        self.variables: list[int] = [0] * plan.variables
        self.temporaries: list[int] = []
        self.maps: list[bytes] = []
        self.nowhere: int = 1 << 62

    def value(self, operand: LaunchPlan.Operand) -> int:
        return self.variables[operand.variable] if operand.HasField("variable") else operand.constant

    def values(self, operands: Iterable[LaunchPlan.Operand]) -> list[int]:
        return [self.value(each) for each in operands]

    def bind(self, port: LaunchPlan.Port, given: Array | float) -> None:
        if isinstance(given, Array):
            strides = given.strides or row_major(given.shape)
            start = given.address - port.offset.constant * element_bytes(port)
            numbers = [start, port.offset.constant, *given.shape, *strides]
            operands = [port.value, port.offset, *port.sizes, *port.strides]
            fits = port.HasField("offset") and not (port.row_major and strides != row_major(given.shape))
        elif port.element_type in FLOATS:
            numbers = [int.from_bytes(struct.pack(FLOATS[port.element_type], given), "little")]
            operands, fits = [port.value], not port.HasField("offset")
        else:
            limit = 1 if port.element_type == "i1" else 1 << 8 * element_bytes(port) - 1
            numbers, operands = [int(given)], [port.value]
            fits = not port.HasField("offset") and port.element_type[0] in "iu" and given in range(-limit, max(limit, 2))
        pairs = list(zip(operands, numbers))
        if not fits or len(numbers) != len(operands) or any(o.HasField("constant") and o.constant != n for o, n in pairs):
            raise PlanError(f"@{self.plan.function} takes {port.type}, not {given}")
        for operand, number in pairs:
            if operand.HasField("variable"):
                self.variables[operand.variable] = signed(number)

    def run(self, steps: Iterable[LaunchPlan.Step]) -> None:
        for step in steps:
            kind = step.WhichOneof("kind")
            getattr(self, kind)(getattr(step, kind))

    def compute(self, step: LaunchPlan.Compute) -> None:
        name = LaunchPlan.Operator.Name(step.operator).removeprefix("OPERATOR_")
        if name == "MULTIPROCESSORS":
            self.variables[step.variable] = made("cuDeviceGetAttribute", MULTIPROCESSOR_COUNT, made("cuCtxGetDevice"))
        else:
            self.variables[step.variable] = signed(OPERATORS[name](*self.values(step.operands)))

    def branch(self, step: LaunchPlan.Branch) -> None:
        self.run(step.then_steps if self.value(step.condition) else step.else_steps)

    def loop(self, step: LaunchPlan.Loop) -> None:
        for counter in range(*self.values([getattr(step, "from"), step.to, step.step])):
            self.variables[step.variable] = counter
            self.run(step.steps)

    def fail(self, step: LaunchPlan.Fail) -> None:
        message = step.message
        for number in self.values(step.values):
            message = message.replace("{}", str(number), 1)
        raise PlanError(f"{step.reason}: an op of @{self.plan.function} {message}")

    def temporary(self, size: int) -> int:
        if size < 0:
            raise PlanError(f"@{self.plan.function} allocates a memref of a negative size")
        self.temporaries.append(self.nowhere if self.dry else made("cuMemAllocAsync", max(size, 1), self.stream))
        self.nowhere += (size // 256 + 1) * 256
        return self.temporaries[-1]

    def release(self, addresses: Iterable[int]) -> None:
        for address in list(addresses):
            self.temporaries.remove(address)
            if not self.dry:
                cuda("cuMemFreeAsync", address, self.stream)

    def allocate(self, step: LaunchPlan.Allocate) -> None:
        self.variables[step.variable] = self.temporary(self.value(step.bytes))

    def free(self, step: LaunchPlan.Free) -> None:
        self.release([self.value(step.address)])

    def sweep(self, step: LaunchPlan.Sweep) -> None:
        self.release(each for each in self.temporaries if each not in self.values(step.keep))

    def copy(self, step: LaunchPlan.Copy) -> None:
        if not self.dry and self.value(step.bytes) > 0:
            cuda("cuMemcpyDtoDAsync_v2", *self.values([step.to, getattr(step, "from"), step.bytes]), self.stream)

    def tensor_map(self, step: LaunchPlan.TensorMap) -> None:
        if self.dry:
            return
        sizes, strides, box = (self.values(each)[::-1] for each in (step.sizes, step.strides, step.box))
        rank = len(sizes)
        room = ctypes.create_string_buffer(2 * TENSOR_MAP_BYTES)
        aligned = ctypes.addressof(room) + -ctypes.addressof(room) % TENSOR_MAP_BYTES
        cuda(
            "cuTensorMapEncodeTiled",
            *(aligned, step.data_type, rank, self.value(step.address) + self.value(step.offset) * step.element_bytes),
            struct.pack(f"<{rank}Q", *sizes),
            struct.pack(f"<{rank}Q", *(stride * step.element_bytes for stride in strides[1:]), 0),
            struct.pack(f"<{rank}I", *box),
            struct.pack(f"<{rank}I", *[1] * rank),
            *(step.interleave, step.swizzle, step.l2_promotion, step.fill),
        )
        self.variables[step.variable] = len(self.maps)
        self.maps.append(ctypes.string_at(aligned, TENSOR_MAP_BYTES))

    def parameter(self, described: KernelParameter, number: int) -> bytes:
        if described.role == KernelParameter.ROLE_TENSOR_MAP:
            if described.size_bytes == TENSOR_MAP_BYTES:
                return self.maps[number]
            encoded, number = self.maps[number], self.temporary(TENSOR_MAP_BYTES)
            cuda("cuMemcpyHtoDAsync_v2", number, encoded, TENSOR_MAP_BYTES, self.stream)
        return struct.pack("<q", number)

    def launch(self, step: LaunchPlan.Launch) -> None:
        grid, shared = self.values(step.grid), self.value(step.shared_bytes)
        if self.dry or 0 in grid:
            return
        kernel, function = self.kernels[step.kernel]
        parameters = [self.parameter(*pair) for pair in zip(kernel.parameters, self.values(step.parameters))]
        required = kernel.required_cluster_size
        cluster = self.values(step.cluster) or [required.x, required.y, required.z]
        attribute = ctypes.create_string_buffer(struct.pack("<I4x3I52x", CLUSTER_DIMENSION, *cluster))
        attributes = (ctypes.addressof(attribute), 1 if any(cluster) else 0)
        config = struct.pack("<7I4xQQI4x", *grid, *self.values(step.block), shared, self.stream, *attributes)
        cuda("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_BYTES, shared)
        cuda("cuLaunchKernelEx", config, function, (ctypes.c_char_p * len(parameters))(*parameters), 0)

    def finish(self) -> list[Array | int]:
        self.sweep(LaunchPlan.Sweep(keep=[port.value for port in self.plan.results if port.HasField("offset")]))
        return [self.result(port) for port in self.plan.results]

    def result(self, port: LaunchPlan.Port) -> Array | int:
        if not port.HasField("offset"):
            return self.value(port.value)
        first = self.value(port.value) + self.value(port.offset) * element_bytes(port)
        return Array(first, tuple(self.values(port.sizes)), tuple(self.values(port.strides)))


class Program:
    """A saved program in the current context. The driver refuses one that is for another chip."""

    def __init__(self, path: Path) -> None:
        self.compiled: CompileResponse = read(path)
        self.modules: list[int] = [made("cuModuleLoadData", module.ptx.encode()) for module in self.compiled.modules]

    def kernel(self, name: LaunchPlan.KernelName) -> tuple[Kernel, int]:
        described = next(each for each in self.compiled.modules[name.module].kernels if each.name == name.name)
        return described, made("cuModuleGetFunction", self.modules[name.module], name.name.encode())

    def plan(self, function: str) -> LaunchPlan:
        for plan in self.compiled.plans:
            if plan.function == function:
                return plan
        raise PlanError(f"@{function} has no launch plan")

    def launch(self, function: str, stream: int, *arguments: Array | float) -> list[Array | int]:
        """Does not wait for the stream. Results that lie in no argument are yours to free."""
        plan = self.plan(function)
        if len(arguments) != len(plan.arguments):
            raise PlanError(f"@{function} takes {len(plan.arguments)} arguments, not {len(arguments)}")
        kernels = [self.kernel(name) for name in plan.kernels]
        for dry in (True, False):
            call = Call(plan, kernels, stream, dry)
            for port, argument in zip(plan.arguments, arguments):
                call.bind(port, argument)
            call.run(plan.steps)
        return call.finish()


def argument(port: LaunchPlan.Port, text: str) -> Array | float:
    if not port.HasField("offset"):
        return float(text) if port.element_type in FLOATS else int(text)
    shape = tuple(int(size) for size in text.split("x") if size)
    size = max(math.prod(shape) * element_bytes(port), 1)
    address = made("cuMemAlloc_v2", size)
    cuda("cuMemsetD8_v2", address, 0, size)
    return Array(address, shape)


def main(path: str, function: str, *words: str) -> None:
    cuda("cuInit", 0)
    cuda("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", made("cuDeviceGet", 0)))
    stream = made("cuStreamCreate", 0)
    program = Program(Path(path))
    results = program.launch(function, stream, *map(argument, program.plan(function).arguments, words))
    cuda("cuStreamSynchronize", stream)
    print("results:", results)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (PlanError, OSError) as error:
        sys.exit(str(error))
