-- needs: rank_uses run device_steps
-- own_ns is the time that a rank did not spend waiting for the others. own_queue_ns is the part of it
-- spent waiting for a CPU, and error_ns one standard error from sampling.
WITH covered AS (
	SELECT coalesce(sum(end_ns - start_ns), 0) AS peers_ns FROM trace_cover WHERE class = 'communication'
), device AS (
	-- One step's tasks are those that it launched, even if they ran after it.
	SELECT compute_ns, communication_ns, overlapped_ns, free_ns FROM device_step
	WHERE EXISTS (SELECT 1 FROM session WHERE key = 'apportioned')
	UNION ALL
	SELECT compute_ns, communication_ns, overlapped_ns, free_ns FROM device_total LIMIT 1
)
SELECT rank, u.elapsed_ns, compute_ns, communication_ns, u.runnable_ns, blocked_ns, idle_ns,
	NULL AS overlapped_ns, own_ns, own_queue_ns, sample_ns,
	sqrt(sample_ns * (sample_ns + 1.0 * compute_ns * spinning_ns / (compute_ns + spinning_ns + 1))) AS error_ns
FROM rank_use u, run
UNION ALL
SELECT rank, elapsed_ns, coalesce(compute_ns, elapsed_ns - peers_ns),
	coalesce(nullif(communication_ns, 0), peers_ns), NULL, NULL, free_ns, overlapped_ns,
	elapsed_ns - peers_ns, 0, 0, 0
FROM (SELECT DISTINCT rank FROM rank_thread), run, covered LEFT JOIN device
WHERE rank NOT IN (SELECT rank FROM rank_use);
