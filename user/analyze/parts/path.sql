-- The critical path by thread, state and stack. A running step also holds the waits that were too
-- short to be recorded, which are shared out as all of that thread's short waits are.
CREATE TEMP TABLE path_time AS
WITH step AS MATERIALIZED (
	SELECT thread_id, state, iif(state = 'runnable', NULL, stack_id) AS stack_id,
		total(end_ns - start_ns) AS path_ns, total((end_ns - start_ns) * unlisted_share) AS unlisted_ns,
		total((end_ns - start_ns) * queued_share) AS queued_ns
	FROM path_step GROUP BY 1, 2, 3
),
hidden AS MATERIALIZED (
	SELECT thread_id, sum(unlisted_ns) AS unlisted_ns, sum(queued_ns) AS queued_ns FROM step GROUP BY 1
),
short_wait AS (
	SELECT thread_id, state, stack_id,
		total(total_ns) / sum(sum(total_ns)) OVER (PARTITION BY thread_id) AS share
	FROM stack_time WHERE estimated AND state NOT IN ('running', 'runnable')
		AND thread_id IN (SELECT thread_id FROM hidden WHERE unlisted_ns > 0)
	GROUP BY 1, 2, 3
)
SELECT thread_id, state, stack_id, CAST(round(path_ns) AS INTEGER) AS path_ns, is_unlisted FROM (
	SELECT thread_id, state, stack_id, path_ns - unlisted_ns - queued_ns AS path_ns, 0 AS is_unlisted
	FROM step
	UNION ALL
	SELECT thread_id, 'runnable', NULL, queued_ns, 0 FROM hidden
	UNION ALL
	SELECT thread_id, coalesce(w.state, 'other'), w.stack_id, h.unlisted_ns * coalesce(w.share, 1), 1
	FROM hidden h LEFT JOIN short_wait w USING (thread_id)
) WHERE path_ns >= 1;

-- The same by state and place. stack_id is the costliest of the stacks there.
CREATE TEMP TABLE path_place AS
WITH by_stack AS MATERIALIZED (
	SELECT state, stack_id, sum(path_ns) AS path_ns, sum(path_ns * is_unlisted) AS uncertain_ns,
		sum(path_ns * ((thread_id, state, coalesce(stack_id, 0)) IN (
			SELECT thread_id, state, stack_id FROM idle_wait))) AS idle_ns
	FROM path_time GROUP BY 1, 2
)
SELECT s.state, CASE s.state WHEN 'running' THEN p.leaf ELSE p.innermost END AS function, p.place,
	sum(s.path_ns) AS path_ns, sum(s.uncertain_ns) AS uncertain_ns,
	100.0 * sum(s.path_ns) / sum(sum(s.path_ns)) OVER () AS share_pct,
	s.state = 'running' OR sum(s.uncertain_ns) > sum(s.path_ns) / 100 AS estimated,
	2 * sum(s.idle_ns) > sum(s.path_ns) AS is_idle, s.stack_id, max(s.path_ns) AS heaviest_ns
FROM by_stack s LEFT JOIN site p USING (stack_id)
GROUP BY 1, 2;
