-- What uprobes add to call_total.

-- Calls that are in call_total's count and not in its times, as their return was not seen.
CREATE TABLE untimed_call (thread_id INTEGER, time_ns INTEGER, name TEXT, count INTEGER);
