-- needs: communication leads
-- No rank leaves MPI_Init or MPI_Finalize before all have entered it, so at some instant all are in
-- it. A rank's stay there is bounded by its last and next events outside the call.
CREATE TEMP TABLE sighting AS
SELECT rank, thread_id, start_ns, end_ns, c.stack_id IS NULL AND s.status = 'complete' AS elsewhere,
	CASE WHEN call IN ('MPI_Init', 'MPI_Init_thread') THEN 'MPI_Init'
		WHEN call = 'MPI_Finalize' THEN call END AS name
FROM (SELECT 1 FROM communication_stack WHERE call GLOB 'MPI_*' LIMIT 1) CROSS JOIN rank_lead JOIN (
	SELECT thread_id, time_ns AS start_ns, time_ns AS end_ns, stack_id FROM sample
	UNION ALL
	SELECT thread_id, start_ns, end_ns, stack_id FROM off_cpu
) e USING (thread_id) JOIN stack s ON s.id = e.stack_id
LEFT JOIN communication_stack c ON c.stack_id = e.stack_id;
CREATE INDEX temp.sighting_elsewhere ON sighting (rank, start_ns) WHERE elsewhere;

CREATE TEMP VIEW seen_from_birth AS
SELECT id FROM thread
WHERE NOT EXISTS (SELECT 1 FROM session WHERE key = 'aged_segments' AND value) AND (
	creator_id IS NOT NULL OR (SELECT value FROM session WHERE key = 'mode') = 'wrap'
		AND NOT (SELECT value FROM session WHERE key = 'delay_ns')
);

-- A recording that starts or ends within the call does not bound it on that side.
SELECT * FROM (
	SELECT rank, m.name, coalesce((
			SELECT end_ns FROM sighting WHERE elsewhere AND rank = m.rank AND start_ns < first_ns
			ORDER BY start_ns DESC LIMIT 1
		), iif(t.id IN seen_from_birth, t.start_ns, NULL)) AS start_ns, coalesce((
			SELECT min(start_ns) FROM sighting WHERE elsewhere AND rank = m.rank AND start_ns > last_ns
		), iif(t.exited, t.end_ns, NULL)) AS end_ns
	FROM (
		SELECT rank, thread_id, name, min(start_ns) AS first_ns, max(start_ns) AS last_ns FROM sighting
		WHERE name IS NOT NULL GROUP BY rank, name
	) m JOIN thread t ON t.id = m.thread_id
) WHERE start_ns IS NOT NULL AND end_ns IS NOT NULL;

-- The same holds for a traced collective in which all wait for all. A few of them are enough.
SELECT rank, channel || ' ' || sequence, arrival_ns, m.end_ns
FROM rank_thread CROSS JOIN main.mpi_meeting m USING (thread_id)
WHERE (sequence < 32 OR sequence % 256 = 0) AND role = 'peer' AND name NOT GLOB 'MPI_I*';
