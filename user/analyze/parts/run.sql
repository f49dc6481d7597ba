-- The whole run in one row. A time is NULL if it was not measured.
CREATE TEMP TABLE run AS
SELECT
	coalesce(
		(SELECT value FROM session WHERE key = 'span_ns'),
		-- A wrapped app's recording is a little longer than the app.
		iif((SELECT value FROM session WHERE key = 'mode') = 'wrap',
			max(end_ns) - min(start_ns), NULL),
		(SELECT value FROM session WHERE key = 'end_ns') -
			(SELECT value FROM session WHERE key = 'start_ns'),
		max(end_ns) - min(start_ns)
	) AS span_ns,
	count(DISTINCT process_id) AS processes,
	count(*) AS threads,
	sum(end_ns - start_ns) AS thread_ns,
	sum(running_ns) AS running_ns,
	sum(runnable_ns) AS runnable_ns,
	sum(waiting_ns) AS waiting_ns
FROM thread;

CREATE TEMP VIEW thread_label AS
SELECT id AS thread_id, coalesce(name, 'thread') || ' (' || tid || ')' AS label FROM thread;
