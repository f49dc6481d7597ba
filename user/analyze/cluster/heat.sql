-- A cell for each rank and column of steps, row by row: its own time, and how far that is above the
-- quickest rank's, from 0 to 1.
WITH step AS MATERIALIZED (
	SELECT step, (row_number() OVER (ORDER BY step) - 1) * 50 / count(*) OVER () AS bin
	FROM rank_step GROUP BY step
), bin AS MATERIALIZED (
	SELECT bin, min(step) || iif(count(*) > 1, '-' || max(step), '') AS label FROM step GROUP BY bin
), cell AS MATERIALIZED (
	SELECT rank, bin, sum(own_ns) AS own_ns FROM rank_step JOIN step USING (step) GROUP BY 1, 2
)
SELECT rank, label, own_ns, min(1, 1.5 * (own_ns - min(own_ns) OVER (PARTITION BY bin))
		/ max(1, max(own_ns) OVER ())) AS heat, (SELECT count(*) FROM bin) AS columns
FROM ranks CROSS JOIN bin LEFT JOIN cell USING (rank, bin) ORDER BY rank, bin;
