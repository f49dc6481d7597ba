-- Lines about the thread ?1 if ?2 is true, or else about that process.
WITH chosen AS (SELECT id FROM thread WHERE ?1 = iif(?2, id, process_id)),
whole AS (SELECT max(1, total(total_ns)) AS ns FROM spent WHERE thread_id IN chosen),
places AS MATERIALIZED (
	SELECT row_number() OVER (ORDER BY is_idle, sum(total_ns) DESC) AS ordinal, state, is_idle, stack_id, place,
		max(total_ns), sum(total_ns) AS ns, sum(estimated) > 0 AS estimated
	FROM spent LEFT JOIN site USING (stack_id) WHERE thread_id IN chosen
	GROUP BY is_idle, state, iif(state = 'runnable', NULL, function)
),
blamed AS (
	SELECT sum(c.total_ns) AS ns, coalesce(own.phrase, c.state) || coalesce(' in ' || p.function, '') || ', ' || CASE
		WHEN c.links THEN 'while ' || coalesce(cause_name, 'thread') || ' (' || cause_tid || ') was ' ||
			iif(cause_is_idle, 'idle, ', '') || coalesce(other.phrase, cause_state) || coalesce(' in ' || q.place, '') ||
			iif(ended_by = 'outsider', coalesce(', until woken by ' || outsider_name, ''), '')
		WHEN ended_by = 'outsider' THEN 'until woken by ' || coalesce(outsider_name, 'a process that is not traced')
		WHEN cause_state IS NULL THEN 'and no waker was seen'
		WHEN cause_state = 'sleep' THEN 'by its own choice'
		WHEN ended_by = 'interrupt' THEN 'until a device woke it'
		WHEN ended_by = 'timer' THEN 'until a timeout' ELSE 'for no other thread' END AS text
	FROM cause c LEFT JOIN site p USING (stack_id) LEFT JOIN site q ON q.stack_id = cause_stack_id
	LEFT JOIN state_phrase own USING (state) LEFT JOIN state_phrase other ON other.state = cause_state
	WHERE thread_id IN chosen GROUP BY 2
	UNION ALL
	SELECT sum(total_ns), 'waiting for a CPU, ' || iif(reason = 'throttled',
		'stopped by the quota of ' || coalesce(by_cgroup, 'its cgroup'), 'which ' || by_name || coalesce(' (' || by_pid || ')', '') || ' had')
	FROM queued WHERE thread_id IN chosen AND reason != 'unknown' GROUP BY 2
),
shown_causes AS (SELECT * FROM blamed WHERE ns >= (SELECT max(ns) / 50 FROM blamed) ORDER BY ns DESC LIMIT 6)
SELECT text FROM (
	SELECT 1 AS part, -1e18 AS ordinal, 0 AS line, 'Who made it wait' AS text WHERE EXISTS (SELECT 1 FROM shown_causes)
	UNION ALL
	SELECT 1, -ns, 0, format('  %8s  %s', duration_text(ns), text) FROM shown_causes
	UNION ALL
	SELECT 2, 0, 0, 'Where its time went' WHERE EXISTS (SELECT 1 FROM places)
	UNION ALL
	SELECT 2, ordinal, -1, format('  %8s  %s %s%s', iif(estimated, '~', '') || duration_text(p.ns), percent_text(100.0 * p.ns / whole.ns),
		iif(is_idle, 'idle, ', ''), coalesce(phrase, state))
	FROM places p LEFT JOIN state_phrase USING (state), whole WHERE ordinal <= 12
	UNION ALL
	SELECT 2, ordinal, 0, '            ' || (
		SELECT group_concat(name, ' < ') FROM (
			SELECT short_name(function) || coalesce(' (' || basename(file) || ':' || line || ')', '') AS name
			FROM stack_frames WHERE stack_id = p.stack_id
				AND (NOT kernel OR NOT EXISTS (SELECT 1 FROM stack_frames WHERE stack_id = p.stack_id AND NOT kernel))
			ORDER BY position LIMIT 40))
	FROM places p WHERE ordinal <= 12 AND state != 'runnable'
) WHERE text IS NOT NULL ORDER BY part, ordinal, line;
