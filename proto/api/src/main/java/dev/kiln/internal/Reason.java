package dev.kiln.internal;

import com.google.rpc.Code;

/** Why a call failed. The names go to clients as {@code ErrorInfo.reason}, and never change. */
public enum Reason {
    /** The request is malformed, or lacks a field. */
    INVALID_REQUEST(Code.INVALID_ARGUMENT),
    /** The program does not parse or verify. */
    INVALID_PROGRAM(Code.INVALID_ARGUMENT),
    /** The program is valid MLIR, but Kiln cannot compile it, or not for this device. */
    UNSUPPORTED_PROGRAM(Code.INVALID_ARGUMENT),
    /** The chip is not one that Kiln compiles for. */
    UNKNOWN_CHIP(Code.INVALID_ARGUMENT),
    /** The program has no such function. */
    UNKNOWN_ENTRY(Code.INVALID_ARGUMENT),
    /** The arguments do not fit the function. */
    ARGUMENT_MISMATCH(Code.INVALID_ARGUMENT),
    /** A launch's sizes do not fit the device or the kernel. */
    INVALID_LAUNCH(Code.INVALID_ARGUMENT),
    /** An index lies outside a memref or a sparse matrix. */
    INDEX_OUT_OF_BOUNDS(Code.INVALID_ARGUMENT),
    /** The running program failed an assertion, misused a handle or faulted. */
    PROGRAM_FAILED(Code.INVALID_ARGUMENT),
    /** The caller has ended the run by Stop. */
    RUN_STOPPED(Code.CANCELLED),
    /** The cache does not hold this artifact. */
    ARTIFACT_NOT_FOUND(Code.NOT_FOUND),
    /** The workspace has no such buffer: it was freed, or is another's. */
    BUFFER_NOT_FOUND(Code.NOT_FOUND),
    /** The workspace has ended, and its buffers are gone. */
    WORKSPACE_LOST(Code.ABORTED),
    /** The catalog has no op of the name that GetOp was given. */
    OP_NOT_FOUND(Code.NOT_FOUND),
    /** The node has no such device. */
    DEVICE_NOT_AVAILABLE(Code.FAILED_PRECONDITION),
    /** The request asks for a cubin, and the server has no assembler. */
    PTXAS_NOT_AVAILABLE(Code.FAILED_PRECONDITION),
    /** The command shares memory, and the operator has not turned that on. */
    SHARING_NOT_AVAILABLE(Code.FAILED_PRECONDITION),
    /** The command would write a borrowed buffer. */
    BUFFER_READ_ONLY(Code.FAILED_PRECONDITION),
    /** The host or the device has too little memory for the run. */
    OUT_OF_MEMORY(Code.RESOURCE_EXHAUSTED),
    /** The request is larger than the server takes. */
    REQUEST_TOO_LARGE(Code.RESOURCE_EXHAUSTED),
    /** The program has more ops, or deeper nests, larger vectors or larger constants, than the server takes. */
    PROGRAM_TOO_LARGE(Code.RESOURCE_EXHAUSTED),
    /** The run's results are larger than the server sends. */
    RESPONSE_TOO_LARGE(Code.RESOURCE_EXHAUSTED),
    /** The compile, the run or the workspace's silence went on for longer than the server allows. */
    TIME_LIMIT_EXCEEDED(Code.RESOURCE_EXHAUSTED),
    /** The caller has too many requests waiting, or there are too many workspaces; a later try may succeed. */
    OVERLOADED(Code.RESOURCE_EXHAUSTED),
    /** REST has no such method and path. */
    UNKNOWN_ROUTE(Code.NOT_FOUND),
    /** The call has no token or certificate that the server accepts. */
    UNAUTHENTICATED(Code.UNAUTHENTICATED),
    /** The caller may not compile, or may not run. */
    RIGHT_MISSING(Code.PERMISSION_DENIED),
    /** The call comes from another origin's web page, or by a name that is not the server's, as such a page's might. */
    FOREIGN_HOST(Code.PERMISSION_DENIED),
    /** No worker can take the request now; a retry may succeed. */
    SERVER_UNAVAILABLE(Code.UNAVAILABLE),
    /** The program made MLIR or LLVM abort. */
    COMPILER_CRASHED(Code.INTERNAL),
    /** The process that had the request was killed, or died outside the program. */
    WORKER_DIED(Code.INTERNAL),
    /** A bug in Kiln. */
    INTERNAL_ERROR(Code.INTERNAL);

    private final Code code;

    Reason(Code code) {
        this.code = code;
    }

    /** The status code, which tells the caller whether to fix the request, retry, or report a bug. */
    public Code code() {
        return code;
    }
}
