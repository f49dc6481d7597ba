-- view: System calls: their counts, errors and time, and the slowest
-- position: 60
-- unmeasured_by: perf proc
-- empty: No system call blocked. --osrt-event syscall records them all.

-- section: totals System calls
-- rows: 30
SELECT name, sum(count) AS calls, sum(errors) AS errors, sum(total_ns) AS total_ns,
	sum(total_ns) / sum(count) AS mean_ns, max(max_ns) AS max_ns, nullif(sum(bytes), 0) AS bytes
FROM syscall_totals GROUP BY name ORDER BY 4 DESC;

-- section: slowest Slowest calls
-- rows: 10 of many
SELECT s.end_ns - s.start_ns AS call_ns, s.start_ns, s.tid, t.name AS thread, s.name, s.result,
	s.object, s.stack_id, 0 AS estimated
FROM syscalls s JOIN thread t ON t.id = s.thread_id ORDER BY 1 DESC;

-- section: remarks
-- layout: lines
SELECT 'Most calls are counted only if they blocked. --osrt-event syscall counts every call, with '
	|| 'its result.' AS text, 'faint' AS tone
WHERE EXISTS (SELECT 1 FROM wait_total WHERE as_syscall AND syscall IS NOT NULL);
