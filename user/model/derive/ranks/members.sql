-- Each rank's leading thread, and any other that made a traced MPI call; of the ranks in ?1, if
-- that is set. A script may run several jobs in turn, whose meetings have the same numbers.
WITH lead AS MATERIALIZED (SELECT thread_id FROM lead_thread),
launch AS MATERIALIZED (
	SELECT process_id, row_number() OVER (PARTITION BY rank ORDER BY process_id) - 1 AS number FROM mpi_rank
)
SELECT t.id, rank, number, t.start_ns, t.end_ns
FROM thread_rank JOIN thread t ON t.id = thread_id LEFT JOIN launch USING (process_id)
WHERE rank >= 0 AND (?1 IS NULL OR rank IN (SELECT value FROM json_each(?1)))
	AND (t.id IN lead OR EXISTS (SELECT 1 FROM mpi_meeting m WHERE m.thread_id = t.id))
ORDER BY rank, t.id;
