"""Three functions of equal cost. score's work is multiplied by the argument."""

import sys
import time


def until(milliseconds: float) -> float:
    return time.thread_time() + milliseconds / 1000


def parse() -> None:
    end = until(17)
    while time.thread_time() < end:
        "1,2,3,4,5,6,7,8".join(map(str, range(300))).split(",")


def score(factor: int) -> None:
    end = until(17 * factor)
    while time.thread_time() < end:
        sum(i * i % 7 for i in range(1000))


def emit() -> None:
    end = until(17)
    while time.thread_time() < end:
        sorted(range(1000), reverse=True)


for _ in range(25):
    parse()
    score(int(sys.argv[1]))
    emit()
