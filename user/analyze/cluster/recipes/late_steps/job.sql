-- title: Late arrivals by step
-- position: 4a
-- empty: no rank was late in a step; mark the steps as ranges called "step" or "step N"
-- For each step, the rank that caused the most waiting in it.
SELECT step, rank AS late_rank, max(wait_ns) AS wait_ns, doing FROM (
	SELECT step, rank, sum(total_ns) AS wait_ns, doing, max(total_ns) FROM (
		SELECT step, rank, doing, sum(total_ns) AS total_ns FROM late_wait WHERE step IS NOT NULL GROUP BY 1, 2, 3
	) GROUP BY step, rank
) GROUP BY step;
