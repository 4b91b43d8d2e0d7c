import static dev.kiln.sdk.Type.index;
import static dev.kiln.sdk.Type.memref;

import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Symbol;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.gpu.Dimension;
import dev.kiln.sdk.dialect.gpu.Gpu;
import java.util.Arrays;

public class Main {
    public static void main(String[] args) {
        ModuleBuilder module = ModuleBuilder.create();
        Symbol squares = module.kernel("squares", k -> {
            Value thread = k.add(Gpu.threadId(Dimension.X));
            k.store(k.add(Arith.muli(thread, thread)), k.addArgument(memref(index, 4)), thread);
        });
        module.function("main", f -> {
            Value out = f.addArgument(memref(index, 4));
            f.add(Gpu.launchFunc().kernel(squares).grid(1).block(4).kernelOperands(out));
        });
        try (KilnClient kiln = KilnClient.forAddress(args[0])) {
            System.out.println(kiln.compile(module.build()).getModules(0).getPtx());
            Tensor out = Tensor.of(index, new long[] {-1, -1, -1, -1});
            long[] values = kiln.run(module.build(), out).argument(0).toLongArray();
            System.out.println("Java " + Runtime.version().feature() + ": " + Arrays.toString(values));
        }
    }
}
