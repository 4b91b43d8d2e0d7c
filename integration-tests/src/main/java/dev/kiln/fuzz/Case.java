package dev.kiln.fuzz;

/**
 * One request, as it goes over the wire.
 *
 * @param kind what was damaged
 * @param method "Run", "Compile", "Verify" or "Convert"
 * @param json whether it goes to REST, and not to gRPC
 */
@SuppressWarnings("ArrayRecordComponent") // Cases are never compared.
record Case(String kind, String method, boolean json, byte[] body) {}
