-- needs: communication run
-- own_ns is the time that a rank did not spend waiting for the others. One that uses no known
-- library is taken to wait for them wherever it is idle.
WITH divided AS (
	SELECT rank, elapsed_ns, total_ns, CASE
		WHEN stack_id IN (SELECT stack_id FROM communication_stack) THEN 'communication'
		WHEN state IN ('running', 'runnable') THEN state
		WHEN state IN ('cond', 'barrier', 'semaphore', 'futex', 'poll') THEN 'idle'
		ELSE 'blocked' END AS use
	FROM rank_lead JOIN spent USING (thread_id)
), summed AS (
	SELECT rank, elapsed_ns, sum(total_ns * (use = 'running')) AS compute_ns,
		sum(total_ns * (use = 'communication')) AS communication_ns,
		sum(total_ns * (use = 'runnable')) AS runnable_ns,
		sum(total_ns * (use = 'blocked')) AS blocked_ns, sum(total_ns * (use = 'idle')) AS idle_ns
	FROM divided GROUP BY rank
), covered AS (
	SELECT sum(end_ns - start_ns) FILTER (WHERE class = 'compute') AS compute_ns,
		coalesce(sum(end_ns - start_ns) FILTER (WHERE class = 'communication'), 0) AS peers_ns,
		sum(end_ns - start_ns) FILTER (WHERE class = 'device') AS device_ns
	FROM trace_cover
)
SELECT *, compute_ns + runnable_ns + blocked_ns + iif(communication_ns, idle_ns, 0) AS own_ns
FROM summed
UNION ALL
SELECT rank, elapsed_ns, coalesce(compute_ns, elapsed_ns - peers_ns), peers_ns, NULL, NULL,
	elapsed_ns - device_ns, elapsed_ns - peers_ns
FROM (SELECT DISTINCT rank FROM rank_thread), run, covered
WHERE rank NOT IN (SELECT rank FROM summed);
