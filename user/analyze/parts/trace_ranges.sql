-- The ranges of an imported trace, each with the part that it plays. `overview` is what only sums
-- up other ranges.
CREATE TEMP TABLE trace_range AS
SELECT m.thread_id, t.process_id, m.start_ns, m.end_ns, m.end_ns - m.start_ns AS duration_ns,
	-- The loader's name tells how it is set up, which must not keep two runs from matching.
	iif(m.name GLOB 'enumerate(DataLoader)*', 'enumerate(DataLoader)', m.name) AS name,
	m.shape, m.site, m.bytes, m.link,
	CASE
	WHEN m.category IN ('kernel', 'Kernel') THEN
		iif(m.name LIKE 'nccl%' OR m.name LIKE 'rccl%' OR m.name LIKE 'void nccl%',
			'collective', 'kernel')
	WHEN m.category IN ('npu_kernel', 'npu_collective') THEN substr(m.category, 5)
	WHEN m.category IN ('gpu_memcpy', 'gpu_memset', 'Memcpy', 'Memset', 'npu_copy') THEN 'copy'
	WHEN m.category IN ('Trace', 'gpu_user_annotation', 'cuda_sync')
		OR p.name IN ('Overlap Analysis', 'Ascend Hardware', 'HCCL', 'Communication') THEN 'overview'
	WHEN m.category IN ('cuda_runtime', 'cuda_driver', 'Runtime') OR p.name = 'CANN'
		OR m.name GLOB 'AscendCL@*' OR m.name GLOB 'Node@*' OR m.name GLOB 'Runtime@*' THEN
		iif(m.name GLOB '*Synchronize*', 'sync', 'runtime')
	WHEN m.name GLOB 'aten::*' THEN 'operator'
	WHEN m.name GLOB 'enumerate(DataLoader)*' THEN 'loader'
	WHEN lower(rtrim(m.name, '0123456789 #_-:')) IN ('profilerstep', 'step', 'iteration')
		THEN 'step'
	WHEN m.name GLOB '[nh]ccl:*' OR m.name GLOB 'gloo:*' OR m.name GLOB 'mpi:*'
		OR m.name GLOB 'MPI_*' THEN 'communication'
	WHEN m.category IN ('GC', 'gc') OR p.name = 'Python GC'
		OR m.name IN ('GC', 'Python GC', 'MinorGC', 'MajorGC') THEN 'gc'
	WHEN m.category IN ('cpu_op', 'Operator') THEN 'operator'
	WHEN m.category IN ('enqueue', 'dequeue') THEN 'runtime'
	ELSE 'other'
	END AS role
FROM (SELECT 1 FROM session WHERE key = 'trace') CROSS JOIN mark m
CROSS JOIN thread t ON t.id = m.thread_id CROSS JOIN process p ON p.id = t.process_id
WHERE m.source = 'trace' AND m.kind = 'range';

CREATE INDEX temp.trace_range_role ON trace_range (role, start_ns)
WHERE role NOT IN ('operator', 'runtime', 'other');

-- The time that each class of ranges covers, as stretches that do not overlap. `device` is
-- kernels, collectives and copies together, but Ascend's tools count a copy as free time. A trace with no collectives on a device communicates
-- in the host's calls.
CREATE TEMP TABLE trace_cover AS
WITH class (role, class) AS (
	VALUES ('kernel', 'compute'), ('kernel', 'device'),
		('collective', 'device'), ('collective', 'communication'), ('loader', 'loader'),
		('gc', 'gc'), ('sync', 'sync')
	UNION ALL
	SELECT 'copy', 'device' WHERE NOT EXISTS (SELECT 1 FROM ascend_task)
	UNION ALL
	SELECT 'communication', 'communication'
	WHERE NOT EXISTS (SELECT 1 FROM trace_range WHERE role = 'collective')
), reach AS (
	SELECT class, start_ns, max(end_ns) OVER (
		PARTITION BY class ORDER BY start_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
	) AS reached_ns, end_ns
	FROM class CROSS JOIN trace_range r USING (role)
	WHERE r.role NOT IN ('operator', 'runtime', 'other')
)
SELECT class, max(start_ns, coalesce(reached_ns, start_ns)) AS start_ns, end_ns
FROM reach WHERE reached_ns IS NULL OR end_ns > reached_ns;

CREATE INDEX temp.trace_cover_time ON trace_cover (class, start_ns, end_ns);

-- How a device spent the time from its first task to its last. No row if there is none.
CREATE TEMP VIEW device_total AS
WITH covered AS (
	SELECT sum(iif(class = 'compute', end_ns - start_ns, 0)) AS compute_ns,
		sum(iif(class = 'device', end_ns - start_ns, 0)) AS busy_ns,
		sum(iif(class = 'communication', end_ns - start_ns, 0))
			* EXISTS (SELECT 1 FROM trace_range WHERE role = 'collective') AS communication_ns,
		max(end_ns) FILTER (WHERE class = 'device') - min(start_ns) FILTER (WHERE class = 'device') AS span_ns
	FROM trace_cover
), both AS (
	SELECT coalesce(sum(max(0, min(k.end_ns, c.end_ns) - max(k.start_ns, c.start_ns))), 0) AS overlapped_ns
	FROM trace_cover c CROSS JOIN trace_cover k
	WHERE c.class = 'communication' AND k.class = 'compute' AND k.start_ns < c.end_ns
		AND k.start_ns >= coalesce((
			SELECT max(start_ns) FROM trace_cover WHERE class = 'compute' AND start_ns <= c.start_ns
		), c.start_ns) AND EXISTS (SELECT 1 FROM trace_range WHERE role = 'collective')
)
SELECT span_ns, compute_ns, communication_ns, overlapped_ns, communication_ns - overlapped_ns AS exposed_ns,
	span_ns - busy_ns AS free_ns
FROM covered, both WHERE span_ns IS NOT NULL;

-- Where in the user's code a range was opened, from PyTorch's "file(line): function".
CREATE TEMP VIEW trace_site AS
SELECT id, name, substr(site, instr(site, '): ') + 3) AS function,
	substr(stem, 1, length(stem) - 1) AS file, CAST(substr(site, length(stem) + 1) AS INTEGER) AS line
FROM (
	SELECT rowid AS id, *, rtrim(substr(site, 1, instr(site, '): ') - 1), '0123456789') AS stem
	FROM trace_range WHERE site IS NOT NULL
);
