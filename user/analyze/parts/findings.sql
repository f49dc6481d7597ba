-- needs: run states functions locks holders path cpus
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

CREATE TEMP VIEW state_phrase (state, phrase) AS VALUES
	('running', 'running'), ('runnable', 'waiting for a CPU'), ('sleep', 'sleeping'),
	('io', 'waiting for IO'), ('poll', 'waiting for input'), ('page_fault', 'in page faults'),
	('stopped', 'stopped'), ('child', 'waiting for a child'), ('lock', 'waiting for another lock');

INSERT INTO finding (topic, cost_ns, text)
SELECT iif(g.ordinal = 1, 'lock-contention', 'second-lock'), g.wait_ns,
	CASE WHEN g.kind = 'gil' THEN 'Python''s GIL'
		WHEN g.name GLOB g.kind || ' [ia][nt] *' THEN 'The ' || short_name(g.name)
		ELSE 'The ' || g.kind || ' ' || short_name(g.name) END ||
	iif(g.locks > 1, ' (×' || count_text(g.locks) || ')', '') || ' is contended: ' || plural((
		SELECT count(DISTINCT w.thread_id)
		FROM wait_total w JOIN thread t ON t.id = w.thread_id
		JOIN lock l ON l.process_id = t.process_id AND l.address = w.address
		WHERE w.kind = 'lock' AND l.name = g.name), 'thread') ||
	' waited ' || duration_text(g.wait_ns) || ' for it, in ' || plural(g.waits, 'wait') || '.' ||
	coalesce(' It was mostly held by ' || (
		SELECT place FROM lock_group_place
		WHERE ordinal = g.ordinal AND role = 'holder' AND share_pct >= 30 ORDER BY wait_ns DESC
	) || coalesce((
		SELECT ', while ' || coalesce(phrase, 'in ' || state || ' waits') ||
			coalesce(' in ' || short_name(function), '')
		FROM holder_activity LEFT JOIN state_phrase USING (state)
		WHERE ordinal = g.ordinal AND share_pct > 50), '') || '.', '') ||
	iif(g.ordinal = 1, ' See --view locks.', '')
FROM lock_group g, run
WHERE g.ordinal <= 2 AND g.wait_ns >= max(span_ns / 20, 2e6)
	AND NOT EXISTS (SELECT 1 FROM deadlocks d WHERE d.name = g.name);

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
	SELECT 0, 'oversubscription',
		printf('other programs kept %.1f of the machine''s %d CPUs busy', others, cpus)
	FROM (
		SELECT c.value AS cpus, c.value * b.value / 100.0 - 1.0 * running_ns / span_ns AS others
		FROM run, session b, session c
		WHERE b.key = 'machine_busy_pct' AND c.key = 'cpus' AND CAST(b.value AS REAL) >= 75
			AND NOT EXISTS (SELECT 1 FROM session WHERE key = 'narrowed')
	) WHERE others >= cpus / 4.0
	UNION ALL
	SELECT -1, 'oversubscription', 'they compete for CPUs, with each other or with other programs'
)
INSERT INTO finding (is_secondary, topic, cost_ns, text)
SELECT likelihood <= 0, topic, runnable_ns, 'Threads waited ' || duration_text(runnable_ns) ||
	' for a CPU, and ran for ' || duration_text(running_ns) || ': ' || text ||
	'. See --view placement.'
FROM run, cause WHERE runnable_ns >= max(running_ns / 4, span_ns / 10, 20e6)
ORDER BY likelihood DESC LIMIT 1;

INSERT INTO finding (is_secondary, topic, cost_ns, text)
SELECT 1, 'hot-function', self_ns, short_name(function) ||
	coalesce(', under ' || short_name(under) || ',', '') || ' takes ' || percent_text(self_pct) ||
	' of the CPU time (~' || duration_text(self_ns) || ')' ||
	iif(kernel_ns * 2 > self_ns, ', mostly in the kernel.', '.') || iif(
		under IS NULL AND kernel_ns * 2 <= self_ns AND EXISTS (SELECT 1 FROM frame WHERE frame.function = f.function AND line > 0) AND
			f.function NOT GLOB '*[^A-Za-z0-9_:.]*',
		' See --view lines ' || function || '.', '')
FROM function_self f, run
WHERE function IS NOT NULL AND self_pct >= 25 AND self_ns >= max(span_ns / 10, 30e6)
	AND function NOT IN (
		SELECT p.function FROM spinning_stack JOIN stack_place p USING (stack_id)
		WHERE p.function IS NOT NULL)
ORDER BY self_ns DESC LIMIT 1;

INSERT INTO finding (is_secondary, topic, cost_ns, text)
SELECT 1, 'critical-wait', path_ns, percent_text(share_pct) || ' of the run (' || iif(estimated, '~', '') ||
	duration_text(path_ns) || ') is spent ' || coalesce(phrase, 'in ' || state || ' waits') ||
	coalesce(' in ' || place, '') || '. See --view critical-path.'
FROM path_place LEFT JOIN state_phrase USING (state)
WHERE state NOT IN ('running', 'runnable', 'lock') AND share_pct >= 20 AND path_ns >= 10e6
	AND NOT EXISTS (SELECT 1 FROM deadlock) AND (state IN ('io', 'page_fault') OR (
		SELECT t.exited FROM main.path_step s JOIN main.thread t ON t.id = s.thread_id
		ORDER BY s.rowid LIMIT 1))
ORDER BY path_ns DESC LIMIT 1;
