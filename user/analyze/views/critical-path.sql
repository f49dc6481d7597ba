-- view: The chain of threads and functions that set the run's length
-- position: 100
-- unmeasured_by: perf proc
-- needs: run path chains
-- empty: There is no critical path, as this recording has no waits and wake-ups.

-- section: functions On the critical path
-- note: only these can make the run shorter
-- rows: 10
SELECT path_ns, share_pct, share_pct AS bar, state,
	coalesce(function, iif(state = 'runnable', '(waiting for a CPU)', '(not sampled)')) AS function,
	stack_id, estimated
FROM path_place ORDER BY path_ns DESC;

-- section: threads By thread
-- rows: 10
SELECT sum(s.path_ns) AS path_ns, 100.0 * sum(s.path_ns) / sum(sum(s.path_ns)) OVER () AS share_pct,
	t.pid, t.tid, t.name, sum(s.path_ns * (s.state = 'running')) AS running_ns,
	sum(s.path_ns * (s.state = 'runnable')) AS runnable_ns,
	sum(s.path_ns * (s.state NOT IN ('running', 'runnable'))) AS waiting_ns
FROM path_time s JOIN thread t ON t.id = s.thread_id GROUP BY t.id ORDER BY 1 DESC;

-- section: chain In order
-- note: the stays in one thread that took 2% of the path or more
-- rows: 15
WITH turn AS (
	SELECT *, thread_id IS NOT lag(thread_id) OVER (ORDER BY start_ns) AS is_first FROM path_step
),
stay AS (
	SELECT thread_id, min(start_ns) AS start_ns, sum(end_ns - start_ns) AS stay_ns
	FROM (SELECT *, sum(is_first) OVER (ORDER BY start_ns) AS number FROM turn) GROUP BY number
)
SELECT s.start_ns, s.stay_ns, t.pid, t.tid, t.name
FROM stay s JOIN thread t ON t.id = s.thread_id
WHERE s.stay_ns >= (SELECT sum(path_ns) / 50 FROM path_place) ORDER BY s.start_ns;

-- section: certainty
-- layout: lines
SELECT 'The path covers ' || duration_text(path_ns) || ' of ' || duration_text(elapsed_ns) || '. ' ||
	CASE WHEN EXISTS (SELECT 1 FROM session WHERE key = 'trace_sched' AND value) AND
		uncertain_ns <= path_ns / 1000
	THEN 'Every switch was recorded, so it is exact.'
	WHEN uncertain_ns = 0 THEN 'No wait on it was too short to be recorded.'
	ELSE 'Waits too short to be listed leave ' || duration_text(uncertain_ns) || ' (' ||
		percent_text(100.0 * uncertain_ns / path_ns) || ') of it uncertain' ||
		CASE WHEN EXISTS (SELECT 1 FROM session WHERE key = 'trace_sched' AND value) THEN '.'
		ELSE '; --trace sched makes it exact.' END
	END AS text, path_ns, uncertain_ns
FROM run, (SELECT sum(path_ns) AS path_ns, CAST(sum(uncertain_ns) AS INTEGER) AS uncertain_ns FROM path_place)
WHERE path_ns > 0;

-- section: causes Causes instead
-- layout: lines
-- rows: 5
SELECT format('%s: %s %s. Mostly %s.', b.who, duration_text(b.total_ns), b.doing, reason) AS text, '' AS tone
FROM blocked_place b JOIN chain_reason e USING (ordinal)
WHERE position = 1 AND NOT EXISTS (SELECT 1 FROM main.path_step) ORDER BY ordinal;

-- section: remarks
-- layout: lines
SELECT 'The program outlived the recording, so the path leads back from its busiest thread.' AS text,
	'faint' AS tone
FROM (SELECT thread_id FROM main.path_step ORDER BY end_ns DESC LIMIT 1) s
JOIN main.thread t ON t.id = s.thread_id WHERE NOT t.exited
UNION ALL
SELECT 'There is no critical path: the program outlived the recording and waits for work, so nothing' ||
	' in it sets the run''s length. See --view causes.', ''
WHERE EXISTS (SELECT 1 FROM idle_wait) AND NOT EXISTS (SELECT 1 FROM main.path_step)
UNION ALL
SELECT percent_text(sum(share_pct)) || ' of it is idle, so a timer or a client set the run''s length, and' ||
	' not its work. See --view causes.', 'warning'
FROM path_place WHERE is_idle HAVING sum(share_pct) >= 50
UNION ALL
SELECT percent_text(sum(share_pct)) || ' of it is spinning, which hides whom the thread waited for.',
	'warning'
FROM path_place WHERE state = 'running' AND stack_id IN spinning_stack HAVING sum(share_pct) >= 5;
