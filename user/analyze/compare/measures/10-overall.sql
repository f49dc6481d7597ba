-- group: profiling
-- needs: run steps
SELECT 'overall' AS section, 'elapsed' AS name, elapsed_ns AS total_ns, 1 AS count, 1 AS queued
FROM run;

SELECT 'overall' AS section, 'running' AS name, sum(running_ns) AS total_ns, count(*) AS count
FROM thread WHERE running_ns IS NOT NULL HAVING count(*);

SELECT 'overall' AS section, 'runnable' AS name, sum(runnable_ns) AS total_ns,
	sum(preemptions) AS count
FROM thread WHERE runnable_ns IS NOT NULL HAVING count(*);

SELECT 'overall' AS section, 'waiting: ' || kind AS name, sum(total_ns) AS total_ns,
	sum(count) AS count, kind NOT IN ('sleep', 'page_fault', 'stopped') AS queued
FROM wait_total GROUP BY kind ORDER BY total_ns DESC;

SELECT 'overall' AS section, 'mean step' AS name, avg(end_ns - start_ns) AS total_ns,
	count(*) AS count, 1 AS queued
FROM step HAVING count(*);

SELECT 'overall' AS section,
	CASE class WHEN 'compute' THEN 'device computing' WHEN 'device' THEN 'device busy'
		WHEN 'loader' THEN 'data loading' WHEN 'gc' THEN 'garbage collection'
		WHEN 'sync' THEN 'synchronising' ELSE class END AS name,
	sum(end_ns - start_ns) AS total_ns, count(*) AS count
FROM trace_cover GROUP BY class;

SELECT 'overall' AS section, 'device idle' AS name,
	elapsed_ns - sum(c.end_ns - c.start_ns) AS total_ns, count(*) AS count
FROM trace_cover c, run WHERE class = 'device' HAVING count(*);
