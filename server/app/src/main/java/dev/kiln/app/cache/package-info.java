/** The artifact cache: memory, then a directory, then a Valkey or Redis that replicas share. */
@NullMarked
package dev.kiln.app.cache;

import org.jspecify.annotations.NullMarked;
