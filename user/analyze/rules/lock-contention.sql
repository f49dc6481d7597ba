-- title: Lock contention
-- group: schedule
-- needs: run locks busy deadlocks
-- advice: Hold the lock for less: move computing and IO out of the critical section, give each
--   thread or each part of the data its own lock, or gather results locally and merge them once.
-- param: min_pct = 10  Time waited for one lock, as a share of the run, or of half the threads' busy time
-- param: min_ms = 10  The same, in milliseconds
CREATE TEMP TABLE contended AS
SELECT g.*, (
		SELECT json_array(count(*), sum(busy_ns)) FROM thread_busy WHERE thread_id IN (
			SELECT w.thread_id FROM wait_total w JOIN thread t ON t.id = w.thread_id
			JOIN lock l ON l.process_id = t.process_id AND l.address = w.address
			WHERE w.kind = 'lock' AND l.name = g.name)
	) AS waiters
FROM (SELECT * FROM lock_group WHERE ordinal <= 10) g, run
WHERE wait_ns >= max(:min_pct / 100.0 * max(elapsed_ns, active_ns / 2), :min_ms * 1e6)
	AND (g.name IN (SELECT name FROM deadlocks UNION SELECT waits_for FROM unowned_row)) IS NOT TRUE
ORDER BY ordinal LIMIT 3;

SELECT ordinal AS key, wait_ns AS cost_ns,
	CASE WHEN kind = 'gil' THEN 'Python''s GIL'
		WHEN name GLOB kind || ' [ia][nt] *' OR name GLOB 'file lock in *' THEN 'The ' || name
		WHEN kind = 'file' THEN 'The lock on ' || name
		ELSE 'The ' || kind || ' ' || short_name(name) END ||
	iif(locks > 1, ' (×' || count_text(locks) || ')', '') ||
	format(' is contended: %s waited %s for it, in %s, %s of %s busy time.', plural(waiters ->> 0, 'thread'),
		duration_text(wait_ns), plural(waits, 'wait'), percent_text(share_pct), iif(waiters ->> 0 = 1, 'its', 'their')) ||
	coalesce(' It was mostly held by ' || (
		SELECT place || coalesce(', while ' || doing, '') FROM holder_place
		WHERE ordinal = g.ordinal AND share_pct >= 30 ORDER BY wait_ns DESC) || '.',
		iif((SELECT total(total_ns) FROM holder_time WHERE ordinal = g.ordinal) < wait_ns / 2,
			' Its holder is mostly unknown.', '')) ||
	iif(ordinal = 1, ' See --view locks.', '') AS summary,
	iif(kind = 'gil', 'Only one thread runs Python at a time. Use processes, or move the work into'
		|| ' code that releases the GIL.', NULL) AS advice,
	share_pct, 'their busy time' AS share_of
FROM (SELECT *, min(100, 100.0 * wait_ns / (waiters ->> 1)) AS share_pct FROM contended) g;

CREATE TEMP VIEW main_holder AS
SELECT * FROM (
	SELECT *, row_number() OVER (PARTITION BY ordinal ORDER BY wait_ns DESC) AS position
	FROM holder_place WHERE ordinal IN (SELECT ordinal FROM contended)
) WHERE position <= 2 AND share_pct >= 5 ORDER BY position;

SELECT ordinal AS key, wait_ns AS cost_ns, section_stack_id AS stack_id,
	'Held while others waited ' || duration_text(wait_ns) AS evidence
FROM main_holder;

SELECT ordinal AS key, activity_ns AS cost_ns, stack_id,
	format('For %s of that, the holder was %s', duration_text(activity_ns), doing) AS evidence
FROM main_holder WHERE doing IS NOT NULL;

SELECT ordinal AS key, wait_ns AS cost_ns, stack_id, 'Waited ' || duration_text(wait_ns) AS evidence
FROM (
	SELECT *, row_number() OVER (PARTITION BY ordinal ORDER BY wait_ns DESC) AS position
	FROM waiter_place WHERE ordinal IN (SELECT ordinal FROM contended)
) WHERE position <= 2 AND share_pct >= 5 ORDER BY position;
