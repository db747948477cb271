// The JVM turns faults into exceptions, guards its stacks itself and generates code without unwind tables.
import java.util.Random;
import java.util.zip.Deflater;

public class Overflow {
  static int recurse(int depth) {
    return recurse(depth + 1) + 1;
  }

  static void work() {
    int caught = 0;
    for (int round = 0; round < 20; round++) {
      try {
        recurse(0);
      } catch (StackOverflowError expected) {
        caught++;
      }
    }
    for (int round = 0; round < 300_000; round++) {
      int[] garbage = round % 100_000 == 99_999 ? null : new int[64];
      try {
        garbage[0] = round;
      } catch (NullPointerException expected) {
        caught++;
      }
    }
    System.out.println("caught " + caught);
  }

  // Native code with a name, called from generated code.
  static void compress() {
    byte[] input = new byte[2 << 20];
    new Random(1).nextBytes(input);
    Deflater deflater = new Deflater();
    deflater.setInput(input);
    deflater.finish();
    System.out.println("compressed " + (deflater.deflate(new byte[4 << 20]) > 0));
    System.out.println("expect samples *Deflater_deflateBytesBytes");
  }

  public static void main(String[] arguments) throws Exception {
    Thread thread = new Thread(null, Overflow::work, "small", 256 << 10);
    thread.start();
    work();
    thread.join();
    System.gc();
    compress();
    System.out.println("child " + new ProcessBuilder("sh", "-c", "exit 3").start().waitFor());
  }
}
