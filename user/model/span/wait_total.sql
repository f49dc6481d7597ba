-- Short waits are apportioned. Their number is that of all waits, less the listed ones.
INSERT INTO temp.wait_total (thread_id, time_ns, kind, call, syscall, address, as_syscall, count,
	total_ns, max_ns, short_ns)
WITH listed AS (
	SELECT thread_id, kind, syscall, address, count(*) AS count,
		(SELECT max(start_ns) FROM main.thread_time
			WHERE thread_id = o.thread_id AND start_ns < o.woken_ns) AS time_ns
	FROM main.off_cpu o WHERE listed AND kind != 'runnable' AND thread_id IN kept_thread
	GROUP BY thread_id, time_ns, kind, syscall, address
), short AS (
	SELECT w.*, CAST(w.short_ns * i.share AS INTEGER) AS kept_ns,
		max(1, round((w.count - coalesce(l.count, 0)) * i.share)) AS kept_count
	FROM kept_interval i
	CROSS JOIN main.wait_total w ON w.thread_id = i.thread_id AND w.time_ns >= i.start_ns
		AND w.time_ns < i.end_ns
	LEFT JOIN listed l ON l.thread_id = w.thread_id AND l.time_ns = w.time_ns AND l.kind = w.kind
		AND l.syscall IS w.syscall AND l.address IS w.address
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
FROM main.off_cpu o
WHERE listed AND thread_id IN kept_thread AND kept_ns(start_ns, woken_ns)
GROUP BY thread_id, time_ns, kind, call, syscall, address, as_syscall;
