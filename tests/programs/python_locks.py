"""Two threads that fight over a Lock, beside an idle pool and a thread that awaits an Event."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

lock = threading.Lock()
done = threading.Event()


def store() -> None:
    for _ in range(10):
        with lock:
            time.sleep(0.03)
        time.sleep(0.002)


def await_event() -> None:
    done.wait()


def main() -> None:
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(time.sleep, [0.02] * 3))
        threads = [threading.Thread(target=target) for target in (await_event, store, store)]
        for thread in threads:
            thread.start()
        threads[1].join()
        pool.submit(done.set)


main()
