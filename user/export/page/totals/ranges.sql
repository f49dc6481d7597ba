-- The ranges of an imported trace, by the part that they play.
SELECT thread_id, start_ns, coalesce(end_ns, start_ns), name, role, 0, duration_ns, 1, duration_ns, 0
FROM trace_range
