-- A range that never ended is counted, but has no length.
SELECT thread_id, start_ns, coalesce(end_ns, start_ns), name, domain, 0,
	end_ns - start_ns, 1, end_ns - start_ns, 0
FROM mark
