SELECT t.pid, t.tid, t.name AS thread, w.kind, w.count, w.total_ns,
	w.total_ns / w.count AS mean_ns, w.max_ns
FROM wait_totals w JOIN thread t ON t.id = w.thread_id
WHERE w.kind != 'runnable' ORDER BY w.total_ns DESC, t.id
