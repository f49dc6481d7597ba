-- Waits are totalled in the interval where they end.
SELECT w.thread_id, w.time_ns, coalesce(i.end_ns, w.time_ns), coalesce(w.call, w.syscall, w.kind), w.kind, 0,
	w.total_ns, w.count, w.max_ns, 0
FROM wait_total w LEFT JOIN thread_time i ON i.thread_id = w.thread_id AND i.start_ns = w.time_ns
WHERE w.kind != 'runnable'
