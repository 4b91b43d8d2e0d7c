/** The gRPC and REST ports, health, and the forms that errors take on them. */
@NullMarked
package dev.kiln.app.endpoint;

import org.jspecify.annotations.NullMarked;
