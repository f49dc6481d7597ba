-- title: Competition for CPUs
-- group: schedule
-- share: busy
-- needs: crowding queueing
-- advice: Run the program on a quieter machine, or give it CPUs of its own (taskset, a cpuset).
--   `unspool collect -a` shows what else runs.
-- param: min_pct = 25  Time spent waiting for a CPU, as a share of the time spent running
-- param: min_ms = 20  The same, in milliseconds
-- param: wake_us = 200  The longest that an idle CPU is assumed to take to wake up
CREATE TEMP TABLE machine AS
SELECT c.value AS cpus, b.value + 0 AS busy_pct,
	c.value * b.value / 100.0 - 1.0 * running_ns / elapsed_ns AS others
FROM run, session b, session c WHERE b.key = 'machine_busy_pct' AND c.key = 'cpus'
	AND NOT EXISTS (SELECT 1 FROM session WHERE key = 'narrowed');

CREATE TEMP TABLE competed AS
SELECT * FROM queued WHERE reason != 'throttled'
UNION ALL
SELECT id, pid, 'unknown', NULL, NULL, NULL, runnable_ns, 0 FROM thread
WHERE runnable_ns > 0 AND NOT EXISTS (SELECT 1 FROM queued);

-- Threads that outnumber their CPUs or use up their quota would queue anyway. Other rules say so.
DELETE FROM competed WHERE EXISTS (SELECT 1 FROM crowd WHERE min(demand / cpu_count, own_ratio) >= 1.3)
	AND (reason = 'unknown' OR by_pid IN (SELECT pid FROM process));

DELETE FROM competed WHERE 2 * (SELECT total(total_ns) FROM unmeasured_throttling) >= (SELECT runnable_ns FROM run)
	OR reason = 'unknown' AND thread_id IN (
		SELECT thread_id FROM queued GROUP BY 1 HAVING 2 * sum(total_ns * (reason = 'throttled')) >= sum(total_ns));

-- Neither waking an idle CPU nor being recorded is competition.
DELETE FROM competed WHERE by_pid = (SELECT value + 0 FROM session WHERE key = 'collector_pid')
	OR reason = 'unknown' AND EXISTS (SELECT 1 FROM queued)
		AND total_ns < :wake_us * 1000 * (SELECT switches FROM thread WHERE id = thread_id);

-- Many short processes of one name, such as a build's compilers, are one culprit.
CREATE TEMP TABLE culprit AS
SELECT sum(total_ns) AS total_ns, iif(max(estimated), 'about ', '') || duration_text(sum(total_ns)) AS amount,
	CASE WHEN by_pid IS pid THEN 'other threads of the same process'
		WHEN count(DISTINCT by_pid) > 1 THEN format('%d processes named %s%s', count(DISTINCT by_pid),
			by_name, coalesce(' (cgroup ' || by_cgroup || ')', ''))
		ELSE format('%s (%s%s)', by_name, coalesce('pid ' || by_pid, 'in another PID namespace'),
			coalesce(', cgroup ' || by_cgroup, ''))
	END AS who
FROM competed, run WHERE reason = 'preempted'
GROUP BY by_pid IS pid, iif(by_pid IS pid, '', by_name), iif(by_pid IS pid, '', by_cgroup)
HAVING at_least(sum(total_ns), max(estimated) * sample_ns) > 0;

SELECT queued_ns AS cost_ns,
	format('Threads waited %s for a CPU, and ran for %s: %s. See --view placement.',
		duration_text(queued_ns), duration_text(running_ns), coalesce(
			(SELECT who || ' had it for ' || amount || ' of that wait' FROM culprit
				WHERE total_ns >= queued_ns / 5 ORDER BY total_ns DESC),
			iif(busy_pct >= 75 AND others >= cpus / 4.0,
				format('other programs kept %.1f of the machine''s %d CPUs busy', others, cpus),
				'they compete for CPUs, with each other or with other programs'))) AS summary
FROM (SELECT sum(total_ns) AS queued_ns FROM competed), run LEFT JOIN machine
WHERE queued_ns >= max(:min_pct / 100.0 * running_ns, elapsed_ns / 10, :min_ms * 1e6);

SELECT 'The CPU went to ' || who || ' for ' || amount AS evidence, total_ns AS cost_ns FROM culprit
WHERE total_ns >= (SELECT sum(total_ns) FROM competed) / 20 ORDER BY total_ns DESC LIMIT 3;

SELECT 'Who had it for ' || duration_text(sum(total_ns)) || ' is unknown' AS evidence, sum(total_ns) AS cost_ns
FROM competed WHERE reason = 'unknown' AND EXISTS (SELECT 1 FROM queued)
HAVING cost_ns >= (SELECT sum(total_ns) FROM competed) / 20;

SELECT 'The machine was ' || percent_text(busy_pct) || ' busy' AS evidence FROM machine;
