/** What the API's calls do, whichever port they came in by. */
@NullMarked
package dev.kiln.engine.service;

import org.jspecify.annotations.NullMarked;
