SELECT rank, after_start_ns, idle_ns, reason FROM gathered ORDER BY idle_ns DESC, rank;
