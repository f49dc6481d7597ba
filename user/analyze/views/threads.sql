-- view: Each thread's time: running, waiting for a CPU, and waiting
-- position: 20
-- needs: busy titles
-- empty: No thread was recorded.

-- section: threads Threads
-- note: runnable is waiting for a CPU; blocked is the waiting that is not idle
-- rows: 40
SELECT t.pid, t.tid, t.name, t.end_ns - t.start_ns AS lifetime_ns, t.running_ns, t.runnable_ns,
	t.waiting_ns, 100.0 * t.running_ns / (t.end_ns - t.start_ns) AS busy_pct,
	w.kind AS waits_on, t.switches, iif(t.waiting_ns IS NULL, NULL, b.blocked_ns) AS blocked_ns
FROM thread t LEFT JOIN (
	SELECT thread_id, kind, max(total_ns) FROM wait_totals GROUP BY thread_id
) w ON w.thread_id = t.id LEFT JOIN thread_busy b ON b.thread_id = t.id
ORDER BY t.running_ns DESC, t.id;

-- section: processes Processes
-- rows: 20
SELECT p.pid, p.ppid, p.rank, p.name, count(*) AS threads, p.end_ns - p.start_ns AS lifetime_ns,
	sum(t.running_ns) AS running_ns, sum(t.runnable_ns) AS runnable_ns,
	sum(t.waiting_ns) AS waiting_ns, p.cmdline AS command
FROM process p JOIN thread t ON t.process_id = p.id
GROUP BY p.id ORDER BY sum(t.running_ns) DESC, p.id;

-- section: titles Told apart
-- note: processes that share a name, by their titles and by the arguments that differ
-- rows: 20
SELECT p.pid, sum(t.running_ns) AS running_ns, title
FROM process p JOIN thread t ON t.process_id = p.id JOIN process_title i ON i.process_id = p.id
WHERE p.name IN (SELECT name FROM main.process GROUP BY name HAVING count(DISTINCT cmdline) > 1)
GROUP BY p.id ORDER BY sum(t.running_ns) DESC, p.id;
