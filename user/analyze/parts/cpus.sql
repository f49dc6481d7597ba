-- needs: run
-- The machine's CPUs, and the lists of them that threads have, such as "0-3,8", spelt out.
CREATE TEMP TABLE cpu (cpu INTEGER PRIMARY KEY, core INTEGER, node INTEGER);

WITH RECURSIVE number (cpu) AS (VALUES (0) UNION ALL SELECT cpu + 1 FROM number WHERE cpu < 4095),
known AS MATERIALIZED (
	SELECT s.key AS fact, j.key AS cpu, j.value FROM session s, json_each(s.value) j
	WHERE s.key IN ('cpu_cores', 'cpu_nodes') AND json_valid(s.value)
)
INSERT INTO cpu
SELECT n.cpu, coalesce(c.value, n.cpu), d.value FROM number n
LEFT JOIN known c ON c.cpu = n.cpu AND c.fact = 'cpu_cores'
LEFT JOIN known d ON d.cpu = n.cpu AND d.fact = 'cpu_nodes';

CREATE TEMP TABLE cpu_set AS
WITH list AS MATERIALIZED (
	SELECT cpus, '[[' || replace(replace(cpus, ',', '],['), '-', ',') || ']]' AS ranges
	FROM (SELECT allowed_cpus AS cpus FROM thread UNION SELECT used_cpus FROM thread)
)
SELECT l.cpus, count(*) AS count, count(DISTINCT c.core) AS cores, min(c.core) AS first_core,
	group_concat(DISTINCT c.node) AS nodes
FROM list l, json_each(iif(json_valid(l.ranges), l.ranges, '[]')) r
JOIN cpu c ON c.cpu BETWEEN r.value ->> '$[0]' AND r.value ->> '$[#-1]'
GROUP BY l.cpus;

-- Busy threads that are tied to one and the same core.
CREATE TEMP VIEW shared_core AS
SELECT s.first_core AS core, count(*) AS threads, count(DISTINCT t.process_id) AS processes,
	sum(t.runnable_ns) AS runnable_ns,
	group_concat(coalesce('rank ' || p.rank, t.name, '') || ' (' || t.tid || ')', ', ') AS who
FROM thread t JOIN cpu_set s ON s.cpus = t.allowed_cpus JOIN process p ON p.id = t.process_id, run
WHERE s.cores = 1 AND t.running_ns + t.runnable_ns >= run.elapsed_ns / 10
GROUP BY s.first_core HAVING count(*) > 1;
