"""One thread computes and so holds the GIL. Two others only need it between their sleeps."""

import threading
import time

done = threading.Event()


def crunch() -> None:
    end = time.thread_time() + 0.6
    while time.thread_time() < end:
        sum(range(1000))
    done.set()


def heartbeat() -> None:
    while not done.is_set():
        time.sleep(0.002)


threads = [threading.Thread(target=target) for target in (crunch, heartbeat, heartbeat)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
