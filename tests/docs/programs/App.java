public class App {
  static int work(int sum) {
    for (int i = 0; i < 100_000; ++i) sum = sum * 31 + (sum >> 3) + i;
    return sum;
  }

  public static void main(String[] arguments) {
    int sum = 0;
    for (int i = 0; i < 1000; ++i) sum = work(sum);
    System.out.println(sum);
  }
}
