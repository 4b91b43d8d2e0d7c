package dev.kiln.runtime.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On directories that stand for a machine's /sys and /dev. */
class HardwareTest {
    @TempDir
    Path root;

    private void write(String name, String text) throws IOException {
        Files.createDirectories(root.resolve(name).getParent());
        Files.writeString(root.resolve(name), text);
    }

    private void plug(String address, String vendor, String kind) throws IOException {
        write("sys/bus/pci/devices/" + address + "/vendor", vendor + "\n");
        write("sys/bus/pci/devices/" + address + "/class", kind + "\n");
    }

    @Test
    void sign_onlyOtherVendorsAndBridges_isAbsent() throws IOException {
        plug("0000:00:02.0", "0x8086", "0x030000");
        plug("0000:05:00.0", "0x10de", "0x068000");

        assertThat(new Hardware(root).sign()).isEmpty();
    }

    @Test
    void find_gpuButNoDriver_namesBothAndTheRemedy() throws IOException {
        assumeTrue(Cuda.find(new Hardware(root)).equals(Cuda.NONE), "this machine has a driver");
        plug("0000:3b:00.0", "0x10de", "0x030200");

        assertThat(Cuda.find(new Hardware(root)).problems())
                .singleElement()
                .asString()
                .contains(
                        "PCI address 0000:3b:00.0",
                        "libcuda.so.1: cannot open shared object file",
                        "driver 525 or later");
    }

    @Test
    void remedy_asDeviceFilesAppear_namesTheOneThatIsMissing() throws IOException {
        var hardware = new Hardware(root);
        write("dev/nvidiactl", "");
        assertThat(hardware.sign()).isEmpty();
        assertThat(hardware.remedy()).contains("no /dev/nvidiaN");

        write("dev/nvidia3", "");
        assertThat(hardware.sign()).contains("/dev/nvidia3");
        assertThat(hardware.remedy()).contains("no /dev/nvidia-uvm");
    }
}
