SELECT c.thread_id, c.time_ns, coalesce(i.end_ns, c.time_ns), c.name, '', 0,
	c.total_ns, c.count, c.max_ns, 0
FROM call_total c LEFT JOIN thread_time i ON i.thread_id = c.thread_id AND i.start_ns = c.time_ns
