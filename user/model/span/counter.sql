-- A value that was set before the span, and still holds, comes in at its start.
INSERT INTO temp.counter (time_ns, name, process_id, instance, value)
SELECT kept_from(time_ns), name, process_id, instance, value FROM (
	SELECT *, lead(time_ns, 1, 1 << 62)
		OVER (PARTITION BY name, process_id, instance ORDER BY time_ns) AS until_ns
	FROM main.counter
	WHERE process_id IS NULL OR process_id IN (SELECT id FROM kept_process)
)
WHERE kept_at(time_ns) OR kept_ns(time_ns, until_ns);
