-- A thread whose definition was lost keeps its time.
INSERT INTO thread (id, name)
SELECT DISTINCT thread_id, '[unknown]' FROM thread_time
WHERE thread_id NOT IN (SELECT id FROM thread);

UPDATE thread
SET start_ns = t.start_ns, end_ns = t.end_ns, running_ns = t.running_ns,
	runnable_ns = t.runnable_ns, waiting_ns = t.waiting_ns, switches = t.switches,
	preemptions = t.preemptions, migrations = t.migrations
FROM (
	SELECT thread_id, min(start_ns) AS start_ns, max(end_ns) AS end_ns,
		sum(running_ns) AS running_ns, sum(runnable_ns) AS runnable_ns,
		sum(waiting_ns) AS waiting_ns, sum(switches) AS switches,
		sum(preemptions) AS preemptions, sum(migrations) AS migrations
	FROM thread_time GROUP BY thread_id
) t
WHERE t.thread_id = thread.id;
