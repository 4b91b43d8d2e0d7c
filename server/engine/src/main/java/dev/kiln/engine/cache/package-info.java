/** The artifact cache: memory, then a directory, then a Valkey or Redis that replicas share. */
@NullMarked
package dev.kiln.engine.cache;

import org.jspecify.annotations.NullMarked;
