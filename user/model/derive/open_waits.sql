-- A thread's last open wait is still going on unless its end was listed, the thread has run
-- since, or the totals already hold the time.
CREATE TEMP TABLE unfinished_wait AS
SELECT w.*, max(w.start_ns, t.start_ns) AS from_ns, t.end_ns,
	t.end_ns - max(w.start_ns, t.start_ns) AS length_ns,
	t.end_ns - w.start_ns >= coalesce(w.threshold_ns, 0) AS listed,
	(SELECT max(start_ns) FROM thread_time WHERE thread_id = t.id) AS interval_ns
FROM thread t CROSS JOIN open_wait w ON w.thread_id = t.id
	AND w.start_ns = (SELECT max(start_ns) FROM open_wait WHERE thread_id = t.id)
WHERE t.end_ns > max(w.start_ns, t.start_ns)
	AND NOT EXISTS (SELECT 1 FROM off_cpu WHERE thread_id = t.id
		AND start_ns >= max(w.start_ns, t.start_ns))
	AND NOT EXISTS (SELECT 1 FROM thread_time WHERE thread_id = t.id AND start_ns > w.start_ns
		AND running_ns > 0)
	AND t.waiting_ns - (SELECT total(total_ns) FROM wait_total WHERE thread_id = t.id)
		>= (t.end_ns - max(w.start_ns, t.start_ns)) / 2;

INSERT INTO off_cpu (thread_id, start_ns, woken_ns, end_ns, kind, syscall, address, object,
	stack_id, listed, as_syscall, unfinished, wait_weight_ns, queue_weight_ns, owner_id, timed)
SELECT thread_id, from_ns, end_ns, end_ns, kind, syscall, address, object, stack_id, listed,
	as_syscall, 1, iif(listed, 0, length_ns), 0, owner_id, timed
FROM unfinished_wait;

INSERT INTO wait_total (thread_id, time_ns, kind, syscall, address, as_syscall, count, total_ns,
	max_ns, short_ns)
SELECT thread_id, interval_ns, kind, syscall, address, as_syscall, 1, length_ns, length_ns,
	iif(listed, 0, length_ns)
FROM unfinished_wait;

DROP TABLE unfinished_wait;
