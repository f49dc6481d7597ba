-- A range that never ended is counted, but has no length.
SELECT thread_id, start_ns, coalesce(end_ns, start_ns), name, domain, 0,
	end_ns - start_ns, 1, end_ns - start_ns, 0
FROM mark
WHERE source IS NOT 'trace' OR kind != 'range' OR thread_id IS NULL
	OR NOT EXISTS (SELECT 1 FROM session WHERE key = 'trace')
