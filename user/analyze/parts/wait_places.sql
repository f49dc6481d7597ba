-- needs: idle
-- Waiting by kind and place. stack_id and thread_id are those that waited longest there.
-- A pool is idle even if a few of its threads did some work.
CREATE TEMP TABLE wait_place AS
SELECT t.state AS kind, p.place, sum(t.total_ns) AS wait_ns, count(DISTINCT t.thread_id) AS threads,
	sum(t.total_ns * t.estimated) > sum(t.total_ns) / 100 AS estimated,
	sum(t.total_ns * t.is_idle) >= 0.9 * sum(t.total_ns) AS is_idle, max(t.total_ns) AS heaviest_ns,
	t.stack_id, t.thread_id
FROM classed_time t LEFT JOIN site p USING (stack_id) WHERE t.state NOT IN ('running', 'runnable')
GROUP BY t.state, p.place;
