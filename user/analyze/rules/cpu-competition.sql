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

CREATE TEMP TABLE queued AS SELECT * FROM preemptors;

-- Threads that use up their quota would queue anyway, and so would those that outnumber their CPUs.
-- Other rules say so. The unknown time of a mostly throttled thread is likely the quota's too.
CREATE TEMP TABLE competed AS
SELECT * FROM queued WHERE reason != 'throttled'
	AND (reason = 'preempted' OR thread_id NOT IN (
		SELECT thread_id FROM queued GROUP BY 1 HAVING 2 * sum(total_ns * (reason = 'throttled')) >= sum(total_ns)))
	AND (NOT EXISTS (SELECT 1 FROM crowd WHERE demand >= 1.3 * cpu_count)
		OR reason = 'preempted' AND coalesce(by_pid, 0) NOT IN (SELECT pid FROM process));

CREATE TEMP TABLE held_up AS
SELECT sum(total_ns) AS queued_ns, (
	SELECT sum(running_ns + runnable_ns) FROM thread WHERE id IN (SELECT thread_id FROM competed)
) AS busy_ns FROM competed
UNION ALL
SELECT runnable_ns, active_ns FROM run WHERE NOT EXISTS (SELECT 1 FROM queued)
	AND NOT EXISTS (SELECT 1 FROM crowd WHERE demand >= 1.3 * cpu_count)
	AND NOT EXISTS (SELECT 1 FROM session WHERE key = 'cgroup_throttled_ns' AND 2 * value >= runnable_ns);

-- Many short processes of one name, such as a build's compilers, are one culprit.
CREATE TEMP TABLE culprit AS
SELECT sum(total_ns) AS total_ns, iif(max(estimated), 'about ', '') || duration_text(sum(total_ns)) AS amount,
	CASE WHEN by_pid IS pid THEN 'other threads of the same process'
		WHEN count(DISTINCT by_pid) > 1 THEN format('%d processes named %s%s', count(DISTINCT by_pid),
			by_name, coalesce(' (cgroup ' || by_cgroup || ')', ''))
		ELSE format('%s (%s%s)', by_name, coalesce('pid ' || by_pid, 'in another PID namespace'),
			coalesce(', cgroup ' || by_cgroup, ''))
	END AS who
FROM competed WHERE reason = 'preempted'
GROUP BY by_pid IS pid, iif(by_pid IS pid, '', by_name), iif(by_pid IS pid, '', by_cgroup);

SELECT queued_ns AS cost_ns,
	format('Threads waited %s for a CPU, and ran for %s: %s. See --view placement.',
		duration_text(queued_ns), duration_text(running_ns), coalesce(
			(SELECT who || ' had it for ' || amount || ' of that wait' FROM culprit
				WHERE total_ns >= queued_ns / 5 ORDER BY total_ns DESC),
			iif(busy_pct >= 75 AND others >= cpus / 4.0,
				format('other programs kept %.1f of the machine''s %d CPUs busy', others, cpus),
				'they compete for CPUs, with each other or with other programs'))) AS summary,
	100.0 * queued_ns / busy_ns AS share_pct, 'their busy time' AS share_of
FROM held_up, run LEFT JOIN machine
WHERE queued_ns >= max(:min_pct / 100.0 * running_ns, elapsed_ns / 10, :min_ms * 1e6);

SELECT 'The CPU went to ' || who || ' for ' || amount AS evidence, total_ns AS cost_ns FROM culprit
WHERE total_ns >= (SELECT sum(total_ns) FROM competed) / 20 ORDER BY total_ns DESC LIMIT 3;

SELECT 'Who had it for ' || duration_text(sum(total_ns)) || ' is unknown' AS evidence, sum(total_ns) AS cost_ns
FROM competed WHERE reason = 'unknown' HAVING cost_ns >= (SELECT sum(total_ns) FROM competed) / 20;

SELECT 'The machine was ' || percent_text(busy_pct) || ' busy' AS evidence
FROM machine;
