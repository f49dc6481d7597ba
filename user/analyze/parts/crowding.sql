-- needs: cpus run
-- For each set of CPUs that threads are bound to, how many of them wanted a CPU on average. That
-- does not depend on what else the machine ran. A set is `bound` if the program could have spread
-- further: it is one CPU of several, or other threads were allowed more.
CREATE TEMP TABLE crowd AS
SELECT s.cpus, s.count AS cpu_count, sum(t.running_ns) AS running_ns,
	sum(t.runnable_ns) AS runnable_ns,
	count(*) FILTER (WHERE t.running_ns + t.runnable_ns >= e.elapsed_ns / 20) AS busy_threads,
	1.0 * sum(t.running_ns + t.runnable_ns) / e.elapsed_ns AS demand,
	s.count < (SELECT max(count) FROM cpu_set) OR (s.count = 1
		AND coalesce((SELECT value + 0 FROM session WHERE key = 'cpus'), 1) > 1) AS bound
FROM thread t JOIN cpu_set s ON s.cpus = t.allowed_cpus, run e GROUP BY s.cpus;
