-- view: Who waited for whom: the thread, timer or interrupt that ended each wait
-- position: 80
-- unmeasured_by: perf proc
-- empty: No wait was recorded.

-- A sampled wait stands for the short waits around it. The waits are summed before they get names,
-- as there may be millions.
CREATE TEMP TABLE waking AS
SELECT o.thread_id, o.kind, o.stack_id, o.waker_stack_id, o.is_sample, o.wait_ns, o.waits,
	CASE
		WHEN o.unfinished THEN '(still waiting)'
		WHEN o.waker_kind IS NULL THEN '(unknown)'
		WHEN o.waker_kind != 'thread' THEN '(' || o.waker_kind || ')'
		ELSE coalesce(w.name, o.waker_name, '(not traced)')
	END AS waker,
	nullif(o.waker_tid, 0) AS waker_tid,
	iif((o.thread_id, o.kind, coalesce(o.stack_id, 0)) IN (SELECT thread_id, state, stack_id FROM idle_wait),
		'yes', NULL) AS idle
FROM (
	SELECT thread_id, kind, stack_id, waker_stack_id, unfinished, waker_kind, waker_id, waker_name, waker_tid,
		max(NOT listed AND wait_weight_ns != woken_ns - start_ns) AS is_sample,
		sum(iif(listed, woken_ns - start_ns, wait_weight_ns)) AS wait_ns, count(*) AS waits
	FROM off_cpu WHERE kind != 'runnable' AND iif(listed, waker_kind IS NOT 'timer', wait_weight_ns > 0)
	GROUP BY thread_id, stack_id, waker_stack_id, waker_id, waker_tid, unfinished, kind, waker_kind, waker_name
	UNION ALL
	-- There is no more to tell of a timer, so the groups' sums do.
	SELECT thread_id, kind, stack_id, NULL, unfinished, waker_kind, NULL, NULL, NULL, 0, wait_ns, count
	FROM off_cpu_group WHERE kind != 'runnable' AND listed AND waker_kind = 'timer'
) o LEFT JOIN main.thread w ON w.id = o.waker_id;

-- section: threads Who waited for whom
-- rows: 20
SELECT sum(w.wait_ns) AS wait_ns, t.name AS waiter, t.tid, w.kind, w.idle, w.waker, w.waker_tid,
	sum(w.waits) AS waits_seen, max(w.is_sample) AS estimated
FROM waking w JOIN thread t ON t.id = w.thread_id
GROUP BY w.thread_id, w.kind, w.idle, w.waker, w.waker_tid ORDER BY w.idle, w.waker = '(still waiting)', 1 DESC;

-- section: stacks Where
-- rows: 8
SELECT sum(w.wait_ns) AS wait_ns, t.name AS waiter, w.kind, w.idle, w.waker, w.stack_id AS waiter_stack_id,
	CASE WHEN w.waker_tid IS NOT NULL OR w.waker = '(interrupt)' THEN w.waker_stack_id END
		AS waker_stack_id,
	max(w.is_sample) AS estimated
FROM waking w JOIN thread t ON t.id = w.thread_id
WHERE w.stack_id IS NOT NULL
GROUP BY t.name, w.kind, w.idle, w.waker, w.stack_id, 7 ORDER BY w.idle, w.waker = '(still waiting)', 1 DESC;
