-- needs: ranks sites
-- The model's communicating_stack, worked out once.
CREATE TEMP TABLE communication_stack (stack_id INTEGER PRIMARY KEY, call);

INSERT INTO communication_stack SELECT * FROM communicating_stack;

-- The leading threads, if this input has several ranks that communicate.
CREATE TEMP TABLE peer_rank AS
SELECT lead_thread.* FROM (
	SELECT count(DISTINCT rank) AS ranks FROM process
	HAVING ranks > 1 AND (EXISTS (SELECT 1 FROM communication_stack) OR EXISTS (SELECT 1 FROM mpi_rank))
) CROSS JOIN lead_thread;
