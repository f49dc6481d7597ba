-- The start of the interval of thread ?1 that holds the moment before ?2. Then the shares of its time
-- between recorded stretches that went to waits, and to run queues, too briefly to be recorded.
WITH last AS MATERIALIZED (
	SELECT * FROM thread_time WHERE thread_id = ?1 AND start_ns < ?2 ORDER BY start_ns DESC LIMIT 1
),
recorded AS MATERIALIZED (
	SELECT total(woken_ns - start_ns) AS waiting_ns, total(end_ns - woken_ns) AS runnable_ns
	FROM off_cpu_piece WHERE thread_id = ?1 AND interval_ns = (SELECT start_ns FROM last)
)
SELECT start_ns, waiting_ns / between_ns, runnable_ns / between_ns FROM (
	SELECT i.start_ns, i.waiting_ns - r.waiting_ns AS waiting_ns,
		i.runnable_ns - r.runnable_ns AS runnable_ns,
		i.end_ns - i.start_ns - r.waiting_ns - r.runnable_ns AS between_ns
	FROM last i, recorded r
);
