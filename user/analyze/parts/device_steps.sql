-- needs: device_tasks
-- How a device spent each step. Tasks that overlap count once. `step` is NULL if there are none.
-- Free time is between the step's first task and its last. Each vendor's own tools decide whether a
-- copy is work: on a GPU it is, and on Ascend it is not.
CREATE TEMP TABLE device_step AS
WITH reach AS (
	SELECT *, role != 'copy' OR NOT is_ascend AS is_work,
		max(end_ns) FILTER (WHERE role = 'kernel') OVER earlier AS kernels_ns,
		max(end_ns) FILTER (WHERE role = 'collective') OVER earlier AS collectives_ns,
		max(end_ns) OVER earlier AS any_ns
	FROM device_task WHERE step IS NOT NULL OR NOT EXISTS (SELECT 1 FROM host_step)
	WINDOW earlier AS (PARTITION BY step ORDER BY start_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
), added AS (
	SELECT *, max(start_ns, coalesce(kernels_ns, start_ns)) AS after_kernels_ns,
		max(start_ns, coalesce(collectives_ns, start_ns)) AS after_collectives_ns
	FROM reach
), summed AS (
	SELECT step, max(is_ascend) AS is_ascend, min(start_ns) FILTER (WHERE is_work) AS first_ns,
		max(end_ns) FILTER (WHERE is_work) AS last_ns,
		sum(iif(role = 'kernel', max(0, end_ns - after_kernels_ns), 0)) AS compute_ns,
		sum(iif(role = 'collective', max(0, end_ns - after_collectives_ns), 0)) AS communication_ns,
		sum(iif(role = 'copy', 0, max(0, end_ns - max(after_kernels_ns, after_collectives_ns)))) AS either_ns,
		sum(max(0, end_ns - max(start_ns, coalesce(any_ns, start_ns)))) AS busy_ns,
		sum(iif(role = 'copy', duration_ns, 0)) AS copy_ns,
		sum(iif(name GLOB 'hcom_receive*', duration_ns, 0)) AS bubble_ns
	FROM added GROUP BY step HAVING first_ns IS NOT NULL
), extended AS (
	-- Ascend's text form gives the gap before the next step to the step in which it begins.
	SELECT *, iif(is_ascend AND last_ns < end_ns
			AND NOT EXISTS (SELECT 1 FROM session WHERE key = 'importer' AND value = 'msprof'),
		max(last_ns, coalesce(lead(first_ns) OVER (ORDER BY first_ns), (
			SELECT min(start_ns) FROM main.mark
			WHERE category IN ('npu_kernel', 'npu_collective') AND start_ns >= last_ns
		), last_ns)), last_ns) AS until_ns
	FROM summed LEFT JOIN host_step ON number = step
)
SELECT step, is_ascend, end_ns - start_ns AS host_ns, until_ns - first_ns AS span_ns, compute_ns,
	communication_ns, compute_ns + communication_ns - either_ns AS overlapped_ns,
	either_ns - compute_ns AS exposed_ns,
	until_ns - first_ns - iif(is_ascend, either_ns, busy_ns) AS free_ns, copy_ns,
	busy_ns - either_ns AS exposed_copy_ns, bubble_ns,
	first_ns - coalesce(start_ns, (SELECT min(start_ns) FROM mark WHERE category = 'cpu_op')) AS preparing_ns
FROM extended;
