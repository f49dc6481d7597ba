-- title: Competition for CPUs
-- group: schedule
-- needs: crowding
-- advice: Run the program on a quieter machine, or give it CPUs of its own (taskset, a cpuset).
--   `unspool collect -a` shows what else runs.
-- param: min_pct = 25  Time spent waiting for a CPU, as a share of the time spent running
-- param: min_ms = 20  The same, in milliseconds
CREATE TEMP TABLE machine AS
SELECT c.value AS cpus, b.value + 0 AS busy_pct,
	c.value * b.value / 100.0 - 1.0 * running_ns / elapsed_ns AS others
FROM run, session b, session c WHERE b.key = 'machine_busy_pct' AND c.key = 'cpus'
	AND NOT EXISTS (SELECT 1 FROM session WHERE key = 'narrowed');

-- Threads that outnumber their CPUs or use up their quota would queue anyway. Other rules say so.
SELECT runnable_ns AS cost_ns,
	format('Threads waited %s for a CPU, and ran for %s: %s. See --view placement.',
		duration_text(runnable_ns), duration_text(running_ns),
		iif(busy_pct >= 75 AND others >= cpus / 4.0,
			format('other programs kept %.1f of the machine''s %d CPUs busy', others, cpus),
			'they compete for CPUs, with each other or with other programs')) AS summary,
	'The machine was ' || percent_text(busy_pct) || ' busy' AS evidence
FROM run LEFT JOIN machine
WHERE runnable_ns >= max(:min_pct / 100.0 * running_ns, elapsed_ns / 10, :min_ms * 1e6)
	AND NOT EXISTS (SELECT 1 FROM crowd WHERE demand >= 1.3 * cpu_count)
	AND NOT EXISTS (SELECT 1 FROM session WHERE key = 'cgroup_throttled_ns' AND 2 * value >= runnable_ns);
