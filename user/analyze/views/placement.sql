-- view: Where threads may run and did, shared cores, who took their CPUs, and throttling
-- position: 120
-- needs: cpus
-- empty: Placement is unknown, as this recording does not say where threads ran.

-- section: threads Threads
-- note: runnable is time in a run queue; delay is its mean for each switch
-- rows: 30
SELECT t.tid, t.name, t.allowed_cpus AS allowed, t.used_cpus AS used, t.runnable_ns,
	t.runnable_ns / t.switches AS delay_ns, t.preemptions, t.migrations,
	a.nodes AS allowed_nodes, u.nodes AS used_nodes, t.running_ns, t.pid, p.rank
FROM thread t JOIN process p ON p.id = t.process_id
LEFT JOIN cpu_set a ON a.cpus = t.allowed_cpus LEFT JOIN cpu_set u ON u.cpus = t.used_cpus
WHERE coalesce(t.allowed_cpus, t.used_cpus, t.runnable_ns) IS NOT NULL
ORDER BY t.running_ns + t.runnable_ns DESC, t.id;

-- section: preemptors Who had the CPU while they were queued
-- rows: 10
SELECT sum(total_ns) AS queued_ns, 100.0 * sum(total_ns) / sum(sum(total_ns)) OVER () AS share_pct,
	count(DISTINCT thread_id) AS threads, reason, by_name, by_pid, by_cgroup,
	max(estimated) OR EXISTS (SELECT 1 FROM session WHERE key = 'apportioned' AND value) AS estimated
FROM preemptors GROUP BY reason, by_pid, by_name, by_cgroup ORDER BY 1 DESC;

-- section: shared Busy threads tied to one core
SELECT * FROM shared_core ORDER BY runnable_ns DESC;

-- section: cpus CPUs
-- rows: 16
WITH use AS (
	SELECT cpu, thread_id, sum(weight) AS used_ns FROM sample WHERE event = 'cpu-clock' GROUP BY 1, 2
)
SELECT cpu, c.core, c.node, sum(used_ns) AS used_ns, min(100.0 * sum(used_ns) / elapsed_ns, 100) AS busy_pct,
	count(*) AS threads, l.label AS busiest, 100.0 * max(used_ns) / sum(used_ns) AS its_share_pct,
	1 AS estimated
FROM use JOIN cpu c USING (cpu) JOIN thread_label l USING (thread_id), run
GROUP BY cpu ORDER BY cpu;

-- section: throttling Throttled by the cgroup's CPU quota
-- note: throttled is cpu.stat's sum over CPUs; stopped is the traced threads' time
WITH stopped AS (
	SELECT by_cgroup AS cgroup, sum(total_ns) AS stopped_ns FROM preemptors WHERE reason = 'throttled'
	GROUP BY 1
)
SELECT throttled_ns, cpu_max AS quota_and_period, stopped_ns, periods, throttled_periods, cgroup,
	EXISTS (SELECT 1 FROM session WHERE key = 'apportioned' AND value) AS estimated
FROM quota LEFT JOIN stopped USING (cgroup)
WHERE stopped_ns OR NOT EXISTS (SELECT 1 FROM session WHERE key = 'narrowed') OR EXISTS (
	SELECT 1 FROM process p WHERE instr(p.cgroup || '/', rtrim(quota.cgroup, '/') || '/') = 1)
UNION ALL
SELECT CAST(value AS INTEGER), (SELECT value FROM session WHERE key = 'cgroup_cpu_max'), NULL, NULL,
	NULL, NULL, 0
FROM session WHERE key = 'cgroup_throttled_ns' AND NOT EXISTS (SELECT 1 FROM main.quota_time)
ORDER BY 1 DESC;
