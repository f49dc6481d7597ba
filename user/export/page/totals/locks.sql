SELECT w.thread_id, w.time_ns,
	coalesce(i.end_ns, w.time_ns), l.name, printf('%s at 0x%x in %d', l.kind, w.address, t.pid), 0,
	w.total_ns, w.count, w.max_ns, 0
FROM wait_total w CROSS JOIN thread t ON t.id = w.thread_id
CROSS JOIN lock l ON l.process_id = t.process_id AND l.address = w.address
LEFT JOIN thread_time i ON i.thread_id = w.thread_id AND i.start_ns = w.time_ns
WHERE w.kind = 'lock'
