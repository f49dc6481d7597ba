-- The start of the interval of thread ?1 that holds the moment before ?2, and the share of its time
-- between recorded stretches that went to waits too short to be recorded.
SELECT i.start_ns, (
	SELECT (i.waiting_ns - total(p.woken_ns - p.start_ns)) /
		(i.end_ns - i.start_ns - total(p.end_ns - p.start_ns))
	FROM off_cpu_piece p WHERE p.thread_id = i.thread_id AND p.interval_ns = i.start_ns)
FROM thread_time i WHERE i.thread_id = ?1 AND i.start_ns < ?2
ORDER BY i.start_ns DESC LIMIT 1;
