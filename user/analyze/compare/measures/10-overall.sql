-- group: profiling
-- needs: run steps peer_waits
SELECT 'overall' AS section, 'elapsed' AS name, elapsed_ns AS total_ns, 1 AS count, 1 AS queued,
	(SELECT sum(end_ns - start_ns) FROM communicated) AS peers_ns
FROM run;

-- How much the time in collectives may vary: as it does from step to step, or if there are too few
-- steps, from one collective to the next.
WITH instance AS (
	SELECT peers_ns AS ns FROM peer_range
	WHERE role = 'step' AND (SELECT count(*) FROM trace_range WHERE role = 'step') >= 3
	UNION ALL
	SELECT duration_ns FROM trace_range
	WHERE role = 'collective' AND (SELECT count(*) FROM trace_range WHERE role = 'step') < 3
)
SELECT 'peers' AS section, 'spread' AS name, count(*) * pow(stdev(ns), 2) AS variance FROM instance;

SELECT 'overall' AS section, 'running' AS name, sum(running_ns) AS total_ns, count(*) AS count
FROM thread WHERE running_ns IS NOT NULL HAVING count(*);

SELECT 'overall' AS section, 'runnable' AS name, sum(runnable_ns) AS total_ns,
	sum(preemptions) AS count
FROM thread WHERE runnable_ns IS NOT NULL HAVING count(*);

SELECT 'overall' AS section, 'waiting: ' || kind AS name, sum(total_ns) AS total_ns,
	sum(count) AS count, kind NOT IN ('sleep', 'page_fault', 'stopped') AS queued
FROM wait_total GROUP BY kind ORDER BY total_ns DESC;

SELECT 'overall' AS section, 'mean step' AS name, avg(end_ns - start_ns) AS total_ns,
	count(*) AS count, 1 AS queued, (SELECT avg(peers_ns) FROM peer_range WHERE role = 'step') AS peers_ns
FROM step HAVING count(*);

SELECT 'overall' AS section,
	CASE class WHEN 'compute' THEN 'device computing' WHEN 'device' THEN 'device busy'
		WHEN 'loader' THEN 'data loading' WHEN 'gc' THEN 'garbage collection'
		WHEN 'sync' THEN 'synchronising' ELSE class END AS name,
	sum(end_ns - start_ns) AS total_ns, count(*) AS count,
	iif(class IN ('communication', 'device', 'sync'), (SELECT sum(end_ns - start_ns) FROM communicated), NULL)
		AS peers_ns
FROM trace_cover GROUP BY class;

SELECT 'overall' AS section, 'exposed communication' AS name, exposed_ns AS total_ns, 1 AS count,
	exposed_ns AS peers_ns
FROM device_total WHERE communication_ns;

SELECT 'overall' AS section, 'device idle' AS name, free_ns AS total_ns, 1 AS on_host,
	(SELECT count(*) FROM trace_cover WHERE class = 'device') AS count
FROM device_total;
