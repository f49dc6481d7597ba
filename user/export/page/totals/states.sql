-- Each interval's running time, even if none, and its runnable time. The rest was waiting, and the
-- waits that ended in it say for what.
SELECT thread_id, start_ns, end_ns, 'running', '', 0, running_ns, 0, 0, 0 FROM thread_time
WHERE running_ns IS NOT NULL
UNION ALL
SELECT thread_id, start_ns, start_ns, 'runnable', '', 0, runnable_ns, 0, 0, 0 FROM thread_time
WHERE runnable_ns > 0
UNION ALL
SELECT thread_id, time_ns, time_ns, kind, '', 0, total_ns, 0, 0, 0 FROM wait_total
WHERE kind != 'runnable'
