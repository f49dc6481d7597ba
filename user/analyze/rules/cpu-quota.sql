-- title: CPU quota
-- group: schedule
-- needs: run sites
-- advice: Raise the limit (cpu.max, docker --cpus, a pod's limits.cpu), or run no more threads than
--   it pays for, so that they do not use up each period early and then all stand still.
-- param: min_pct = 5  Time throttled, as a share of the run
CREATE TEMP TABLE throttled AS
SELECT value + 0 AS throttled_ns, min(value + 0, active_ns - running_ns) AS felt_ns,
	(SELECT value FROM session WHERE key = 'cgroup_cpu_max') AS quota
FROM session, run WHERE key = 'cgroup_throttled_ns' AND felt_ns >= :min_pct / 100.0 * elapsed_ns;

SELECT felt_ns AS cost_ns,
	format('The cgroup''s CPU quota stopped the threads for %s. See --view placement.',
		duration_text(felt_ns)) AS summary,
	format('cpu.max is "%s"; the program wanted %.1f CPUs and got %.1f', coalesce(quota, 'unknown'),
		1.0 * active_ns / elapsed_ns, 1.0 * running_ns / elapsed_ns) AS evidence,
	(SELECT stack_id FROM spent WHERE state = 'running' ORDER BY total_ns DESC) AS stack_id
FROM throttled, run;
