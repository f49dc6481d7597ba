-- A lock is called after its variable. One on the heap is called after the place that mostly takes
-- it, which is the line that waited for it longest.

UPDATE lock AS l SET name = v.name, is_variable = 1
FROM variable v WHERE v.process_id = l.process_id AND v.address = l.address;

WITH by_place AS (
	SELECT t.process_id, o.address, f.function, f.file, f.line,
		total(CASE WHEN o.listed THEN o.woken_ns - o.start_ns ELSE o.wait_weight_ns END) AS wait_ns
	FROM off_cpu o JOIN thread t ON t.id = o.thread_id JOIN stack s ON s.id = o.stack_id
	JOIN frame f ON f.id = coalesce(s.caller_id, s.user_leaf_id)
	WHERE o.kind = 'lock' GROUP BY t.process_id, o.address, f.id
),
main_place AS (
	SELECT process_id, address, max(wait_ns), function || coalesce(' (' ||
		replace(file, rtrim(file, replace(file, '/', '')), '') || ':' || nullif(line, 0) || ')',
		'') AS place
	FROM by_place GROUP BY process_id, address
)
UPDATE lock AS l SET name = l.kind || ' in ' || m.place, is_variable = 0
FROM main_place m WHERE l.name IS NULL AND m.process_id = l.process_id AND m.address = l.address;

UPDATE lock SET name = printf('%s at 0x%x', kind, address), is_variable = 0 WHERE name IS NULL;

UPDATE off_cpu AS o SET object = l.name
FROM thread t, lock l
WHERE o.kind = 'lock' AND t.id = o.thread_id AND l.process_id = t.process_id
	AND l.address = o.address;
