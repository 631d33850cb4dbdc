package pineconform.adapter;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** What the feature {@code audit} adds to a job. */
final class Audit {
    private static final Duration REPEAT_LIMIT = Duration.ofSeconds(1);
    /** How long the threads of closed operators may take to end. */
    private static final Duration LINGER_LIMIT = Duration.ofSeconds(2);

    private Audit() {}

    /** Takes a job, and then once more for each life. Gives the first reply. */
    static Map<String, Object> withLives(JsonNode audit, Supplier<Map<String, Object>> job) throws IOException {
        Map<String, Object> reply = new LinkedHashMap<>(job.get());
        List<Map<String, Long>> held = new ArrayList<>();
        int lives = audit.path("lives").asInt();
        for (int life = 1; life <= lives; life++) {
            job.get();
            if (life > 1 && life == lives) {
                awaitThreads(held.getFirst().get("threads"));
            }
            held.add(Map.of("threads", threads(), "bytes", bytes(), "files", files()));
        }
        reply.put("held", held);
        return reply;
    }

    /** Runs a request again and again, until an answer is unlike the first. */
    static Map<String, Object> withRepeats(int repeats, Supplier<Map<String, Object>> execute) {
        Map<String, Object> first = execute.get();
        Instant end = Instant.now().plus(REPEAT_LIMIT);
        for (int count = 0; count < repeats && Instant.now().isBefore(end); count++) {
            Map<String, Object> next = execute.get();
            if (!Objects.equals(next.get("output"), first.get("output"))) {
                first.put("other", next);
                break;
            }
        }
        return first;
    }

    /** The engine catches what a close throws, and only prints it. */
    static String closeErrors(Runnable close) {
        PrintStream stderr = System.err;
        var printed = new ByteArrayOutputStream();
        System.setErr(new PrintStream(printed, true, UTF_8));
        try {
            close.run();
        } finally {
            System.setErr(stderr);
        }
        return printed.toString(UTF_8).lines()
                .filter(line -> line.startsWith("[pine] operator "))
                .collect(Collectors.joining("\n"));
    }

    private static void awaitThreads(long count) throws IOException {
        Instant end = Instant.now().plus(LINGER_LIMIT);
        while (threads() > count && Instant.now().isBefore(end)) {
            LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
        }
    }

    /** Only a dump lists virtual threads too. It must go to a new file. */
    private static long threads() throws IOException {
        Path folder = Files.createTempDirectory("pine-adapter").toAbsolutePath();
        Path dump = folder.resolve("threads");
        try {
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .dumpThreads(dump.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
            return Files.readAllLines(dump).stream().filter(line -> line.startsWith("#")).count();
        } finally {
            Files.deleteIfExists(dump);
            Files.delete(folder);
        }
    }

    private static long bytes() {
        System.gc();
        long bytes = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() == MemoryType.HEAP && pool.getCollectionUsage() != null) {
                bytes += pool.getCollectionUsage().getUsed();
            }
        }
        return bytes;
    }

    private static long files() {
        String[] open = new File("/dev/fd").list();
        return open == null ? 0 : open.length;
    }
}
