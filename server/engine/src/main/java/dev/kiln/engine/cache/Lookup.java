package dev.kiln.engine.cache;

/** A value, and whether it came without this caller having it made. */
public record Lookup<V>(V value, boolean hit) {}
