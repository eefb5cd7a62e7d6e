package batchfeed.tensor;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.error.Failure;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.nd4j.common.config.ND4JClassLoading;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.factory.Nd4jBackend;

/** Where ND4J computes. A process can start only one. */
public enum Backend {
    CPU("org.nd4j.linalg.cpu.nativecpu.CpuBackend"),
    CUDA("org.nd4j.linalg.jcublas.JCublasBackend");

    /**
     * The backend in use.
     *
     * @param whyNotCuda empty unless {@code auto} fell back to the CPU in a CUDA build, or beside a GPU
     */
    public record Choice(Backend backend, String whyNotCuda) {}

    private static final Path NVIDIA_DEVICE = Path.of("/dev/nvidiactl");

    private static @Nullable Backend started;

    private final String className;

    Backend(String className) {
        this.className = className;
    }

    /** @throws Failure if the config insists on CUDA and it does not work here */
    public static synchronized Choice start(FeedConfig.Backend wanted) {
        String obstacle = "";
        if (started == null || (started == CPU && wanted == FeedConfig.Backend.CUDA)) {
            if (wanted != FeedConfig.Backend.CPU) {
                obstacle = CUDA.isInstalled()
                        ? SelfTest.cudaObstacle()
                        : "this build has no CUDA support, which a trainer on a GPU does not need (see docs/cuda.md)";
            }
            if (wanted == FeedConfig.Backend.CUDA && !obstacle.isEmpty()) {
                throw new Failure(
                        "backend: cuda cannot be used: " + obstacle + "; 'backend: auto' falls back to the CPU");
            }
        }
        if (started == null) {
            Backend backend = wanted != FeedConfig.Backend.CPU && obstacle.isEmpty() ? CUDA : CPU;
            backend.load();
            started = backend;
        }
        return new Choice(started, CUDA.isInstalled() || Files.exists(NVIDIA_DEVICE) ? obstacle : "");
    }

    public boolean isInstalled() {
        return Backend.class.getResource("/" + className.replace('.', '/') + ".class") != null;
    }

    /** ND4J's own choice goes by environment variables, and trusts any GPU that it can count. */
    void load() {
        System.setProperty("org.nd4j.log.initialization", "false");
        System.setProperty("org.nd4j.versioncheck", "false");
        // Otherwise JavaCPP measures the whole process against the heap's size, and fails beside a broker.
        System.setProperty("org.bytedeco.javacpp.maxphysicalbytes", "0");
        System.setProperty("org.bytedeco.javacpp.maxbytes", "0");
        ND4JClassLoading.setNd4jClassloader(hidingOtherBackends());
        try {
            Nd4j.getMemoryManager().togglePeriodicGc(false);
        } catch (LinkageError e) {
            Throwable cause = ExceptionUtils.getRootCause(e);
            throw new Failure(
                    cause instanceof Nd4jBackend.NoAvailableBackendException
                            ? "ND4J's " + this + " backend finds no device, driver or libraries"
                            : "ND4J's " + this + " backend does not load on this machine: " + cause,
                    e);
        }
        // A batch is too small to repay waking other threads.
        Nd4j.getEnvironment().setMaxThreads(1);
        Nd4j.getEnvironment().setMaxMasterThreads(1);
    }

    private ClassLoader hidingOtherBackends() {
        return new ClassLoader(Backend.class.getClassLoader()) {
            @Override
            public Enumeration<URL> getResources(String name) throws IOException {
                List<URL> found = new ArrayList<>();
                for (URL file : Collections.list(super.getResources(name))) {
                    if (!name.endsWith(Nd4jBackend.class.getName())
                            || IOUtils.toString(file, UTF_8).contains(className)) {
                        found.add(file);
                    }
                }
                return Collections.enumeration(found);
            }
        };
    }

    @Override
    public String toString() {
        return Settings.nameOf(this);
    }
}
