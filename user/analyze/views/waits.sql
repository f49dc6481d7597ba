-- view: What the threads waited for, and where
-- position: 50
-- unmeasured_by: perf proc
-- needs: wait_places
-- empty: No wait was recorded.

-- section: kinds Waits by kind
-- note: every wait, however short
SELECT kind, coalesce(call, syscall) AS call, sum(count) AS waits, sum(total_ns) AS total_ns,
	sum(total_ns) / sum(count) AS mean_ns, max(max_ns) AS max_ns,
	count(DISTINCT thread_id) AS threads
FROM wait_total WHERE kind != 'runnable'
GROUP BY 1, 2 ORDER BY 4 DESC;

-- section: places Where
-- rows: 10
SELECT wait_ns, 100.0 * wait_ns / sum(wait_ns) OVER () AS share_pct, kind, threads,
	coalesce(place, '(no stack)') AS place, stack_id, estimated
FROM wait_place ORDER BY wait_ns DESC;

-- section: objects Files and sockets
-- note: listed waits and calls only
-- rows: 10
WITH moved AS MATERIALIZED (
	SELECT object, name AS call, sum(max(result, 0)) AS bytes FROM syscall
	WHERE object IS NOT NULL AND name IN (SELECT name FROM syscall_total WHERE bytes > 0) GROUP BY 1, 2
)
SELECT total_ns, waits, max_ns, bytes, call, object, 0 AS estimated FROM (
	SELECT sum(end_ns - start_ns) AS total_ns, count(*) AS waits, max(end_ns - start_ns) AS max_ns,
		call, object
	FROM waits WHERE object IS NOT NULL AND address IS NULL GROUP BY object, call
) LEFT JOIN moved USING (object, call) ORDER BY 1 DESC;

-- section: longest Longest waits
-- rows: 10
SELECT w.end_ns - w.start_ns AS wait_ns, w.start_ns, w.tid, t.name AS thread, w.kind, w.call,
	w.object, CASE WHEN w.unfinished THEN 'no' END AS ended, w.stack_id, 0 AS estimated
FROM waits w JOIN thread t ON t.id = w.thread_id ORDER BY 1 DESC;
