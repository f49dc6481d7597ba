-- needs: ranks sites
-- The stacks that are inside a communication library, whether they sleep there or spin. `call` is
-- the outermost call of its interface, or NULL if the stack shows none.
CREATE TEMP TABLE communication_stack (stack_id INTEGER PRIMARY KEY, call);

INSERT INTO communication_stack
SELECT stack_id, call FROM (
	SELECT stack_id, call, max(iif(call IS NULL, -1, position))
	FROM (SELECT 1 FROM frame_trait WHERE trait = 'communicate' LIMIT 1) CROSS JOIN stack_trait
	WHERE trait = 'communicate' GROUP BY stack_id
);

-- The thread whose time stands for its rank's: the busiest of those that call the library, else of
-- all. A library's own threads are in it all their life, and do next to nothing else.
CREATE TEMP TABLE rank_lead AS
WITH divided AS (
	SELECT rank, thread_id, t.running_ns + t.runnable_ns + t.waiting_ns AS elapsed_ns,
		count(c.call) > 0 AS calls,
		total(total_ns) FILTER (WHERE state = 'running' AND c.stack_id IS NULL) AS work_ns
	FROM rank_thread JOIN thread t ON t.id = thread_id LEFT JOIN spent USING (thread_id)
	LEFT JOIN communication_stack c USING (stack_id)
	WHERE t.running_ns IS NOT NULL GROUP BY thread_id
)
SELECT rank, thread_id, elapsed_ns FROM (
	SELECT *, row_number() OVER (
		PARTITION BY rank ORDER BY calls AND work_ns >= most_ns / 20 DESC, work_ns DESC
	) AS position
	FROM (SELECT *, max(work_ns) OVER (PARTITION BY rank) AS most_ns FROM divided)
) WHERE position = 1;
