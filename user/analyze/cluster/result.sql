-- title: Ranks of a job
-- more: the CSV file has them
-- The recipes' tables come before the last section.

-- A cell for each rank and column of steps, row by row: its own time, and how far that is above the
-- quickest rank's, from 0 to 1. A last column has any time outside the steps.
CREATE TEMP VIEW heat_cell AS
WITH step AS MATERIALIZED (
	SELECT step, (row_number() OVER (ORDER BY step) - 1) * 50 / count(*) OVER () AS bin
	FROM rank_step GROUP BY step
), bin AS MATERIALIZED (
	SELECT bin, min(step) || iif(count(*) > 1, '-' || max(step), '') AS label FROM step GROUP BY bin
	UNION ALL
	SELECT 50, 'Other' WHERE (SELECT total(own_ns) FROM rank_step) < 0.999 * (SELECT total(own_ns) FROM rank_time)
), cell AS MATERIALIZED (
	SELECT rank, bin, sum(own_ns) AS own_ns FROM rank_step JOIN step USING (step) GROUP BY 1, 2
	UNION ALL
	SELECT rank, 50, iif(sum(s.own_ns) < 0.999 * t.own_ns, t.own_ns - sum(s.own_ns), 0)
	FROM rank_time t JOIN rank_step s USING (rank) GROUP BY rank
)
SELECT 'Rank ' || rank, label, own_ns,
	min(1, 1.5 * (own_ns - min(own_ns) OVER (PARTITION BY bin))
		/ max(1, max(own_ns * (bin < 50)) OVER ())) AS heat, (SELECT count(*) FROM bin) AS columns
FROM ranks CROSS JOIN bin LEFT JOIN cell USING (rank, bin) ORDER BY rank, bin;

CREATE TEMP TABLE matrix_cell AS
WITH bin AS MATERIALIZED (
	SELECT bin, min(rank) || iif(count(*) > 1, '-' || max(rank), '') AS label FROM rank_bin GROUP BY bin
), cell AS MATERIALIZED (
	SELECT kind, bin AS row_bin, column_bin, sum(value) AS value FROM (
		SELECT 'waits' AS kind, rank, late_bin AS column_bin, total_ns AS value FROM late_pair
		UNION ALL
		SELECT 'bytes', m.rank, bin, bytes FROM rank_mpi m JOIN rank_bin b ON b.rank = peer
	) JOIN rank_bin USING (rank) GROUP BY 1, 2, 3
)
SELECT k.kind, 'Rank ' || a.label AS label, b.label AS other, value, 1.0 * value / most AS heat,
	(SELECT count(*) FROM bin) AS columns
FROM (SELECT kind, max(1, max(value)) AS most FROM cell GROUP BY kind) k CROSS JOIN bin a CROSS JOIN bin b
LEFT JOIN cell c ON c.kind = k.kind AND row_bin = a.bin AND column_bin = b.bin ORDER BY a.bin, b.bin;

-- section: verdict
-- layout: lines
SELECT format('The job failed: %s with status %d. The figures below may not be of the work that was meant.',
	iif(count(*) > 1, format('a session of %s ended', plural(count(*), 'rank')), format('rank %d ended', rank)),
	exit_status) AS text, 'alarm' AS tone
FROM rank_input WHERE exit_status HAVING count(*)
UNION ALL
SELECT format('%s%s. %s wait %s%s for %s%s, %s of the ranks'' time.',
	iif(is_one, (SELECT format('Rank %d is late', rank) FROM late_rank ORDER BY total_ns DESC),
		'The ranks take turns being late'),
	coalesce((SELECT ', mostly ' || doing FROM late_rank ORDER BY total_ns DESC), ''),
	iif(is_one, 'The others', 'They'), iif(evidence = 'calls', '', 'about '), duration_text(late_ns),
	iif(is_one, 'it', 'each other'),
	(SELECT ' in ' || call FROM late_wait GROUP BY call ORDER BY sum(total_ns) DESC), percent_text(share_pct)), 'warning'
FROM lateness
UNION ALL
SELECT 'The ranks are not seen to wait for late ones for as much as a tenth of their time.', ''
WHERE (SELECT count(*) FROM ranks) > 1 AND NOT EXISTS (SELECT 1 FROM lateness) AND NOT EXISTS (SELECT 1 FROM rank_input WHERE exit_status);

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
			WHEN 'mpi' THEN 'their meetings in MPI' ELSE 'NTP' END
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

-- section: waits Who waited for whom
-- formats: html
-- layout: heat
-- note: The rank of a row waited for the rank of a column.
SELECT label, other, value AS wait_ns, heat, columns FROM matrix_cell WHERE kind = 'waits';

-- section: traffic Who sent to whom
-- formats: html
-- layout: heat
-- note: The rank of a row sent this much to the rank of a column, point to point.
SELECT label, other, value AS sent_bytes, heat, columns FROM matrix_cell WHERE kind = 'bytes';

-- section: ranks Ranks and their clocks
-- formats: html
SELECT rank, host, clock, clock_offset_ns, clock_error_ns, input FROM ranks;
