-- Only calls that waited: one that takes a free lock never reaches the kernel.
SELECT t.pid, t.tid, t.name AS thread, coalesce(w.call, w.syscall) AS call, w.kind,
	sum(w.count) AS count, sum(w.total_ns) AS total_ns,
	sum(w.total_ns) / sum(w.count) AS mean_ns, max(w.max_ns) AS max_ns
FROM wait_total w JOIN thread t ON t.id = w.thread_id
WHERE w.kind IN ('lock', 'cond', 'barrier', 'join', 'semaphore', 'futex')
GROUP BY t.id, 4, 5 ORDER BY 7 DESC, t.id
