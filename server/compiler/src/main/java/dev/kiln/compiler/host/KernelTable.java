package dev.kiln.compiler.host;

import dev.kiln.compiler.device.DeviceLowering.Image;
import dev.kiln.v1.Kernel;
import java.util.ArrayList;
import java.util.List;

/** The kernels of all images, numbered as the runtime numbers them. */
final class KernelTable {
    private final List<List<String>> paths = new ArrayList<>();
    private final List<Kernel> kernels = new ArrayList<>();

    KernelTable(List<Image> images) {
        for (Image image : images) {
            image.kernels().forEach((symbol, kernel) -> {
                paths.add(List.of(image.name(), symbol));
                kernels.add(kernel);
            });
        }
    }

    int number(List<String> path) {
        return paths.indexOf(path);
    }

    Kernel kernel(List<String> path) {
        return kernels.get(number(path));
    }
}
