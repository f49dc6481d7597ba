-- The idle part of each row of waits.sql, by the thread's share for that kind of wait.
SELECT w.thread_id, min(w.time_ns, coalesce(i.end_ns, w.time_ns) - w.total_ns),
	coalesce(i.end_ns, w.time_ns), coalesce(w.call, w.syscall, w.kind), w.kind, 0,
	CAST(w.total_ns * idle_share AS INTEGER), 0, 0, 0
FROM wait_total w LEFT JOIN thread_time i ON i.thread_id = w.thread_id AND i.start_ns = w.time_ns
JOIN (
	SELECT thread_id, state, 1.0 * sum(total_ns * is_idle) / sum(total_ns) AS idle_share
	FROM classed_stack_time GROUP BY 1, 2
) s ON s.thread_id = w.thread_id AND s.state = w.kind
WHERE idle_share > 0
