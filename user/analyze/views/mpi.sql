-- view: MPI: each call's count, time and bytes, who sent to whom, and who came late
-- position: 145
-- needs: lateness
-- empty: No MPI call was seen. Record the ranks with --trace mpi.

CREATE TEMP TABLE rank_call AS SELECT * FROM mpi_calls;

-- section: calls Calls
-- note: Late is the time spent waiting for a rank that had not arrived, and the rest is transfer
-- rows: 20
SELECT sum(total_ns) AS total_ns, sum(late_ns) AS late_ns, sum(total_ns - late_ns) AS transfer_ns,
	sum(count) AS calls, sum(bytes) AS total_bytes, count(*) AS ranks, name
FROM rank_call GROUP BY name ORDER BY 1 DESC;

-- section: ranks By rank
-- note: without MPI_Init. Caused is how long the others waited for this rank.
-- rows: 16
SELECT rank, sum(c.total_ns) AS total_ns, sum(late_ns) AS late_ns, coalesce(caused_ns, 0) AS caused_ns,
	sum(count) AS calls, sum(bytes) AS total_bytes
FROM rank_call c LEFT JOIN (SELECT rank, sum(total_ns) AS caused_ns FROM late_cause GROUP BY rank) USING (rank)
WHERE name NOT GLOB 'MPI_Init*' GROUP BY rank ORDER BY caused_ns DESC, rank;

-- section: sites Where ranks waited for others
-- rows: 6
WITH by_stack AS MATERIALIZED (
	SELECT name, stack_id, late_rank, estimated, sum((end_ns - start_ns) * share) AS total_ns
	FROM rank_wait GROUP BY 1, 2, 3
)
SELECT CAST(sum(total_ns) AS INTEGER) AS late_ns, late_rank AS mostly_for_rank,
	CAST(max(total_ns) AS INTEGER) AS of_that_ns, name, place, estimated
FROM (
	SELECT name, place, late_rank, estimated, sum(total_ns) AS total_ns
	FROM by_stack LEFT JOIN site USING (stack_id) GROUP BY 1, 2, 3
) GROUP BY name, place ORDER BY 1 DESC;

-- section: causes What the late ranks were doing
-- rows: 6
SELECT total_ns, 100.0 * total_ns / sum(total_ns) OVER () AS share_pct, rank, doing, stack_id, 1 AS estimated
FROM late_cause ORDER BY total_ns DESC;

-- section: pairs Who sent to whom
-- rows: 10
SELECT rank, peer, count AS messages, bytes AS total_bytes FROM mpi_pairs ORDER BY bytes DESC, rank, peer;

-- section: remarks
-- layout: lines
SELECT text, 'alarm' AS tone FROM job_failure
UNION ALL
SELECT text, 'faint' FROM partial_job
UNION ALL
SELECT 'This is estimated from stacks. --trace mpi gives exact times, counts and bytes.', 'faint'
FROM lateness WHERE estimated
UNION ALL
SELECT 'Only one rank is here, so no time is known to be late; run unspool cluster on all of them.', 'faint'
FROM mpi_rank WHERE world_size > 1 AND (SELECT count(*) FROM mpi_rank) = 1;
