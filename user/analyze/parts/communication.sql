-- needs: ranks sites
-- The stacks that are inside a communication library, whether they sleep there or spin. `call` is
-- the outermost call of its interface, or NULL if the stack shows none.
CREATE TEMP TABLE communication_frame (id INTEGER PRIMARY KEY, call);

INSERT INTO communication_frame
SELECT * FROM (
	SELECT id, CASE
		WHEN function GLOB 'PMPI_*' THEN substr(function, 2)
		-- Open MPI's MPI_Finalize jumps to this, and so leaves no frame of its own.
		WHEN function = 'ompi_mpi_finalize' THEN 'MPI_Finalize'
		WHEN function GLOB 'MPI_[A-Z]*' OR function GLOB 'nccl[A-Z]*' OR function GLOB 'Hccl[A-Z]*'
			OR function GLOB 'c10d::*' OR function GLOB 'gloo::*' THEN function
		END AS call
	FROM frame WHERE NOT kernel
) WHERE call IS NOT NULL;

INSERT OR IGNORE INTO communication_frame
SELECT f.id, NULL FROM frame f, (
	VALUES ('libmpi[._c]*'), ('libopen-pal*'), ('libopen-rte*'), ('mca_*'), ('libpmi*'),
		('libuc[pt].*'), ('libfabric*'), ('lib[nhr]ccl*')
) WHERE f.module GLOB column1;

CREATE TEMP TABLE communication_stack (stack_id INTEGER PRIMARY KEY, call);

INSERT INTO communication_stack
SELECT id, call FROM (
	SELECT s.id, c.call, max(iif(c.call IS NULL, -1, j.key))
	FROM (SELECT 1 FROM communication_frame LIMIT 1) CROSS JOIN stack s, json_each(s.frames) j
	CROSS JOIN communication_frame c ON c.id = j.value GROUP BY s.id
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
