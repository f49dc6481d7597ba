-- needs: run sites
-- How thread time divides. `running` leaves out `spinning`, the kinds of wait leave out `idle`, and
-- `unknown` was not measured.
CREATE TEMP TABLE state_total AS
WITH known AS MATERIALIZED (
	SELECT CASE WHEN is_idle THEN 'idle'
			WHEN state = 'running' AND stack_id IN spinning_stack THEN 'spinning' ELSE state END AS state,
		sum(total_ns) AS total_ns
	FROM spent GROUP BY 1
),
every AS (
	SELECT * FROM known
	UNION ALL
	SELECT 'unknown', thread_ns - (SELECT sum(total_ns) FROM known) FROM run WHERE waiting_ns IS NULL
)
SELECT state, total_ns, 100.0 * total_ns / sum(total_ns) OVER () AS share_pct,
	EXISTS (SELECT 1 FROM session WHERE key = 'apportioned' AND value) OR
	(state IN ('running', 'spinning', 'unknown') AND (
		'spinning' IN (SELECT state FROM known) OR (SELECT running_ns IS NULL FROM run)
	)) AS estimated
FROM every WHERE total_ns > 0;
