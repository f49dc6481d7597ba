INSERT INTO temp.io_total (thread_id, time_ns, object, type, deleted, call, count, errors, bytes,
	total_ns, wait_ns)
SELECT s.thread_id, kept_from(s.time_ns), s.object, s.type, s.deleted, s.call,
	round(s.count * i.time_share), round(s.errors * i.time_share), round(s.bytes * i.time_share),
	round(s.total_ns * i.time_share), round(s.wait_ns * i.time_share)
FROM main.io_total s CROSS JOIN kept_interval i ON i.thread_id = s.thread_id AND i.start_ns = s.time_ns
WHERE i.time_share > 0;
