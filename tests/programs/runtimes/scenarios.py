"""Usage: scenarios.py FUNCTION [ARGUMENT]. Runs on CPython 3.9 and later."""

import importlib
import inspect
import sys
import threading
import time
from typing import Any, Callable, Dict, List


def in_threads(*functions: Callable[[], object]) -> None:
    threads = [threading.Thread(target=function) for function in functions]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def grind(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(2000))  # grinding


def waits() -> None:
    lock, event, barrier = threading.Lock(), threading.Event(), threading.Barrier(2)
    semaphore = threading.Semaphore(0)

    def store() -> None:
        for _ in range(5):
            with lock:
                time.sleep(0.02)
            time.sleep(0.002)

    def await_all() -> None:
        event.wait()
        barrier.wait()
        semaphore.acquire()

    def release_all() -> None:
        releases: List[Callable[[], object]] = [event.set, barrier.wait, semaphore.release]
        for release in releases:
            time.sleep(0.1)
            release()

    in_threads(store, store, store)
    in_threads(await_all, release_all)


def workers() -> None:
    def worker() -> None:
        grind(0.15)

    in_threads(worker, worker)


def tenant() -> None:
    """One thread makes a subinterpreter, and another runs it."""
    name = "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
    interpreters = importlib.import_module(name)
    interpreter = interpreters.create()
    source = f"import time\n{inspect.getsource(grind)}\ndef lodger(): grind(0.15)\nlodger()"

    def host() -> None:
        interpreters.run_string(interpreter, source)

    def bystander() -> None:
        thread = threading.Thread(target=host)
        thread.start()
        while thread.is_alive():
            time.sleep(0.01)

    bystander()
    interpreters.destroy(interpreter)


def regenerate() -> None:
    """Each function is freed before the next is made, which so gets the same memory."""
    for number in range(20):
        names: Dict[str, Any] = {"time": time}
        exec(f"def job_{number:02}(): time.sleep(0.003)", names)
        names.popitem()[1]()


def cross_gil() -> None:
    ctypes = importlib.import_module("ctypes")  # which a Python that exports nothing cannot load
    without_gil, with_gil = ctypes.CDLL(sys.argv[2]), ctypes.PyDLL(sys.argv[2])
    listener = ctypes.CFUNCTYPE(None)(lambda: None)
    threading.Thread(target=without_gil.notify, args=(listener,)).start()
    without_gil.await_notifier()
    with_gil.read_store()


def cross_locks() -> None:
    def cross(first: Any, second: Any) -> None:
        with first:
            time.sleep(0.2)
            second.acquire()

    one, other = threading.Lock(), threading.Lock()
    in_threads(lambda: cross(one, other), lambda: cross(other, one))


globals()[sys.argv[1]]()
