-- Short waits are apportioned. Their number is that of all waits, less the listed ones.
INSERT INTO temp.wait_total (thread_id, time_ns, kind, call, syscall, address, as_syscall, count,
	total_ns, max_ns, short_ns)
WITH short AS MATERIALIZED (
	SELECT w.*, CAST(w.short_ns * i.share AS INTEGER) AS kept_ns,
		max(1, round(i.share * (w.count - iif(w.short_ns = w.total_ns, 0, (
			SELECT count(*) FROM main.off_cpu o
			WHERE o.thread_id = i.thread_id AND o.start_ns < i.end_ns
				AND o.start_ns >= i.start_ns - w.total_ns AND o.woken_ns > i.start_ns
				AND o.woken_ns <= i.end_ns AND o.listed AND o.kind = w.kind
				AND o.syscall IS w.syscall AND o.address IS w.address))))) AS kept_count
	FROM kept_interval i
	CROSS JOIN main.wait_total w ON w.thread_id = i.thread_id AND w.time_ns >= i.start_ns
		AND w.time_ns < i.end_ns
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
