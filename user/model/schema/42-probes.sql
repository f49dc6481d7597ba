-- What uprobes and OpenMP's tool interface add to call_total and parallel_region.

-- Calls that are in call_total's count and not in its times, as their return was not seen.
CREATE TABLE untimed_call (thread_id INTEGER, time_ns INTEGER, name TEXT, count INTEGER);

-- A thread's share of a parallel region: from entering it to reaching its closing barrier.
CREATE TABLE region_member (region_id INTEGER, thread_id INTEGER, start_ns INTEGER, end_ns INTEGER);
