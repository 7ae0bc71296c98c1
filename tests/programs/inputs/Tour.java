import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import java.util.zip.Deflater;

/** The JVM's threads, collector, handled faults, processes, mappings and sockets. */
public class Tour {
    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    /** Once this is compiled, a null is found by SIGSEGV. */
    static int lengthOf(String text) {
        try {
            return text.length();
        } catch (NullPointerException absent) {
            return -1;
        }
    }

    static long compressed(int seed) {
        Deflater deflater = new Deflater();
        deflater.setInput(("row " + seed).repeat(5000).getBytes());
        deflater.finish();
        int size = deflater.deflate(new byte[1 << 20]);
        deflater.end();
        return size;
    }

    public static void main(String[] arguments) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("shut down")));
        System.out.println(IntStream.range(0, 500).parallel().mapToLong(Tour::compressed).sum());
        System.out.println(
            IntStream.range(0, 500_000).map(i -> lengthOf(i % 100_000 == 99_999 ? null : "text")).sum());
        try {
            descend(0);
        } catch (StackOverflowError overflow) {
            System.out.println("overflow");
        }

        Process child = new ProcessBuilder("sh", "-c", "seq 100000; exit 3").start();
        Path numbers = Files.write(Path.of("numbers"), child.getInputStream().readAllBytes());
        try (FileChannel file = FileChannel.open(numbers)) {
            CRC32 sum = new CRC32();
            sum.update(file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()));
            System.out.println(child.waitFor() + " " + sum.getValue());
        }

        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        try (ServerSocket server = new ServerSocket(0, 1, loopback);
             Socket client = new Socket(loopback, server.getLocalPort());
             Socket peer = server.accept()) {
            client.getOutputStream().write(42);
            System.out.println(peer.getInputStream().read() + " " + loopback.getCanonicalHostName());
        }
        System.out.println(CompletableFuture.supplyAsync(() -> "from a pool").get());
        System.gc();
    }
}
