-- needs: steps
-- A device's kernels, collectives and copies, each with the call that launched it. A device works
-- behind its host, so a task belongs to the step of its launch, and narrowing goes by that too and
-- never cuts it.
CREATE TEMP TABLE launch (link INTEGER PRIMARY KEY, host_id INTEGER, launch_ns INTEGER);

INSERT OR IGNORE INTO launch
SELECT link, thread_id, start_ns FROM (SELECT 1 FROM session WHERE key = 'trace') CROSS JOIN main.mark
WHERE link > 0 AND category IN ('cuda_runtime', 'cuda_driver', 'Runtime')
UNION ALL
SELECT link, host_id, launch_ns FROM ascend_task;

CREATE TEMP TABLE host_step AS
SELECT number, min(start_ns) AS start_ns, max(end_ns) AS end_ns FROM step GROUP BY number;
CREATE INDEX temp.host_step_time ON host_step (start_ns);

CREATE TEMP TABLE device_task AS
WITH task AS (
	SELECT link, name, start_ns, end_ns, host_id, launch_ns, category GLOB 'npu_*' AS is_ascend,
		CASE WHEN category IN ('kernel', 'Kernel') THEN
			iif(name LIKE 'nccl%' OR name LIKE 'rccl%' OR name LIKE 'void nccl%', 'collective', 'kernel')
		WHEN category IN ('npu_kernel', 'npu_collective') THEN substr(category, 5)
		ELSE 'copy' END AS role,
		iif(category = 'npu_copy', start_ns, coalesce(launch_ns, start_ns)) AS placed_ns
	FROM (SELECT 1 FROM session WHERE key = 'trace') CROSS JOIN main.mark LEFT JOIN launch USING (link)
	WHERE source = 'trace' AND kind = 'range' AND category IN ('kernel', 'Kernel', 'gpu_memcpy',
		'gpu_memset', 'Memcpy', 'Memset', 'npu_kernel', 'npu_collective', 'npu_copy')
)
SELECT link, role, name, start_ns, end_ns, end_ns - start_ns AS duration_ns, host_id, launch_ns,
	is_ascend, (
		SELECT iif(placed_ns <= s.end_ns, number, NULL) FROM host_step s WHERE s.start_ns <= placed_ns
		ORDER BY s.start_ns DESC LIMIT 1
	) AS step
FROM task
WHERE NOT EXISTS (SELECT 1 FROM session WHERE key = 'apportioned') OR (
	placed_ns >= (SELECT value + 0 FROM session WHERE key = 'start_ns')
	AND placed_ns < (SELECT value + 0 FROM session WHERE key = 'end_ns'));

DROP TABLE launch;

-- The one rank of a trace.
CREATE TEMP VIEW trace_rank AS
SELECT coalesce((SELECT max(rank) FROM main.process), (SELECT value + 0 FROM session WHERE key = 'rank'), -1)
	AS rank;
