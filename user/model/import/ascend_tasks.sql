-- Gives each task in a trace of an Ascend device its category, and the operator that launched it.
-- It leaves the temporary table `task` to its caller.
CREATE TEMP TABLE ascend_thread AS
SELECT t.id, p.name = 'Ascend Hardware' AS is_stream, t.name GLOB 'Group *Communication' AS is_group
FROM thread t JOIN process p ON p.id = t.process_id
WHERE p.name IN ('Ascend Hardware', 'HCCL', 'Communication');

-- The profiler's own account of when the device computed, if the trace has it.
CREATE TEMP TABLE computing (start_ns INTEGER PRIMARY KEY, end_ns INTEGER);

INSERT INTO computing
SELECT start_ns, max(max(end_ns)) OVER (ORDER BY start_ns) FROM mark
WHERE name = 'Computing' AND thread_id IN (
	SELECT t.id FROM thread t JOIN process p ON p.id = t.process_id WHERE p.name = 'Overlap Analysis'
) GROUP BY start_ns;

-- A task that is no kernel has its type for a name, or a type that only moves data or signals.
-- Times in a trace are rounded, so the account may be a microsecond off.
CREATE TEMP TABLE task AS
SELECT m.rowid AS id, thread_id, start_ns, name, coalesce(m.link, -(1 << 40) - m.rowid) AS link, CASE
	WHEN NOT is_stream THEN 'npu_collective'
	WHEN name GLOB 'MEMCPY*' THEN 'npu_copy'
	WHEN name = task_type OR name LIKE 'hcom%' OR name GLOB '*AicpuKernel'
		OR name IN ('SDMA', 'Write Value') OR name LIKE 'notify_wait' OR name LIKE 'notify_record'
		OR name GLOB 'EVENT_*' OR name GLOB 'PROFILING_*'
		OR (task_type GLOB '*_SQE' AND task_type NOT GLOB 'DSA*' AND name = upper(name))
		THEN NULL
	WHEN EXISTS (SELECT 1 FROM computing) AND m.end_ns - 1000 > coalesce((
		SELECT c.end_ns FROM computing c WHERE c.start_ns <= m.start_ns + 1000
		ORDER BY c.start_ns DESC LIMIT 1
	), 0) THEN NULL
	ELSE 'npu_kernel' END AS category
FROM mark m CROSS JOIN ascend_thread t ON t.id = m.thread_id LEFT JOIN ascend_task USING (link)
WHERE m.kind = 'range' AND m.source = 'trace' AND m.category IS NULL
	AND (is_stream OR is_group OR name LIKE 'hcom%');

DELETE FROM task WHERE category IS NULL;
UPDATE mark SET category = task.category, link = task.link FROM task WHERE task.id = mark.rowid;
INSERT OR IGNORE INTO ascend_task (link) SELECT link FROM task;

UPDATE ascend_task SET host_id = tail.track_id, launch_ns = tail.at_ns
FROM trace_flow head JOIN trace_flow tail ON tail.category = head.category AND tail.id = head.id
JOIN task ON task.thread_id = head.track_id AND task.start_ns = head.at_ns
WHERE head.category = 'async_npu' AND head.is_end AND NOT tail.is_end AND task.link = ascend_task.link;

DELETE FROM trace_flow WHERE category = 'async_npu';
DROP TABLE computing;
DROP TABLE ascend_thread;
