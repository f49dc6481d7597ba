-- needs: cpus run queueing
-- For each set of CPUs that threads are bound to, how many of them wanted a CPU on average.
-- `own_queue_ns` leaves out the time for which strangers or a quota held them off, and `own_ratio`
-- is how many then wanted a CPU for each that had one.
-- A set is `bound` if the program could have spread further: it is one CPU of several, or other
-- threads were allowed more.
CREATE TEMP TABLE crowd AS
WITH held_off AS MATERIALIZED (
	SELECT thread_id, sum(total_ns) AS total_ns FROM queued
	WHERE reason = 'throttled' OR reason = 'preempted' AND coalesce(by_pid, 0) NOT IN (SELECT pid FROM process)
	GROUP BY thread_id
),
member AS (
	SELECT t.*, max(t.runnable_ns - coalesce(h.total_ns, 0), 0) AS own_queue_ns
	FROM thread t LEFT JOIN held_off h ON h.thread_id = t.id
)
SELECT s.cpus, s.count AS cpu_count, sum(t.running_ns) AS running_ns,
	sum(t.runnable_ns) AS runnable_ns, sum(own_queue_ns) AS own_queue_ns,
	count(*) FILTER (WHERE t.running_ns + t.runnable_ns >= e.elapsed_ns / 20) AS busy_threads,
	1.0 * sum(t.running_ns + t.runnable_ns) / e.elapsed_ns AS demand,
	1.0 * sum(t.running_ns + own_queue_ns) / sum(t.running_ns) AS own_ratio,
	s.count < (SELECT max(count) FROM cpu_set) OR (s.count = 1
		AND coalesce((SELECT value + 0 FROM session WHERE key = 'cpus'), 1) > 1) AS bound
FROM member t JOIN cpu_set s ON s.cpus = t.allowed_cpus, run e GROUP BY s.cpus;
