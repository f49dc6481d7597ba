-- The thread at which the critical path ends, and when.
--
-- A process ends when its main thread does, though the others die a moment later. Where threads
-- outlive the recording, none ends the run, and the busiest stands for it. If that one is a server's,
-- or idle, then no work sets the run's length, and there is no path.
WITH last AS (SELECT max(end_ns) AS end_ns FROM thread),
chosen AS (
	SELECT t.* FROM thread t, last
	WHERE t.waiting_ns IS NOT NULL AND t.end_ns >= last.end_ns - 50e6
	ORDER BY
		CASE WHEN t.exited AND t.tid = t.pid AND t.creator_id IS NULL THEN t.end_ns END DESC,
		CASE WHEN NOT t.exited THEN t.running_ns END DESC,
		t.end_ns DESC
	LIMIT 1
)
SELECT id, end_ns FROM chosen t
WHERE (exited OR NOT EXISTS (SELECT 1 FROM idle_wait WHERE thread_id = t.id))
	-- A part that stops short of the run's end cannot tell where the path enters it.
	AND NOT EXISTS (SELECT 1 FROM session part, session run
		WHERE part.key = 'part_end_ns' AND run.key = 'end_ns' AND part.value < run.value + 0);
