-- view: What the threads waited for, and where
-- position: 50
-- unmeasured_by: perf proc
-- needs: wait_places wait_counts
-- empty: No wait was recorded.

-- section: kinds Waits by kind
-- note: every wait, however short
SELECT kind, coalesce(call, syscall) AS call, sum(count) AS waits, sum(total_ns) AS total_ns,
	sum(total_ns) / sum(count) AS mean_ns, max(max_ns) AS max_ns,
	count(DISTINCT thread_id) AS threads, CAST(total(total_ns * idle_share) AS INTEGER) AS idle_ns,
	1 AS idle_estimated
FROM wait_total LEFT JOIN (
	SELECT thread_id, state AS kind, 1.0 * sum(total_ns * is_idle) / sum(total_ns) AS idle_share FROM spent GROUP BY 1, 2
) USING (thread_id, kind) WHERE kind != 'runnable'
GROUP BY 1, 2 ORDER BY sum(total_ns) - idle_ns DESC, 4 DESC;

-- section: places Where
-- note: blocked first, and then idle
-- rows: 10
SELECT wait_ns, 100.0 * wait_ns / sum(wait_ns) OVER () AS share_pct, nullif(waits, 0) AS waits,
	wait_ns / waits AS mean_ns, p.kind, iif(p.is_idle, 'yes', NULL) AS idle, threads,
	coalesce(p.place, '(no stack)') AS place, stack_id, estimated
FROM wait_place p LEFT JOIN wait_count c ON c.kind = p.kind AND c.is_idle = p.is_idle AND c.place IS p.place
ORDER BY p.is_idle, p.kind IN ('join', 'child'), wait_ns DESC;

-- section: objects Files and sockets
-- note: listed waits and calls only
-- rows: 10
WITH moved AS MATERIALIZED (
	SELECT object, name AS call, sum(max(result, 0)) AS bytes FROM syscall
	WHERE object IS NOT NULL AND name IN (SELECT name FROM syscall_total WHERE bytes > 0) GROUP BY 1, 2
)
SELECT total_ns, idle_ns, waits, max_ns, bytes, call, object, 0 AS estimated FROM (
	SELECT sum(wait_ns) AS total_ns, sum(count) AS waits, max(max_ns) AS max_ns, coalesce(call, syscall) AS call, object,
		sum(wait_ns * ((thread_id, kind, coalesce(stack_id, 0)) IN (SELECT thread_id, state, stack_id FROM idle_wait)))
			AS idle_ns
	FROM off_cpu_group WHERE listed AND kind != 'runnable' AND object IS NOT NULL AND address IS NULL GROUP BY 5, 4
) LEFT JOIN moved USING (object, call) ORDER BY total_ns - idle_ns DESC, 1 DESC;

-- section: longest Longest waits
-- rows: 10 of many
-- The rows of the view `waits`. Going through its joins is slower.
SELECT woken_ns - start_ns AS wait_ns, start_ns, (SELECT tid FROM thread WHERE id = thread_id) AS tid,
	(SELECT name FROM thread WHERE id = thread_id) AS thread, kind, coalesce(call, syscall) AS call,
	coalesce(object, (
		SELECT v.name FROM thread t JOIN variable v USING (process_id) WHERE t.id = o.thread_id AND v.address = o.address
	)) AS object,
	CASE WHEN unfinished THEN 'no' END AS ended,
	iif((thread_id, kind, coalesce(stack_id, 0)) IN (SELECT thread_id, state, stack_id FROM idle_wait), 'yes', NULL) AS idle,
	stack_id, 0 AS estimated
FROM off_cpu o WHERE listed AND kind != 'runnable' ORDER BY idle, kind IN ('join', 'child'), 1 DESC;
