-- The events of one process's ptrace file, in microseconds.
SELECT t.pid, t.tid, (m.start_ns - (SELECT value FROM session WHERE key = 'start_ns')) / 1e3,
	(m.end_ns - m.start_ns) / 1e3, upper(m.category), nullif(m.name, m.category)
FROM mark m JOIN thread t ON t.id = m.thread_id
WHERE m.source = 'kupl' AND t.process_id = ?1 ORDER BY m.start_ns, m.end_ns DESC;
