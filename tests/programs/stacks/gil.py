"""Two threads that contend for the GIL, then a worker process. Comments name the lines."""

import multiprocessing
import sys
import threading
import time


def count(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:  # count
        sum(number for number in range(2000))  # count


def first() -> None:
    count(0.15)  # first


def zweiter_läufer() -> None:
    count(0.15)  # second


def by_key(number: int) -> int:
    time.sleep(0.02)  # by_key
    return number


def worker() -> None:
    count(0.05)  # worker
    sorted([1], key=by_key)  # sorted


def main() -> None:
    print("ready", flush=True)
    sys.stdin.readline()  # readline
    threads = [threading.Thread(target=target) for target in (first, zweiter_läufer)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    process = multiprocessing.get_context("fork").Process(target=worker)
    process.start()
    process.join()


if __name__ == "__main__":
    main()  # main
