INSERT INTO temp.syscall_total (thread_id, time_ns, name, count, errors, total_ns, min_ns, max_ns,
	bytes)
SELECT s.thread_id, kept_from(s.time_ns), s.name, round(s.count * i.time_share),
	round(s.errors * i.time_share), round(s.total_ns * i.time_share), s.min_ns, s.max_ns,
	round(s.bytes * i.time_share)
FROM main.syscall_total s CROSS JOIN kept_interval i ON i.thread_id = s.thread_id
	AND i.start_ns = (SELECT max(start_ns) FROM main.thread_time
		WHERE thread_id = s.thread_id AND start_ns <= s.time_ns)
WHERE round(s.count * i.time_share) > 0;
