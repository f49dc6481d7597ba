-- title: Time by rank
-- position: 2
-- gathers: rank_device_step rank_collective
-- tables: ClusterTimeSummary
SELECT rank, elapsed_ns, compute_ns, communication_ns, runnable_ns, blocked_ns, idle_ns, overlapped_ns
FROM rank_time ORDER BY rank;
