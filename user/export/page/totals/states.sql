-- Each interval's running time, even if none, its runnable time, and any that was not traced. The
-- rest was waiting, and the waits that ended in it say for what.
SELECT thread_id, start_ns, end_ns, 'running', '', 0, running_ns, 0, 0, 0 FROM thread_time
WHERE running_ns IS NOT NULL
UNION ALL
SELECT thread_id, start_ns, start_ns, 'runnable', '', 0, runnable_ns, 0, 0, 0 FROM thread_time
WHERE runnable_ns > 0
UNION ALL
SELECT thread_id, start_ns, start_ns, 'untraced', '', 0,
	end_ns - start_ns - running_ns - coalesce(runnable_ns, 0) - coalesce(waiting_ns, 0) AS untraced_ns, 0, 0, 0
FROM thread_time WHERE untraced_ns > 0
UNION ALL
SELECT thread_id, time_ns, time_ns, kind, '', 0, total_ns - coalesce(short_ns, 0) AS listed_ns, 0, 0, 0
FROM wait_total WHERE kind != 'runnable' AND listed_ns > 0
UNION ALL
SELECT thread_id, time_ns, time_ns, kind, 'short', 0, short_ns, 0, 0, 0 FROM wait_total
WHERE kind != 'runnable' AND short_ns > 0
