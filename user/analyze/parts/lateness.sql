-- needs: communication state_phrases
-- What late ranks were doing while others waited for them. `stack_id` is the costliest of a place.
CREATE TEMP TABLE late_cause AS
SELECT CAST(substr(cause_name, 6) AS INTEGER) AS rank, cause_state AS state, cause_stack_id AS stack_id,
	coalesce(phrase, cause_state) || coalesce(' in ' || iif(cause_state = 'running',
		short_name(function) || coalesce(' (' || basename(file) || ')', ''), place), '') AS doing,
	sum(total_ns) AS total_ns, max(total_ns) AS heaviest_ns
FROM (
	SELECT cause_name, cause_state, cause_stack_id, sum(total_ns) AS total_ns FROM cause
	WHERE state = 'rank' GROUP BY 1, 2, 3
) LEFT JOIN site ON stack_id = cause_stack_id LEFT JOIN state_phrase ON state = cause_state
GROUP BY cause_name, doing;

-- Waiting for a CPU is no fault of a rank's, and has rules of its own.
CREATE TEMP TABLE late_rank AS
SELECT rank, sum(total_ns) AS total_ns, 100.0 * sum(total_ns) / sum(sum(total_ns)) OVER () AS share_pct
FROM late_cause WHERE state != 'runnable' GROUP BY rank;

-- No row unless the input has several ranks that communicate. `ranks_ns` is what they would take on
-- CPUs of their own, once they have started.
CREATE TEMP TABLE lateness AS
SELECT count(*) AS ranks, (SELECT max(world_size) FROM process) AS world_size,
	count(*) * max((
		SELECT total(total_ns) FROM spent s LEFT JOIN communication_stack USING (stack_id)
		WHERE s.thread_id = p.thread_id AND state != 'runnable' AND coalesce(call, '') NOT GLOB 'MPI_Init*'
	)) AS ranks_ns,
	(SELECT coalesce(sum(total_ns), 0) FROM late_rank) AS late_ns, NOT EXISTS (SELECT 1 FROM mpi_rank) AS estimated
FROM peer_rank p HAVING count(*);

CREATE TEMP VIEW job_failure AS
SELECT format('The job failed, with status %d.', value) AS text
FROM session WHERE key = 'exit_status' AND value + 0 != 0 AND EXISTS (SELECT 1 FROM process WHERE world_size > 1)
UNION ALL
SELECT format('Rank %d ended without MPI_Finalize%s. Calls in a rank''s last 0.1 s may be missing.', rank,
	iif(ranks > 1, format(', and then so did %s', plural(ranks - 1, 'other')), ''))
FROM (SELECT rank, min(end_ns), count(*) AS ranks FROM unfinished_rank) WHERE ranks;

CREATE TEMP VIEW partial_job AS
SELECT format('%d of the job''s %d ranks are here; unspool cluster finds the late one of all.', ranks, world_size) AS text
FROM lateness WHERE ranks < world_size;
