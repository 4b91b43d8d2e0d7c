/**
 * Queries 1, 3 and 6 of TPC-H, with its default parameters. Each takes tables with the columns that it names. Money and quantities are
 * decimals with two places, dates are days, and no column has nulls.
 */
@NullMarked
package dev.kiln.examples.tpch;

import org.jspecify.annotations.NullMarked;
