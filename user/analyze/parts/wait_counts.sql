-- How many waits were made at each place. Listed ones are counted. The exact number of short ones is
-- shared among the places by their samples.
CREATE TEMP TABLE wait_count AS
WITH recorded AS MATERIALIZED (
	SELECT kind, stack_id, (thread_id, kind, coalesce(stack_id, 0)) IN (
			SELECT thread_id, state, stack_id FROM idle_wait) AS is_idle,
		total(listed * count) AS listed, total(iif(listed, 0, sampled_count)) AS sampled
	FROM off_cpu_group WHERE kind != 'runnable' GROUP BY thread_id, kind, stack_id
),
scale AS MATERIALIZED (
	SELECT kind, max(0, (SELECT total(count) FROM wait_total w WHERE w.kind = r.kind) - sum(listed)) / sum(sampled) AS factor
	FROM recorded r GROUP BY kind
)
SELECT kind, is_idle, place, CAST(round(sum(listed + sampled * coalesce(factor, 0))) AS INTEGER) AS waits
FROM recorded JOIN scale USING (kind) LEFT JOIN site USING (stack_id) GROUP BY 1, 2, 3;
