-- What history.c needs to know of each group of off_cpu. The numbers are those of enum wait_class.
-- A wait in an MPI call is within work, and so is any of a thread that keeps step with other ranks.
SELECT id,
	CASE WHEN kind IN ('runnable', 'lock', 'barrier', 'page_fault', 'stopped') THEN 0
		WHEN kind IN ('join', 'child') THEN 1
		WHEN stack_id IN (SELECT stack_id FROM communicating_stack WHERE call GLOB 'MPI_*')
			OR thread_id IN (SELECT thread_id FROM rank_wait UNION SELECT late_id FROM rank_wait) THEN 0
		WHEN kind = 'sleep' THEN 2
		WHEN syscall GLOB 'epoll*' OR syscall GLOB 'accept*' OR syscall GLOB 'io_*' THEN 4
		WHEN kind = 'io' THEN iif(id IN (SELECT id FROM file_wait_group), 0, 3)
		WHEN kind = 'other' THEN iif(syscall IS NULL, 3, 0)
		ELSE 3 END,
	iif(kind = 'lock', (
		SELECT l.id FROM thread t CROSS JOIN lock l ON l.process_id = t.process_id AND l.address = g.address
		WHERE t.id = g.thread_id), 0)
FROM off_cpu_group g;
