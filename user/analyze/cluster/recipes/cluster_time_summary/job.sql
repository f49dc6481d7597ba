-- title: Time by rank
-- position: 2
SELECT rank, elapsed_ns, compute_ns, communication_ns, runnable_ns, blocked_ns, idle_ns
FROM rank_time ORDER BY rank;
