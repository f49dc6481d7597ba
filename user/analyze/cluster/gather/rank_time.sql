-- needs: communication run device_steps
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
	SELECT coalesce(sum(end_ns - start_ns), 0) AS peers_ns FROM trace_cover WHERE class = 'communication'
), device AS (
	-- One step's tasks are those that it launched, even if they ran after it.
	SELECT compute_ns, communication_ns, overlapped_ns, free_ns FROM device_step
	WHERE EXISTS (SELECT 1 FROM session WHERE key = 'apportioned')
	UNION ALL
	SELECT compute_ns, communication_ns, overlapped_ns, free_ns FROM device_total LIMIT 1
)
SELECT *, NULL AS overlapped_ns,
	compute_ns + runnable_ns + blocked_ns + iif(communication_ns, idle_ns, 0) AS own_ns
FROM summed
UNION ALL
SELECT rank, elapsed_ns, coalesce(compute_ns, elapsed_ns - peers_ns),
	coalesce(nullif(communication_ns, 0), peers_ns), NULL, NULL, free_ns, overlapped_ns,
	elapsed_ns - peers_ns
FROM (SELECT DISTINCT rank FROM rank_thread), run, covered LEFT JOIN device
WHERE rank NOT IN (SELECT rank FROM summed);
