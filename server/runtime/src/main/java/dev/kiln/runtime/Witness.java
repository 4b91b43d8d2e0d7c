package dev.kiln.runtime;

/** Is told what a run does as it goes, since a program that faults takes the whole process with it. */
public interface Witness {
    /** Hears nothing. */
    Witness NONE = new Witness() {};

    default void printed(String text) {}

    /** The program's own host code has the thread. */
    default void inHostCode() {}

    /** The runtime has the thread, for the op at this one of the executable's sites, or at none if it is negative. */
    default void inRuntime(int site) {}
}
