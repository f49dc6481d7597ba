-- needs: sites
-- Waiting by kind and place, with idle apart from blocked. stack_id is the costliest stack there, and
-- thread_id the thread that waited longest at it.
CREATE TEMP TABLE wait_place AS
WITH by_stack AS MATERIALIZED (
	SELECT state, stack_id, is_idle, sum(total_ns) AS total_ns, sum(total_ns * estimated) AS estimated_ns,
		thread_id, max(total_ns)
	FROM spent WHERE state NOT IN ('running', 'runnable') GROUP BY 1, 2, 3
),
by_place AS MATERIALIZED (
	SELECT s.state, s.is_idle, p.place, count(DISTINCT s.thread_id) AS threads
	FROM spent s LEFT JOIN site p USING (stack_id) WHERE s.state NOT IN ('running', 'runnable') GROUP BY 1, 2, 3
),
totals AS MATERIALIZED (
	SELECT s.state, s.is_idle, p.place, sum(total_ns) AS wait_ns,
		sum(estimated_ns) > sum(total_ns) / 100 AS estimated, max(total_ns), stack_id, thread_id
	FROM by_stack s LEFT JOIN site p USING (stack_id) GROUP BY 1, 2, 3
)
SELECT t.state AS kind, t.place, wait_ns, threads, estimated, t.is_idle, stack_id, thread_id
FROM totals t JOIN by_place p ON p.state = t.state AND p.is_idle = t.is_idle AND p.place IS t.place;
