"""A training loop. With "faulty", the workers of its DataLoader are too slow for it."""

import importlib
import os
import sys
import time

torch = importlib.import_module("torch")  # by name, to keep the type checker out of it
FAULTY = sys.argv[1] == "faulty"


def download() -> None:
    time.sleep(0.004)


def decode() -> None:
    end = time.process_time() + 0.004
    while time.process_time() < end:
        sum(range(300))


class Images:
    def __len__(self) -> int:
        return 480

    def __getitem__(self, index: int) -> object:
        if FAULTY:
            download()
            decode()
        return torch.full((256,), float(index))


def train() -> None:
    for batch in torch.utils.data.DataLoader(Images(), batch_size=16, num_workers=2):
        batch.sum()
        time.sleep(0.002 if FAULTY else 0.04)  # The device's step.


torch.set_num_threads(1)
print("ready", flush=True)
sys.stdin.readline()
train()
os._exit(0)  # Unloading PyTorch takes longer than all the above.
