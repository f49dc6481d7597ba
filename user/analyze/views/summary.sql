-- view: One screen: what matters most, how the time divides, and where it went
-- position: 10
-- csv: all
-- findings: yes
-- needs: run states functions wait_places largest_wait deadlocks caveats trigger lateness range_lengths

-- section: trigger
-- layout: lines
SELECT text, 'alarm' AS tone, condition, (SELECT tid FROM thread WHERE id = thread_id) AS tid, start_ns,
	end_ns - start_ns AS length_ns
FROM trigger_row;

-- section: run
-- layout: lines
SELECT coalesce(short_name(iif(
		(SELECT value FROM session WHERE key = 'mode') IN ('system', 'cgroup', 'host'),
		(SELECT value FROM session WHERE key = 'command'),
		(SELECT name FROM process ORDER BY id IN (SELECT process_id FROM trace_process WHERE label GLOB '[NG]PU*'),
			start_ns IS NULL, start_ns, id LIMIT 1))) || ': ', '') ||
	coalesce(duration_text(nullif(elapsed_ns, 1)) || ', ', '') || plural(thread_count, 'thread') ||
	iif(process_count > 1, ' in ' || plural(process_count, 'process'), '') ||
	iif(running_ns IS NULL OR elapsed_ns = 1, '',
		printf(', %.2f CPUs busy on average', 1.0 * running_ns / elapsed_ns)) AS text,
	'strong' AS tone, elapsed_ns AS span_ns, process_count AS processes, thread_count AS threads,
	thread_ns, running_ns, runnable_ns, waiting_ns
FROM run;

-- section: ranks
-- layout: lines
SELECT text, 'faint' AS tone FROM partial_job;

-- section: findings Look at first
-- layout: lines
-- rows: 3 quietly
SELECT summary AS text, iif(rule = 'deadlock', 'alarm', 'warning') AS tone, rule AS topic, cost_ns
FROM advice ORDER BY position;

-- section: verdict
-- layout: lines
SELECT 'No findings. ' || text AS text, '' AS tone FROM largest_wait, run
WHERE waiting_ns IS NOT NULL AND thread_count AND NOT EXISTS (SELECT 1 FROM advice);

-- section: deadlocks Deadlock
-- note: each thread waits for a lock that the next one owns
-- stacks: full
SELECT * FROM deadlock_row;

-- section: time Thread time
SELECT total_ns, share_pct, share_pct AS bar, state, estimated FROM state_total
ORDER BY state = 'idle', total_ns DESC;

-- section: device Device time
SELECT compute_ns, communication_ns, overlapped_ns, exposed_ns, free_ns FROM device_total;

-- section: programs Busiest programs
-- rows: 3 quietly
SELECT running_ns, share_pct, share_pct AS bar, processes, name FROM (
	SELECT sum(t.running_ns) AS running_ns,
		100.0 * sum(t.running_ns) / sum(sum(t.running_ns)) OVER () AS share_pct,
		count(DISTINCT p.id) AS processes, p.name
	FROM thread t JOIN process p ON p.id = t.process_id GROUP BY p.name
) WHERE share_pct >= 1 AND (SELECT min(name) != max(name) FROM process) ORDER BY running_ns DESC;

-- section: functions Hottest functions
-- rows: 5 quietly
WITH scripted AS MATERIALIZED (
	SELECT function, module, sum(total_ns) AS self_ns, max(estimated) AS estimated
	FROM spent JOIN site USING (stack_id) JOIN stack_site USING (stack_id)
	WHERE state = 'running' AND site_id IN (SELECT frame_id FROM frame_trait WHERE trait = 'script')
	GROUP BY function, module
),
-- A script's author wants their own functions, each with all the native and library code that it calls.
listed AS (
	SELECT function, module, NULL AS under, self_ns, 100.0 * self_ns / running_ns AS self_pct, estimated, 1 AS is_script
	FROM scripted, run
	UNION ALL
	SELECT function, module, under, self_ns, self_pct, estimated, 0 FROM function_self
)
SELECT self_ns, self_pct AS share_pct, self_pct AS bar, function,
	iif(under IS NULL, module, 'under ' || short_name(under)) AS place, estimated
FROM listed
WHERE function IS NOT NULL AND (SELECT count(*) FROM (SELECT 1 FROM sample LIMIT 3)) NOT IN (1, 2)
	AND is_script = (SELECT 2 * (SELECT total(self_ns) FROM scripted) > coalesce(running_ns, 0) FROM run)
ORDER BY self_ns DESC;

-- section: waits Longest waits
-- rows: 4 quietly
SELECT wait_ns, kind, w.threads,
	iif((SELECT min(name) != max(name) FROM thread), t.name, NULL) AS name, place, estimated
FROM wait_place w JOIN thread t ON t.id = w.thread_id
WHERE wait_ns >= (SELECT sum(total_ns) / 1000 FROM state_total WHERE state != 'idle') AND NOT is_idle
ORDER BY kind IN ('join', 'child'), wait_ns DESC;

-- section: marks Longest ranges
-- rows: 4 quietly
SELECT sum(total_ns) AS total_ns, sum(count) AS count,
	iif(name GLOB '*[0-9]' AND rtrim(name, '0123456789') GLOB '?*#', rtrim(name, '0123456789') || 'N', name) AS name,
	0 AS estimated
FROM (SELECT sum(total_ns) AS total_ns, sum(count) AS count, name FROM range_length GROUP BY name)
GROUP BY 3 ORDER BY 1 DESC;

-- section: losses Missing from this recording
-- layout: lines
SELECT what || ' (' || count_text(count) || ')' || coalesce(': ' || nullif(detail, ''), '') AS text,
	'warning' AS tone, what, count
FROM losses;

-- section: caveats
-- layout: lines
SELECT text, tone FROM caveat;
