-- needs: ranks
SELECT rank, min(t.pid) AS pid, min(t.start_ns) AS start_ns, max(t.end_ns) AS end_ns,
	(SELECT value FROM session WHERE key = 'hostname') AS host,
	(SELECT value FROM session WHERE key = 'boot_id') AS boot_id,
	(SELECT value + 0 FROM session WHERE key = 'clock_error_ns') AS clock_error_ns,
	coalesce((SELECT max(world_size) FROM process),
		(SELECT value + 0 FROM session WHERE key = 'world_size')) AS world_size,
	(SELECT value + 0 FROM session WHERE key = 'exit_status') AS exit_status,
	(SELECT min(end_ns) FROM unfinished_rank u WHERE u.rank = rank_thread.rank) AS unfinished_ns,
	(SELECT group_concat(what || ': ' || count, ', ') FROM losses) AS losses
FROM rank_thread JOIN thread t ON t.id = thread_id GROUP BY rank;
