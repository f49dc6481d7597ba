-- A wait that began in what was aged out counts only from its thread's first interval.
CREATE TEMP TABLE early_wait AS
SELECT o.rowid AS id, o.thread_id, o.kind, o.address, o.woken_ns - o.start_ns AS length_ns,
	min(o.woken_ns, t.start_ns) - o.start_ns AS cut_ns, t.start_ns
FROM thread t CROSS JOIN off_cpu o ON o.thread_id = t.id AND o.start_ns < t.start_ns
WHERE (SELECT value FROM session WHERE key = 'aged_segments');

UPDATE wait_total SET total_ns = total_ns - e.cut_ns, max_ns = min(max_ns, total_ns - e.cut_ns)
FROM early_wait e
WHERE wait_total.rowid = (
	SELECT w.rowid FROM wait_total w
	WHERE w.thread_id = e.thread_id AND w.kind = e.kind AND w.total_ns - w.short_ns >= e.length_ns
	ORDER BY w.time_ns LIMIT 1
);

DELETE FROM off_cpu
WHERE rowid IN (SELECT id FROM early_wait)
	AND end_ns <= (SELECT start_ns FROM thread WHERE id = off_cpu.thread_id);

UPDATE off_cpu SET start_ns = e.start_ns, woken_ns = max(woken_ns, e.start_ns)
FROM early_wait e WHERE off_cpu.rowid = e.id;

DROP TABLE early_wait;
