/** The tier of the cache that replicas share. */
@NullMarked
package dev.kiln.app.valkey;

import org.jspecify.annotations.NullMarked;
