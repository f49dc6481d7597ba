-- needs: run states functions locks path cpus
-- What a reader should know first; see summary.h. A cost is thread time. Waiting for work, as an
-- idle pool does, costs nothing, so other waits count only where they hold up the critical path.
CREATE TEMP TABLE finding (
	topic TEXT UNIQUE ON CONFLICT IGNORE,
	cost_ns INTEGER,
	text TEXT,
	tone TEXT,
	stack_id INTEGER,
	-- The time may be the program's very purpose, or the fault of others, so it ranks lower.
	is_secondary INTEGER DEFAULT 0,
	priority AS (iif(topic = 'deadlock', 9e18, cost_ns / iif(is_secondary, 4, 1)))
);

INSERT INTO finding (topic, cost_ns, text, tone)
SELECT 'deadlock', stuck_ns, 'Deadlock: ' ||
	iif(threads_stuck = 1, 'a thread waits for a lock that it holds itself',
		threads_stuck || ' threads wait for each other') ||
	iif(cycles > 1, ', in ' || cycles || ' cycles', '') || '.', 'alarm'
FROM (
	SELECT count(*) AS threads_stuck, count(DISTINCT cycle) AS cycles,
		sum(t.end_ns - max(d.since_ns, t.start_ns)) AS stuck_ns
	FROM deadlock d JOIN thread t ON t.id = d.thread_id
)
WHERE threads_stuck > 0;

INSERT INTO finding (topic, cost_ns, text)
SELECT iif(l.ordinal = 1, 'lock-contention', 'second-lock'), l.wait_ns,
	iif(l.kind = 'gil', 'Python''s GIL', iif(l.name GLOB l.kind || ' [ia][nt] *', 'The ', 'The ' || l.kind || ' ') ||
		short_name(l.name)) || ' is contended: ' || plural(l.threads, 'thread') || ' waited ' ||
	duration_text(l.wait_ns) || ' for it, in ' || plural(l.waits, 'wait') || '.' ||
	coalesce(' It was mostly held by ' || h.place || '.', '') ||
	iif(l.ordinal = 1, ' See --view locks.', '')
FROM ranked_lock l, run
LEFT JOIN lock_place h ON h.ordinal = l.ordinal AND h.role = 'holder' AND h.place_ordinal = 1
	AND h.share_pct >= 30
WHERE l.ordinal <= 2 AND l.wait_ns >= max(span_ns / 20, 2e6) AND NOT EXISTS (
	SELECT 1 FROM deadlocks d WHERE d.pid = l.pid AND d.address = l.address);

INSERT INTO finding (topic, cost_ns, text)
SELECT 'spinning', total_ns, 'Threads spun for ~' || duration_text(total_ns) || ', ' ||
	percent_text(100.0 * total_ns / cpu_ns) || ' of their CPU time, instead of working. ' ||
	'See --view concurrency.'
FROM state_total, (SELECT sum(total_ns) AS cpu_ns FROM stack_total WHERE state = 'running')
WHERE state = 'spinning' AND total_ns >= max(cpu_ns / 10, 30e6);

WITH cause (likelihood, topic, text) AS (
	SELECT 3, 'cpu-quota', 'the cgroup''s quota throttled them for ' || duration_text(value)
	FROM session, run WHERE key = 'cgroup_throttled_ns' AND CAST(value AS INTEGER) >= span_ns / 20
	UNION ALL
	SELECT 2, 'bad-binding', s.threads || ' of them are tied to core ' || core
	FROM shared_core s, run WHERE s.runnable_ns >= run.runnable_ns / 2
	UNION ALL
	SELECT 1, 'oversubscription', 'more of them are busy than there are CPUs'
	FROM run WHERE running_ns + runnable_ns > span_ns * 1.2 * (SELECT max(count) FROM cpu_set)
		AND running_ns > span_ns * 0.7 * (SELECT max(count) FROM cpu_set)
	UNION ALL
	SELECT 0, 'oversubscription', 'they compete for CPUs, with each other or with other programs'
)
INSERT INTO finding (is_secondary, topic, cost_ns, text)
SELECT likelihood = 0, topic, runnable_ns, 'Threads waited ' || duration_text(runnable_ns) ||
	' for a CPU, and ran for ' || duration_text(running_ns) || ': ' || text ||
	'. See --view placement.'
FROM run, cause WHERE runnable_ns >= max(running_ns / 4, span_ns / 10, 20e6)
ORDER BY likelihood DESC LIMIT 1;

INSERT INTO finding (is_secondary, topic, cost_ns, text)
SELECT 1, 'hot-function', self_ns, short_name(function) ||
	coalesce(', under ' || short_name(under) || ',', '') || ' takes ' || percent_text(self_pct) ||
	' of the CPU time (~' || duration_text(self_ns) || ').' || iif(
		EXISTS (SELECT 1 FROM frame WHERE frame.function = f.function AND line > 0) AND
			f.function NOT GLOB '*[^A-Za-z0-9_:.]*',
		' See --view lines ' || function || '.', '')
FROM function_self f, run
WHERE function IS NOT NULL AND self_pct >= 25 AND self_ns >= max(span_ns / 10, 30e6)
	AND function NOT IN (
		SELECT p.function FROM spinning_stack JOIN stack_place p USING (stack_id)
		WHERE p.function IS NOT NULL)
ORDER BY self_ns DESC LIMIT 1;

INSERT INTO finding (is_secondary, topic, cost_ns, text)
SELECT 1, 'critical-wait', path_ns, percent_text(share_pct) || ' of the run (' || duration_text(path_ns) ||
	') is spent ' || CASE state
		WHEN 'sleep' THEN 'sleeping' WHEN 'io' THEN 'waiting for IO'
		WHEN 'poll' THEN 'waiting for input' WHEN 'page_fault' THEN 'in page faults'
		WHEN 'stopped' THEN 'stopped' ELSE 'in ' || state || ' waits' END ||
	coalesce(' in ' || place, '') || '. See --view critical-path.'
FROM path_place
WHERE state NOT IN ('running', 'runnable', 'lock') AND share_pct >= 20 AND path_ns >= 10e6
	AND NOT EXISTS (SELECT 1 FROM deadlock) AND (state IN ('io', 'page_fault') OR (
		SELECT t.exited FROM main.path_step s JOIN main.thread t ON t.id = s.thread_id
		ORDER BY s.rowid LIMIT 1))
ORDER BY path_ns DESC LIMIT 1;
