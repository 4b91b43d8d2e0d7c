/** Finds out who a caller is and what it may do: API tokens, OIDC and TLS. */
@NullMarked
package dev.kiln.app.auth;

import org.jspecify.annotations.NullMarked;
