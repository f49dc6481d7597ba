SELECT t.pid, t.tid, t.name AS thread, s.name AS syscall, s.count, s.errors, s.total_ns,
	s.total_ns / s.count AS mean_ns, s.max_ns
FROM syscall_totals s JOIN thread t ON t.id = s.thread_id ORDER BY s.total_ns DESC, t.id
