INSERT INTO temp.call_total (thread_id, time_ns, name, count, total_ns, min_ns, max_ns)
SELECT c.thread_id, kept_from(c.time_ns), c.name, round(c.count * i.time_share),
	round(c.total_ns * i.time_share), c.min_ns, c.max_ns
FROM main.call_total c CROSS JOIN kept_interval i ON i.thread_id = c.thread_id
	AND i.start_ns = (SELECT max(start_ns) FROM main.thread_time
		WHERE thread_id = c.thread_id AND start_ns <= c.time_ns)
WHERE round(c.count * i.time_share) > 0;
