// Recursion, and work on maps and strings.
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;

public class Churn {
    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static void churn() {
        var lists = new HashMap<String, int[]>();
        for (int i = 0; i < 200000; i++) {
            lists.put("key" + i, new int[4]);
        }
        Collections.sort(new ArrayList<>(lists.keySet()));
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (int round = 0; round < 4; round++) {
            fibonacci(35);
            churn();
            Thread.sleep(10);
        }
    }
}
