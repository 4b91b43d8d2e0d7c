/** Tests of the SDK from another package, where they see what a user sees, and where their lines count as a user's. */
package dev.kiln.sdk.usage;
