SELECT t.pid, t.tid, p.name AS process, t.name AS thread, t.end_ns - t.start_ns AS elapsed_ns,
	t.running_ns, t.runnable_ns, t.waiting_ns, t.switches, t.preemptions, t.migrations
FROM thread t LEFT JOIN process p ON p.id = t.process_id ORDER BY t.running_ns DESC, t.id
