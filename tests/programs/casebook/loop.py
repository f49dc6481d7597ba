"""An asyncio loop. With "faulty", one handler sleeps and another computes, each for 250 ms."""

import asyncio
import sys
import time

FAULTY = sys.argv[1] == "faulty"


def read_settings() -> None:
    time.sleep(0.25)


def render_report() -> None:
    end = time.process_time() + 0.25
    while time.process_time() < end:
        pass


async def serve(client: int) -> None:
    for request in range(200):
        if FAULTY and (client, request) == (0, 60):
            read_settings()
        if FAULTY and (client, request) == (0, 130):
            render_report()
        await asyncio.sleep(0.005)


async def main() -> None:
    await asyncio.gather(*map(serve, range(4)))


# On a cold machine the imports take long enough to be a finding.
print("ready", flush=True)
sys.stdin.readline()
asyncio.run(main())
