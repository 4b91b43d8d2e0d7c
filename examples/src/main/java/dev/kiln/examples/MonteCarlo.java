package dev.kiln.examples;

import static dev.kiln.sdk.Type.f64;
import static dev.kiln.sdk.Type.i64;
import static dev.kiln.sdk.Type.index;
import static dev.kiln.sdk.dialect.arith.AtomicRMWKind.ADDF;

import dev.kiln.sdk.Block;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Value;
import java.util.List;

/**
 * Prices a call on the geometric mean of a stock's prices by simulating its paths. A path's numbers depend only on the seed, so
 * nothing is stored, and every device sees the same paths.
 *
 * @param rate of interest, and {@code volatility}, for the time until expiry
 * @param steps the number of prices, which are evenly spaced
 */
public record MonteCarlo(double spot, double strike, double rate, double volatility, int steps) {
    /** An estimate, and its standard error. */
    public record Price(double value, double error) {}

    public Price run(KilnClient kiln, long seed, long paths) {
        RunResult sums = kiln.run(program(), Tensor.scalar(i64, seed), Tensor.scalar(index, paths));
        double mean = sums.result(0).toDouble() / paths;
        return new Price(mean, Math.sqrt((sums.result(1).toDouble() / paths - mean * mean) / paths));
    }

    /** {@code main(seed: i64, paths: index) -> (f64, f64)}: the sums of the discounted payoffs, and of their squares. */
    public Program program() {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", List.of(f64, f64), f -> {
            Value seed = f.addArgument(i64);
            List<Value> sums = f.reduce(List.of(ADDF, ADDF), List.of(f.addArgument(index)), (b, path) -> {
                Value payoff = logMean(b, seed, path.get(0))
                        .exp()
                        .times(spot)
                        .minus(strike)
                        .max(0)
                        .times(Math.exp(-rate));
                return List.of(payoff, payoff.times(payoff));
            });
            f.returns(sums.get(0), sums.get(1));
        });
        return module.build();
    }

    /** A step's return counts in its own price and in all later ones. */
    private Value logMean(Block b, Value seed, Value path) {
        return b.forLoop(b.index(0), b.index(steps), b.index(1), f64, b.constant(f64, 0.0), (body, step, soFar) -> {
            Value change = seed.normal(f64, path, step)
                    .times(volatility / Math.sqrt(steps))
                    .plus((rate - volatility * volatility / 2) / steps);
            return soFar.plus(change.times(step.negated().plus(steps).to(f64)).dividedBy(steps));
        });
    }
}
