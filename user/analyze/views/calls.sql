-- view: Probed functions and KUPL's messages: their counts and time
-- position: 150
-- empty: No probed function was called. Record with --probe GLOB or --kupl statistic.

CREATE TEMP TABLE call_sum AS
SELECT c.*, coalesce(u.count, 0) AS untimed
FROM call_totals c LEFT JOIN (
	SELECT thread_id, name, sum(count) AS count FROM untimed_call GROUP BY 1, 2
) u USING (thread_id, name);

-- section: functions Calls
-- note: time includes what a function calls
-- rows: 40
SELECT name, sum(count) AS calls, sum(total_ns) AS total_ns,
	sum(total_ns) / nullif(sum(count - untimed), 0) AS mean_ns, min(min_ns) AS min_ns,
	max(max_ns) AS max_ns, count(*) AS threads, nullif(sum(untimed), 0) AS untimed
FROM call_sum GROUP BY name ORDER BY 3 DESC, 2 DESC;

-- section: threads By thread
-- rows: 20
SELECT c.name, c.pid, c.tid, t.name AS thread, c.count AS calls, c.total_ns,
	c.total_ns / nullif(c.count - c.untimed, 0) AS mean_ns, c.min_ns, c.max_ns
FROM call_sum c JOIN thread t ON t.id = c.thread_id
WHERE (SELECT count(DISTINCT thread_id) FROM call_sum) > 1 ORDER BY c.total_ns DESC, c.count DESC;

-- section: remarks
-- layout: lines
SELECT printf('Probes add up to %.1f us to a call, which is a large part of the time of %s.',
	cost_ns / 1e3, group_concat(name, ', ')) AS text, 'warning' AS tone
FROM (
	SELECT name, cost_ns
	FROM call_sum, (SELECT value + 0 AS cost_ns FROM session WHERE key = 'probe_cost_ns')
	GROUP BY name HAVING sum(total_ns) < 5 * cost_ns * sum(count - untimed)
	ORDER BY sum(count) DESC LIMIT 5
) HAVING count(*) > 0
UNION ALL
SELECT count || ' ' || what || ': ' || detail || '.', 'faint' FROM losses
WHERE what GLOB '*probes*' OR what GLOB 'kupl_*' OR what = 'untimed_calls';
