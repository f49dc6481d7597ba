-- needs: places
-- The critical path by state and place. stack_id is the costliest of the stacks there.
CREATE TEMP TABLE path_place AS
WITH by_stack AS MATERIALIZED (
	SELECT state, CASE WHEN state != 'runnable' THEN stack_id END AS stack_id,
		sum(end_ns - start_ns) AS path_ns, total((end_ns - start_ns) * unlisted_share) AS uncertain_ns
	FROM path_step GROUP BY 1, 2
)
SELECT s.state, CASE s.state WHEN 'running' THEN p.function ELSE p.caller END AS function, p.place,
	sum(s.path_ns) AS path_ns, sum(s.uncertain_ns) AS uncertain_ns,
	100.0 * sum(s.path_ns) / sum(sum(s.path_ns)) OVER () AS share_pct,
	s.stack_id, max(s.path_ns) AS heaviest_ns
FROM by_stack s LEFT JOIN stack_place p USING (stack_id)
GROUP BY 1, 2;
