UPDATE process SET start_ns = t.start_ns, end_ns = t.end_ns
FROM (
	SELECT process_id, min(start_ns) AS start_ns, max(end_ns) AS end_ns FROM thread
	WHERE start_ns IS NOT NULL GROUP BY process_id
) t
WHERE t.process_id = process.id;
