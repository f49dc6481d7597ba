-- Short waits are cut exactly where they were recorded, and the rest are apportioned. Their number
-- is that of all waits, less the listed ones.
INSERT INTO temp.wait_total (thread_id, time_ns, kind, call, syscall, address, as_syscall, count,
	total_ns, max_ns, short_ns)
WITH placed AS MATERIALIZED (
	SELECT i.rowid AS interval, o.kind, o.syscall, o.address, count(*) AS count,
		sum(o.woken_ns - o.start_ns) AS total_ns, sum(kept_ns(o.start_ns, o.woken_ns)) AS kept_ns,
		sum(kept_ns(o.start_ns, o.woken_ns) > 0) AS kept_count
	FROM kept_interval i CROSS JOIN main.off_cpu o ON o.thread_id = i.thread_id
		AND o.start_ns >= i.start_ns AND o.start_ns < i.end_ns
	WHERE NOT o.listed AND o.kind != 'runnable' GROUP BY 1, 2, 3, 4
), second_thread AS MATERIALIZED (
	SELECT id AS thread_id, nth_value(start_ns, 2) OVER (PARTITION BY process_id ORDER BY start_ns
		ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS born_ns
	FROM main.thread WHERE start_ns IS NOT NULL
), merged AS MATERIALIZED (
	-- A lock of several futex words, as the GIL is, has a row for each. In the interval where a
	-- process gets its second thread, no wait for a lock is put before that.
	SELECT i.rowid AS interval, w.thread_id, w.time_ns, kind, call, syscall, address, as_syscall,
		sum(count) AS count, sum(total_ns) AS total_ns, max(max_ns) AS max_ns, sum(short_ns) AS short_ns,
		iif(kind = 'lock' AND born_ns < i.end_ns AND NOT kept_ns(born_ns, i.end_ns), 0, i.share) AS share
	FROM kept_interval i LEFT JOIN second_thread b ON b.thread_id = i.thread_id
	CROSS JOIN main.wait_total w ON w.thread_id = i.thread_id
		AND w.time_ns >= i.start_ns AND w.time_ns < i.end_ns
	GROUP BY 1, kind, call, syscall, address, as_syscall
), short AS MATERIALIZED (
	SELECT w.*, coalesce(p.kept_ns, 0) +
			CAST(max(0, w.short_ns - coalesce(p.total_ns, 0)) * w.share AS INTEGER) AS kept_ns,
		max(1, coalesce(p.kept_count, 0) + round(w.share * (w.count - coalesce(p.count, 0) - iif(w.short_ns = w.total_ns, 0, (
			SELECT count(*) FROM main.off_cpu o
			WHERE o.thread_id = i.thread_id AND o.start_ns < i.end_ns
				AND o.start_ns >= i.start_ns - w.total_ns AND o.woken_ns > i.start_ns
				AND o.woken_ns <= i.end_ns AND o.listed AND o.kind = w.kind
				AND o.syscall IS w.syscall AND o.address IS w.address))))) AS kept_count
	FROM merged w CROSS JOIN kept_interval i ON i.rowid = w.interval
	LEFT JOIN placed p ON p.interval = i.rowid AND p.kind = w.kind AND p.syscall IS w.syscall
		AND p.address IS w.address
	WHERE w.short_ns > 0
)
SELECT thread_id, kept_from(time_ns), kind, call, syscall, address, as_syscall, kept_count, kept_ns,
	iif(total_ns = short_ns, min(max_ns, kept_ns), kept_ns / kept_count), kept_ns
FROM short WHERE kept_ns > 0;

INSERT INTO temp.wait_total (thread_id, time_ns, kind, call, syscall, address, as_syscall, count,
	total_ns, max_ns, short_ns)
SELECT thread_id, coalesce((SELECT max(start_ns) FROM temp.thread_time
		WHERE thread_id = o.thread_id AND start_ns < kept_until(o.woken_ns)), kept_from(start_ns))
		AS time_ns,
	kind, call, syscall, address, as_syscall, count(*), sum(kept_ns(start_ns, woken_ns)),
	max(kept_ns(start_ns, woken_ns)), 0
FROM near_off_cpu o
WHERE listed AND kept_ns(start_ns, woken_ns)
GROUP BY thread_id, time_ns, kind, call, syscall, address, as_syscall;
