"""Compiles and runs saxpy on a Kiln server, with only gRPC and the stubs that protoc makes of Kiln's proto files.

Usage: client.py HOST:PORT. A token comes from KILN_TOKEN, and the certificates for TLS from KILN_CA_FILE.
"""

import os
import struct
import sys
from pathlib import Path

import grpc
from kiln.v1 import compile_pb2, program_pb2, run_pb2, service_pb2_grpc

SAXPY: Path = Path(__file__).parent.parent / "programs" / "saxpy.mlir"


def connect(address: str) -> grpc.Channel:
    options = [("grpc.max_receive_message_length", -1)]  # By default, gRPC takes answers of only 4 MiB.
    if certificates := os.environ.get("KILN_CA_FILE"):
        return grpc.secure_channel(address, grpc.ssl_channel_credentials(Path(certificates).read_bytes()), options)
    return grpc.insecure_channel(address, options)


def f32(values: list[float], shape: list[int]) -> run_pb2.Argument:
    data = struct.pack(f"<{len(values)}f", *values)
    return run_pb2.Argument(tensor=run_pb2.Tensor(element_type="f32", shape=shape, data=data))


def main(address: str) -> None:
    token = os.environ.get("KILN_TOKEN")
    headers = [("authorization", f"Bearer {token}")] if token else []
    with connect(address) as channel:
        kiln = service_pb2_grpc.KilnServiceStub(channel)

        program = program_pb2.Program(mlir_text=SAXPY.read_text(encoding="utf-8"))
        request = compile_pb2.CompileRequest(program=program, target=compile_pb2.Target(chip="sm_90"))
        compiled = kiln.Compile(request, metadata=headers)
        print("kernels:", [kernel.name for module in compiled.modules for kernel in module.kernels])

        arguments = [f32([2], []), f32([1, 2, 3, 4], [4]), f32([10, 20, 30, 40], [4])]
        ran = kiln.Run(run_pb2.RunRequest(artifact_id=compiled.artifact_id, arguments=arguments), metadata=headers)
        print("y =", [value for (value,) in struct.iter_unpack("<f", ran.updated_arguments[2].data)])


if __name__ == "__main__":
    try:
        main(sys.argv[1] if len(sys.argv) > 1 else "localhost:9000")
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")
