-- view: The program's own ranges and marks: how long each took, and why
-- position: 130
-- needs: mark_totals
-- empty: No mark was recorded. Record an app that uses mstx or NVTX with --marks.

CREATE TEMP TABLE range_row AS
SELECT r.*, sum(s.total_ns) IS NOT NULL AS has_states,
	coalesce(sum(s.total_ns) FILTER (WHERE state = 'running'), 0) AS running_ns,
	coalesce(sum(s.total_ns) FILTER (WHERE state = 'runnable'), 0) AS runnable_ns,
	coalesce(sum(s.total_ns) FILTER (WHERE state NOT IN ('running', 'runnable')), 0) AS waiting_ns
FROM range_total r LEFT JOIN range_state s ON s.range_id = r.id
GROUP BY r.id ORDER BY r.total_ns DESC, r.name, r.domain;

CREATE TEMP TABLE slowest AS
SELECT rowid AS ordinal, * FROM range_row WHERE count AND has_states ORDER BY rowid LIMIT 20;

-- What the thread did in each slowest instance. Waits are exact, and the rest is sampled.
CREATE TEMP TABLE slowest_cause AS
SELECT r.id, o.kind AS state, p.place, o.stack_id, 0 AS is_sampled,
	sum(min(o.woken_ns, r.end_ns) - max(o.start_ns, r.start_ns)) AS cause_ns,
	coalesce(w.name, o.waker_name) AS waker, coalesce(o.object, v.name) AS object
FROM slowest r CROSS JOIN off_cpu o ON o.thread_id = r.thread_id AND o.start_ns < r.end_ns
	AND o.woken_ns > r.start_ns AND o.kind != 'runnable'
JOIN thread t ON t.id = r.thread_id
LEFT JOIN site p USING (stack_id) LEFT JOIN main.thread w ON w.id = o.waker_id
LEFT JOIN variable v ON v.process_id = t.process_id AND v.address = o.address
GROUP BY r.id, o.kind, p.place, waker, 8
UNION ALL
SELECT r.id, 'running', short_name(p.leaf), s.stack_id, 1, count(*), NULL, NULL
FROM slowest r CROSS JOIN sample s ON s.thread_id = r.thread_id
	AND s.time_ns BETWEEN r.start_ns AND r.end_ns AND s.event = 'cpu-clock'
JOIN site p USING (stack_id)
GROUP BY r.id, p.leaf;

-- section: ranges Ranges
-- rows: 20
SELECT name, domain, count, total_ns, total_ns / nullif(count, 0) AS mean_ns, min_ns, p50_ns,
	p90_ns, p99_ns, max_ns
FROM range_row ORDER BY rowid;

-- section: states Where their time went
-- note: on the thread that started them
-- rows: 20
SELECT name, domain, running_ns, runnable_ns, waiting_ns, (
		SELECT group_concat(state || ' ' || percent_text(100.0 * total_ns / r.waiting_ns), ', ')
		FROM (
			SELECT * FROM range_state
			WHERE range_id = r.id AND state NOT IN ('running', 'runnable')
				AND total_ns >= r.waiting_ns / 20
			ORDER BY total_ns DESC LIMIT 3)
	) AS waiting_on, estimated
FROM range_row r WHERE has_states ORDER BY rowid;

-- section: slowest The slowest of each
-- rows: 5 quietly
SELECT r.name, r.max_ns AS length_ns, r.p50_ns AS median_ns, r.start_ns, t.name AS thread, t.tid
FROM range_row r LEFT JOIN thread t ON t.id = r.thread_id WHERE count ORDER BY r.rowid;

-- section: causes Why those took so long
-- rows: 15 quietly
SELECT name, state, total_ns, 100.0 * total_ns / max_ns AS share_pct,
	nullif(substr(coalesce(', ' || place, '') || coalesce(', on ' || object, '') ||
		coalesce(', woken by ' || waker, ''), 3), '') AS cause, estimated
FROM (
	SELECT r.ordinal, r.name, r.max_ns, s.state, c.place, c.object, c.waker,
		CASE WHEN c.is_sampled THEN s.slowest_ns * c.cause_ns /
			sum(c.cause_ns) OVER (PARTITION BY r.id, s.state)
		ELSE coalesce(c.cause_ns, s.slowest_ns) END AS total_ns,
		coalesce(c.is_sampled, r.slowest_estimated) AS estimated
	FROM slowest r JOIN range_state s ON s.range_id = r.id
	LEFT JOIN slowest_cause c ON c.id = r.id AND c.state = s.state
) WHERE total_ns > 0 AND total_ns >= max_ns / 20 ORDER BY ordinal, total_ns DESC;

-- section: instants Marks
-- rows: 20
SELECT * FROM instant_total ORDER BY count DESC, first_at_ns;

-- section: open Never ended
-- rows: 10
SELECT name, domain, open AS count FROM range_row WHERE open ORDER BY open DESC, rowid;

-- section: remarks
-- layout: lines
SELECT 'There were too many short waits to record each, so some are shared out evenly (~). ' ||
	'--trace sched records them all.' AS text, 'faint' AS tone
WHERE EXISTS (SELECT 1 FROM range_row WHERE estimated);
