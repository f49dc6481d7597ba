-- With no stacks of a communication library, as in a trace, steps serve: ranks meet in each, and all
-- wait for the one with the most own time.
CREATE TEMP TABLE late_evidence AS
SELECT CASE WHEN EXISTS (SELECT 1 FROM rank_mpi) THEN 'calls' WHEN EXISTS (SELECT 1 FROM late_wait) THEN 'stacks'
	ELSE 'steps' END AS evidence;

CREATE TEMP TABLE last_in_step AS
SELECT step, rank, max(own_ns) AS own_ns, avg(own_ns) AS mean_ns, avg(end_ns - start_ns) AS length_ns
FROM late_evidence CROSS JOIN rank_step WHERE evidence = 'steps' AND marked GROUP BY step;

DELETE FROM last_in_step WHERE own_ns - mean_ns <= max(length_ns / 20, 2 * (SELECT max(sample_ns) FROM rank_time));

CREATE INDEX temp.last_in_step_by_step ON last_in_step (step);

INSERT INTO late_pair
SELECT s.rank, bin, sum(l.own_ns - s.own_ns), NULL
FROM rank_step s JOIN last_in_step l USING (step) JOIN rank_bin b ON b.rank = l.rank
WHERE marked AND s.rank != l.rank GROUP BY 1, 2;

INSERT INTO late_wait (rank, step, total_ns)
SELECT l.rank, step, sum(l.own_ns - s.own_ns) FROM rank_step s JOIN last_in_step l USING (step)
WHERE marked GROUP BY step;

-- Waiting for a CPU is no fault of a rank's. `doing` is what caused the most waiting.
CREATE TEMP TABLE late_rank AS
SELECT rank, sum(total_ns) AS total_ns, 100.0 * sum(total_ns) / sum(sum(total_ns)) OVER () AS share_pct,
	doing, max(total_ns) AS doing_ns
FROM (SELECT rank, doing, sum(total_ns) AS total_ns FROM late_wait WHERE state IS NOT 'runnable' GROUP BY 1, 2)
GROUP BY rank;

-- As the rule late-rank judges a session. No row unless the waiting matters.
CREATE TEMP TABLE lateness AS
SELECT late_ns, min(100, 100.0 * late_ns / ranks_ns) AS share_pct, is_one, evidence
FROM late_evidence, (SELECT sum(total_ns) AS late_ns, max(share_pct) >= 70 AS is_one FROM late_rank), (
	SELECT count(*) * max(elapsed_ns - coalesce(runnable_ns, 0) - coalesce(starting_ns, 0)) AS ranks_ns
	FROM rank_time LEFT JOIN (
		SELECT rank, sum(total_ns) AS starting_ns FROM rank_function WHERE name GLOB 'MPI_Init*' GROUP BY rank
	) USING (rank))
WHERE late_ns >= max(ranks_ns / 10, 50e6);
