"""Training over Gloo, in which rank 1 has slow input. It writes traces/rankN.json."""

import importlib
import os
import time

torch = importlib.import_module("torch")  # by name, to keep the type checker out of it


def read_shard(rank: int) -> object:
    time.sleep(0.2 if rank == 1 else 0.002)
    return torch.rand(32, 128)


def main() -> None:
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo")
    rank = torch.distributed.get_rank()
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(128, 64))
    with torch.profiler.profile() as profiler:
        for step in range(20):
            with torch.profiler.record_function(f"ProfilerStep#{step}"):
                model(read_shard(rank)).sum().backward()
    os.makedirs("traces", exist_ok=True)
    profiler.export_chrome_trace(f"traces/rank{rank}.json")


main()
