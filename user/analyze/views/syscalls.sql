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
-- The rows of the view `syscalls`. Going through its joins takes twice as long.
SELECT call_ns, s.start_ns, (SELECT tid FROM thread WHERE id = thread_id) AS tid,
	(SELECT name FROM thread WHERE id = thread_id) AS thread, name, result, object, stack_id, 0 AS estimated
FROM (
	SELECT end_ns - start_ns AS call_ns, start_ns, thread_id, name, result, object, stack_id FROM syscall
	UNION ALL
	SELECT end_ns - start_ns, start_ns, thread_id, syscall, NULL, object, stack_id FROM off_cpu
	WHERE as_syscall AND listed AND syscall IS NOT NULL
) s ORDER BY 1 DESC;

-- section: remarks
-- layout: lines
SELECT 'Most calls are counted only if they blocked. --osrt-event syscall counts every call, with '
	|| 'its result.' AS text, 'faint' AS tone
WHERE EXISTS (SELECT 1 FROM wait_total WHERE as_syscall AND syscall IS NOT NULL);
