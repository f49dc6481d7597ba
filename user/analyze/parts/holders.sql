-- needs: locks
-- What the holders of the costliest groups of locks did while others waited.
--
-- While a thread sleeps on a lock, every unlock wakes someone. So the thread that woke a waiter
-- held the lock at least since that wait began, or since the lock's previous wake-up if later.
CREATE TEMP TABLE holding AS
WITH handover AS (
	SELECT g.ordinal, l.address, o.start_ns, o.woken_ns,
		CASE WHEN o.unfinished THEN o.owner_id ELSE o.waker_id END AS holder_id,
		lag(o.woken_ns, 1, 0) OVER (PARTITION BY l.ordinal ORDER BY o.woken_ns, o.start_ns)
			AS previous_ns
	FROM off_cpu o JOIN thread t ON t.id = o.thread_id
	JOIN ranked_lock l ON l.process_id = t.process_id AND l.address = o.address
	JOIN lock_group g ON g.name = l.name AND g.kind = l.kind
	WHERE o.kind = 'lock' AND g.ordinal <= 10
)
SELECT ordinal, address, holder_id, max(start_ns, previous_ns) AS from_ns, woken_ns AS until_ns
FROM handover WHERE holder_id IS NOT NULL AND woken_ns > previous_ns;

CREATE TEMP TABLE holder_time AS
WITH off AS MATERIALIZED (
	SELECT h.ordinal, o.kind, o.stack_id,
		max(min(o.woken_ns, h.until_ns) - max(o.start_ns, h.from_ns), 0) *
			(o.address IS NOT h.address) AS waiting_ns,
		max(min(o.end_ns, h.until_ns) - max(o.woken_ns, h.from_ns), 0) AS runnable_ns
	FROM holding h CROSS JOIN off_cpu o ON o.thread_id = h.holder_id AND o.start_ns < h.until_ns
		AND o.start_ns >= coalesce((
			SELECT max(start_ns) FROM off_cpu
			WHERE thread_id = h.holder_id AND start_ns <= h.from_ns), h.from_ns)
)
SELECT h.ordinal, 'running' AS state, s.stack_id, sum(s.weight) AS total_ns
FROM holding h CROSS JOIN sample s ON s.thread_id = h.holder_id
	AND s.time_ns BETWEEN h.from_ns AND h.until_ns
WHERE s.event = 'cpu-clock' GROUP BY 1, 3
UNION ALL
SELECT ordinal, kind, stack_id, sum(waiting_ns) FROM off WHERE waiting_ns > 0 GROUP BY 1, 2, 3
UNION ALL
SELECT ordinal, 'runnable', NULL, sum(runnable_ns) FROM off WHERE runnable_ns > 0 GROUP BY 1;

CREATE TEMP TABLE holder_activity AS
SELECT t.ordinal, t.state, CASE t.state WHEN 'running' THEN p.leaf ELSE p.innermost END AS function,
	sum(t.total_ns) AS total_ns,
	100.0 * sum(t.total_ns) / sum(sum(t.total_ns)) OVER (PARTITION BY t.ordinal) AS share_pct,
	t.stack_id, max(t.total_ns) AS heaviest_ns
FROM holder_time t LEFT JOIN site p USING (stack_id)
-- A thread that is still asking for the lock does not hold it yet.
WHERE t.state != 'running' OR NOT EXISTS (
	SELECT 1 FROM stack_site s JOIN frame_trait ON frame_id = s.leaf_id
	WHERE s.stack_id = t.stack_id AND trait = 'acquire')
GROUP BY 1, 2, 3;
