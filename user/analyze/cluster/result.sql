-- title: Ranks of a job
-- more: the CSV file has them
-- The recipes' tables come before the last section.

-- A cell for each rank and column of steps, row by row: its own time, and how far that is above the
-- quickest rank's, from 0 to 1.
CREATE TEMP VIEW heat_cell AS
WITH step AS MATERIALIZED (
	SELECT step, (row_number() OVER (ORDER BY step) - 1) * 50 / count(*) OVER () AS bin
	FROM rank_step GROUP BY step
), bin AS MATERIALIZED (
	SELECT bin, min(step) || iif(count(*) > 1, '-' || max(step), '') AS label FROM step GROUP BY bin
), cell AS MATERIALIZED (
	SELECT rank, bin, sum(own_ns) AS own_ns FROM rank_step JOIN step USING (step) GROUP BY 1, 2
)
SELECT 'Rank ' || rank, label, own_ns,
	min(1, 1.5 * (own_ns - min(own_ns) OVER (PARTITION BY bin))
		/ max(1, max(own_ns) OVER ())) AS heat, (SELECT count(*) FROM bin) AS columns
FROM ranks CROSS JOIN bin LEFT JOIN cell USING (rank, bin) ORDER BY rank, bin;

-- section: conclusion
-- layout: lines
SELECT format('%s on %s. ', plural(count(*), 'rank'),
		iif(count(host), plural(count(DISTINCT host), 'host'), 'unnamed hosts'))
	|| CASE
	WHEN min(clock = 'reference') THEN 'They share one clock.'
	WHEN max(clock = 'unknown') THEN format('Nothing bounds the clock error of %s: durations'
		|| ' are right, but the timeline may be offset.', plural(sum(clock = 'unknown'), 'rank'))
	ELSE format('Their clocks agree to within %s, going by %s.', duration_text(max(clock_error_ns)),
		(
		SELECT CASE clock WHEN 'steps' THEN 'the ends of their steps'
			WHEN 'mpi' THEN 'their meetings in MPI_Init and MPI_Finalize' ELSE 'NTP' END
		FROM ranks ORDER BY clock_error_ns DESC))
	END AS text, 'strong' AS tone
FROM ranks;

-- section: problems Problems
-- formats: html
SELECT problem, 'worse' AS tone FROM problems;

-- section: steps Own time by rank and step
-- formats: html
-- layout: heat
-- note: The time outside communication, estimated. The more colour, the longer the other ranks
--   wait for this one.
SELECT * FROM heat_cell WHERE (SELECT max(marked) FROM rank_step);

-- section: tenths Own time by rank and tenth of the run
-- formats: html
-- layout: heat
-- note: The time outside communication, estimated. The more colour, the longer the other ranks
--   wait for this one.
SELECT * FROM heat_cell WHERE NOT (SELECT total(marked) FROM rank_step);

-- section: ranks Ranks and their clocks
-- formats: html
SELECT rank, host, clock, clock_offset_ns, clock_error_ns, input FROM ranks;
