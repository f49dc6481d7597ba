-- A range stays one row, from the first span that it meets to the last.
INSERT INTO temp.mark
SELECT * FROM main.mark
WHERE (thread_id IS NULL OR thread_id IN kept_thread)
	AND (kept_at(start_ns) OR kind != 'instant' AND kept_ns(start_ns, coalesce(end_ns, 1 << 62)));

UPDATE temp.mark SET start_ns = kept_from(start_ns), end_ns = kept_until(end_ns)
WHERE kind != 'instant' AND end_ns IS NOT start_ns
	AND (start_ns != kept_from(start_ns) OR end_ns != kept_until(end_ns));
