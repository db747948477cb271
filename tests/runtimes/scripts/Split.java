import java.util.Arrays;

/** Spends about 60, 30 and 10 percent of its time in three methods, and prints the shares that it measured. */
public final class Split {
  static long result;

  static void sixty(int turns) {
    long sum = 0;
    for (int i = 0; i < turns; i++) sum = (sum * 31 + i) % 1000003;
    result += sum;
  }

  static void thirty(int turns) {
    int[] numbers = new int[turns / 10];
    for (int i = 0; i < numbers.length; i++) numbers[i] = i * 7919 % 10007;
    Arrays.sort(numbers);
    result += numbers[0];
  }

  static void ten(int turns) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < turns / 10; i++) text.append(i).append(' ');
    result += text.toString().hashCode();
  }

  public static void main(String[] arguments) {
    String[] names = {"sixty", "thirty", "ten"};
    long[] shares = {60, 30, 10};
    long[] spent = new long[3];
    for (int tenth = 1; tenth <= Double.parseDouble(arguments[0]) * 10; tenth++) {
      for (int part = 0; part < 3; part++) {
        while (spent[part] < shares[part] * tenth * 1_000_000) {
          long began = System.nanoTime();
          switch (part) {
            case 0 -> sixty(200_000);
            case 1 -> thirty(200_000);
            default -> ten(200_000);
          }
          spent[part] += System.nanoTime() - began;
        }
      }
    }
    double total = Arrays.stream(spent).sum();
    for (int part = 0; part < 3; part++) System.out.println(names[part] + " " + 100 * spent[part] / total);
  }
}
