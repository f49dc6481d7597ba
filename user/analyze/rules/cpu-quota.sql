-- title: CPU quota
-- group: schedule
-- share: busy
-- needs: busy queueing
-- advice: Raise the limit (cpu.max, docker --cpus, a pod's limits.cpu), or run no more threads than
--   it pays for, so that they do not use up each period early and then all stand still.
-- param: min_pct = 5  Time throttled, as a share of the run
-- param: min_ms = 20  The same, in milliseconds
CREATE TEMP TABLE stopped AS
SELECT by_cgroup AS cgroup, thread_id, total_ns FROM queued WHERE reason = 'throttled';

CREATE TEMP TABLE throttled AS
SELECT cgroup, sum(total_ns) AS felt_ns, (SELECT cpu_max FROM quota q WHERE q.cgroup = s.cgroup) AS cpu_max,
	sum(running_ns) AS ran_ns, sum(running_ns + runnable_ns) AS wanted_ns, sum(busy_ns) AS busy_ns, 1 AS measured
FROM stopped s JOIN thread t ON t.id = s.thread_id LEFT JOIN thread_busy USING (thread_id) GROUP BY cgroup
UNION ALL
SELECT (SELECT cgroup FROM quota ORDER BY throttled_ns DESC), total_ns,
	(SELECT value FROM session WHERE key = 'cgroup_cpu_max'), running_ns, active_ns, busy_ns, 0
FROM unmeasured_throttling, run, all_busy;

SELECT cgroup AS key, felt_ns AS cost_ns,
	format('%s stopped the threads for %s. See --view placement.',
		coalesce('The CPU quota of the cgroup ' || cgroup, 'The cgroup''s CPU quota'),
		duration_text(felt_ns)) AS summary,
	100.0 * felt_ns / busy_ns AS share_pct, 'their busy time' AS share_of,
	format('cpu.max is "%s"; the program wanted %.1f CPUs and got %.1f', coalesce(cpu_max, 'unknown'),
		1.0 * wanted_ns / elapsed_ns, 1.0 * ran_ns / elapsed_ns) AS evidence,
	(SELECT stack_id FROM spent WHERE state = 'running'
		AND (NOT measured OR thread_id IN (SELECT thread_id FROM stopped s WHERE s.cgroup IS t.cgroup))
		ORDER BY total_ns DESC) AS stack_id
FROM throttled t, run WHERE felt_ns >= :min_pct / 100.0 * elapsed_ns AND felt_ns >= :min_ms * 1e6;

SELECT cgroup AS key, format('cpu.stat counts %s throttled, in %d of %s', duration_text(throttled_ns),
		throttled_periods, plural(periods, 'period')) AS evidence
FROM quota WHERE throttled_ns > 0;
