/** The API's methods, their admission, and their gRPC service. */
@NullMarked
package dev.kiln.engine.rpc;

import org.jspecify.annotations.NullMarked;
