-- The thread at which the critical path ends, and when.
--
-- A process ends when its main thread does, though the others die a moment later. Where threads
-- outlive the recording, none ends the run, and the busiest stands for it.
WITH last AS (SELECT max(end_ns) AS end_ns FROM thread)
SELECT t.id, t.end_ns FROM thread t, last
WHERE t.waiting_ns IS NOT NULL AND t.end_ns >= last.end_ns - 50e6
ORDER BY
	CASE WHEN t.exited AND t.tid = t.pid AND t.creator_id IS NULL THEN t.end_ns END DESC,
	CASE WHEN NOT t.exited THEN t.running_ns END DESC,
	t.end_ns DESC
LIMIT 1;
