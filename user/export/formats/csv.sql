-- needs: run functions

-- section: details PROFILE DETAILS
SELECT key, value FROM session WHERE key != 'built_from'
UNION ALL SELECT 'elapsed_ns', elapsed_ns FROM run
UNION ALL SELECT 'processes', process_count FROM run
UNION ALL SELECT 'threads', thread_count FROM run
UNION ALL SELECT 'running_ns', running_ns FROM run
UNION ALL SELECT 'runnable_ns', runnable_ns FROM run
UNION ALL SELECT 'waiting_ns', waiting_ns FROM run;

-- section: losses LOSSES
SELECT what, count, detail FROM losses;

-- section: threads THREAD SUMMARY
SELECT t.pid, t.tid, p.name AS process, t.name AS thread, t.end_ns - t.start_ns AS elapsed_ns,
	t.running_ns, t.runnable_ns, t.waiting_ns, t.switches, t.preemptions, t.migrations
FROM thread t LEFT JOIN process p ON p.id = t.process_id ORDER BY t.running_ns DESC, t.id;

-- section: functions FUNCTION SUMMARY
SELECT coalesce(function, '(not sampled)') AS function, module, self_ns, kernel_ns,
	round(self_pct, 2) AS share_pct
FROM function_self ORDER BY self_ns DESC, function;

-- section: waits WAIT SUMMARY
SELECT t.pid, t.tid, t.name AS thread, w.kind, w.count, w.total_ns,
	w.total_ns / w.count AS mean_ns, w.max_ns
FROM wait_totals w JOIN thread t ON t.id = w.thread_id
WHERE w.kind != 'runnable' ORDER BY w.total_ns DESC, t.id;

-- section: pthread PTHREAD API SUMMARY
-- Only calls that waited: one that takes a free lock never reaches the kernel.
SELECT t.pid, t.tid, t.name AS thread, coalesce(w.call, w.syscall) AS call, w.kind,
	sum(w.count) AS count, sum(w.total_ns) AS total_ns,
	sum(w.total_ns) / sum(w.count) AS mean_ns, max(w.max_ns) AS max_ns
FROM wait_total w JOIN thread t ON t.id = w.thread_id
WHERE w.kind IN ('lock', 'cond', 'barrier', 'join', 'semaphore', 'futex')
GROUP BY t.id, 4, 5 ORDER BY 7 DESC, t.id;

-- section: syscalls SYSTEM CALL SUMMARY
SELECT t.pid, t.tid, t.name AS thread, s.name AS syscall, s.count, s.errors, s.total_ns,
	s.total_ns / s.count AS mean_ns, s.max_ns
FROM syscall_totals s JOIN thread t ON t.id = s.thread_id ORDER BY s.total_ns DESC, t.id;

-- section: locks LOCK SUMMARY
SELECT pid, name AS lock, kind, address, waits, wait_ns, max_ns, threads
FROM locks ORDER BY wait_ns DESC;

-- section: marks MARK SUMMARY
SELECT name AS mark, domain, kind, count(*) AS count, sum(end_ns - start_ns) AS total_ns,
	max(end_ns - start_ns) AS max_ns
FROM mark GROUP BY name, domain, kind ORDER BY total_ns DESC, name;

-- section: calls CALL SUMMARY
SELECT name AS function, sum(count) AS count, sum(total_ns) AS total_ns, min(min_ns) AS min_ns,
	max(max_ns) AS max_ns
FROM call_total GROUP BY name ORDER BY total_ns DESC, name;
