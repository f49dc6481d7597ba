-- As in the view syscall_totals, a call that blocked while no hook was on is known by its wait.
SELECT s.thread_id, s.time_ns, coalesce(i.end_ns, s.time_ns), s.name, s.source, 0, s.total_ns, s.count,
	s.max_ns, s.errors
FROM (
	SELECT thread_id, time_ns, name, '' AS source, total_ns, count, max_ns, errors FROM syscall_total
	UNION ALL
	SELECT thread_id, time_ns, syscall, 'wait', total_ns, count, max_ns, 0 FROM wait_total
	WHERE as_syscall AND syscall IS NOT NULL
) s LEFT JOIN thread_time i ON i.thread_id = s.thread_id AND i.start_ns = s.time_ns
