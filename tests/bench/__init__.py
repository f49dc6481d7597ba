"""The benchmarks. Each file named *_bench.py adds its own with @benchmark."""
