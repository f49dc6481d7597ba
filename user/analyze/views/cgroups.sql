-- view: Each service's or container's time, and whether a neighbour or its quota held it back
-- position: 25
-- needs: run busy queueing
-- empty: No cgroup was recorded.
CREATE TEMP TABLE named_cgroup AS SELECT * FROM service;

CREATE TEMP TABLE service_thread AS
SELECT t.id AS thread_id, t.process_id, p.name AS program, s.name AS service, s.kind, s.cgroup, running_ns, runnable_ns,
	iif(waiting_ns IS NULL, NULL, coalesce(blocked_ns, 0)) AS blocked_ns
FROM thread t JOIN process p ON p.id = t.process_id JOIN named_cgroup s USING (cgroup)
LEFT JOIN thread_busy b ON b.thread_id = t.id;

-- `culprit` is the service that had the CPU, or whose quota it was.
CREATE TEMP TABLE service_queue AS
SELECT service, CASE WHEN reason != 'preempted' THEN reason WHEN b.name = service THEN 'own' ELSE 'neighbour' END AS why,
	coalesce(b.name, by_name) AS culprit, by_cgroup, by_name, sum(total_ns) AS total_ns, max(total_ns), sum(estimated) > 0 AS estimated
FROM queued q JOIN service_thread USING (thread_id) LEFT JOIN named_cgroup b ON b.cgroup = by_cgroup
GROUP BY 1, 2, 3;

CREATE TEMP TABLE service_total AS
WITH times AS (
	SELECT service, kind, count(DISTINCT process_id) AS processes, count(*) AS threads,
		sum(running_ns) AS running_ns, sum(runnable_ns) AS runnable_ns, sum(blocked_ns) AS blocked_ns, program, max(running_ns)
	FROM service_thread GROUP BY service
),
divided AS (
	SELECT service, sum(total_ns * (why = 'throttled')) AS throttled_ns, sum(total_ns * (why = 'neighbour')) AS neighbours_ns,
		sum(total_ns * (why = 'own')) AS own_ns
	FROM service_queue GROUP BY service
)
SELECT * FROM times LEFT JOIN divided USING (service);

-- section: cgroups Services and containers
-- note: of the runnable time, throttled went to a quota and neighbours to other cgroups
-- rows: 20
SELECT service AS name, processes, running_ns, runnable_ns, throttled_ns, neighbours_ns, blocked_ns
FROM service_total ORDER BY running_ns + coalesce(runnable_ns, 0) DESC, service;

-- section: held_back Held back
-- layout: lines
-- rows: 10
SELECT q.service || iif(t.kind = 'container', ' (' || program || ')', '') || ' was ' || CASE why
		WHEN 'throttled' THEN 'throttled by ' || iif(culprit = q.service, 'its own CPU quota', 'the CPU quota of ' || coalesce(culprit, 'a cgroup')) ||
			coalesce(' (cpu.max "' || (SELECT cpu_max FROM quota WHERE cgroup = by_cgroup) || '")', '')
		WHEN 'own' THEN 'kept from the CPU by its own threads'
		ELSE 'starved by its neighbour ' || culprit || iif(culprit = by_name, '', ' (' || by_name || ')') END ||
	format(' for %s, %s of the time that it wanted a CPU.', duration_text(total_ns),
		percent_text(100.0 * total_ns / (running_ns + runnable_ns))) AS text,
	'warning' AS tone, q.service AS name, why AS reason, culprit, total_ns
FROM service_queue q JOIN service_total t USING (service), (SELECT elapsed_ns FROM run)
WHERE why != 'unknown' AND total_ns >= max(20e6, elapsed_ns / 20, (running_ns + runnable_ns) / 10)
ORDER BY total_ns DESC;

-- section: paths Their cgroups
-- formats: csv json
SELECT service AS name, kind, cgroup, count(DISTINCT process_id) AS processes FROM service_thread GROUP BY cgroup ORDER BY 1, 3;

-- section: remarks
-- layout: lines
SELECT 'This recording does not say why threads queued; that takes BPF.' AS text, 'faint' AS tone
WHERE EXISTS (SELECT 1 FROM service_total) AND NOT EXISTS (SELECT 1 FROM session WHERE key = 'trace_preemptors')
UNION ALL
SELECT 'The cgroup of ' || plural(count(*), 'process') || ' is not known, and so their time is left out.', 'faint'
FROM process WHERE cgroup IS NULL AND EXISTS (SELECT 1 FROM service_total) HAVING count(*) > 0;
