-- Ranks that the numbering, the job's stated size or --rank_list says there should be.
INSERT INTO problems
WITH gap AS (
	SELECT coalesce(lag(rank) OVER (ORDER BY rank), -1) + 1 AS low, rank - 1 AS high FROM (
		SELECT rank FROM rank_input UNION SELECT 1 << 62
	)
), expected AS (
	SELECT low, high FROM wanted_rank
	UNION ALL
	SELECT 0, max(max(rank), coalesce(max(world_size), 0) - 1) FROM rank_input
	HAVING NOT EXISTS (SELECT 1 FROM wanted_rank)
), missing AS (
	SELECT max(g.low, e.low) AS low, min(g.high, e.high) AS high FROM gap g, expected e
)
SELECT NULL, iif(low = high, format('rank %d is missing', low),
	format('ranks %d to %d are missing', low, high))
FROM missing WHERE low <= high ORDER BY low;

INSERT INTO problems
SELECT input, format('rank %d is incomplete (%s)', rank, losses)
FROM rank_input JOIN rank_source USING (rank) WHERE losses IS NOT NULL ORDER BY rank;

INSERT INTO problems
SELECT input, format('rank %d ended without MPI_Finalize', rank)
FROM rank_input JOIN ranks USING (rank) WHERE unfinished_ns ORDER BY unfinished_ns + clock_offset_ns;
