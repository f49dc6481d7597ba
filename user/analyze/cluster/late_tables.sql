-- How long others waited for a rank: in which step and call, and what it was doing meanwhile. Where
-- it was itself waiting, the rank is the one at the chain's end.
CREATE TEMP TABLE late_wait (
	rank INTEGER, step INTEGER, total_ns INTEGER, call TEXT, place TEXT, state TEXT, doing TEXT
);

-- Ranks in up to 48 groups of neighbours, so that a matrix does not grow with the square of the job.
CREATE TEMP TABLE rank_bin (rank INTEGER PRIMARY KEY, bin INTEGER);

INSERT INTO rank_bin
SELECT rank, (row_number() OVER (ORDER BY rank) - 1) * min(48, count(*) OVER ()) / count(*) OVER () FROM ranks;

-- How long a rank waited for those of a group, by call.
CREATE TEMP TABLE late_pair (rank INTEGER, late_bin INTEGER, total_ns INTEGER, call TEXT);

CREATE INDEX temp.rank_step_by_rank ON rank_step (rank, start_ns);
