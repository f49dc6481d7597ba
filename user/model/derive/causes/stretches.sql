-- The rows of off_cpu, as history.c reads them. The numbers are those of enum waker and enum wait_class.
-- A wait in an MPI call is within work, and so is any of a thread that keeps step with other ranks.
SELECT thread_id, start_ns, woken_ns, end_ns, listed, wait_weight_ns, kind, address,
	call = 'take_gil', stack_id, waker_stack_id, waker_id, owner_id, waker_pid, waker_name,
	CASE waker_kind WHEN 'thread' THEN iif(waker_id IS NULL, 2, 1) WHEN 'timer' THEN 3
		WHEN 'interrupt' THEN 4 ELSE 0 END,
	CASE WHEN kind IN ('runnable', 'lock', 'barrier', 'page_fault', 'stopped') THEN 0
		WHEN kind IN ('join', 'child') THEN 1
		WHEN stack_id IN (SELECT stack_id FROM communicating_stack WHERE call GLOB 'MPI_*')
			OR thread_id IN (SELECT thread_id FROM rank_wait UNION SELECT late_id FROM rank_wait) THEN 0
		WHEN kind = 'sleep' THEN 2
		WHEN syscall GLOB 'epoll*' OR syscall GLOB 'accept*' OR syscall GLOB 'io_*' THEN 4
		WHEN kind = 'io' THEN iif(rowid IN (SELECT id FROM file_stretch), 0, 3)
		WHEN kind = 'other' THEN iif(syscall IS NULL, 3, 0)
		ELSE 3 END,
	iif(kind = 'lock', (
		SELECT l.id FROM thread t CROSS JOIN lock l ON l.process_id = t.process_id AND l.address = off_cpu.address
		WHERE t.id = off_cpu.thread_id), 0)
FROM off_cpu ORDER BY thread_id, start_ns;
