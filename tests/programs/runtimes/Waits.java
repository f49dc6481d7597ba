/** Contends for a monitor, crosses two, collects garbage, or computes, as its argument says. */
public class Waits {
    static final Object ledger = new Object(), catalogue = new Object();

    static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void store() {
        for (int i = 0; i < 10; i++) {
            synchronized (ledger) {
                pause(20);
            }
            pause(2);
        }
    }

    static void cross(Object first, Object second) {
        synchronized (first) {
            pause(200);
            System.out.println("ready");
            synchronized (second) {
                pause(1);
            }
        }
    }

    static void collect() {
        Object[] kept = new Object[1000000];
        for (int i = 0; i < kept.length; i++) kept[i] = new int[2];
        for (int i = 0; i < 10; i++) System.gc();
        System.out.println(kept.length);
    }

    static long fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static void compute() {
        fibonacci(35);
        System.out.println("ready");
        while (fibonacci(30) > 0) {}
    }

    public static void main(String[] arguments) {
        switch (arguments[0]) {
            case "contend" -> {
                for (int i = 0; i < 3; i++) new Thread(Waits::store).start();
            }
            case "cross" -> {
                new Thread(() -> cross(ledger, catalogue)).start();
                cross(catalogue, ledger);
            }
            case "collect" -> collect();
            default -> compute();
        }
    }
}
