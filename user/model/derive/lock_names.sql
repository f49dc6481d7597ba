-- A lock is called after its variable. One on the heap is called after the place that mostly takes
-- it, which is the line that waited for it longest.

UPDATE lock AS l SET name = v.name, is_variable = 1
FROM variable v WHERE v.process_id = l.process_id AND v.address = l.address;

WITH by_stack AS MATERIALIZED (
	SELECT t.process_id, o.address, o.stack_id,
		total(iif(o.listed, o.woken_ns - o.start_ns, o.wait_weight_ns)) AS wait_ns
	FROM off_cpu o JOIN thread t ON t.id = o.thread_id
	WHERE o.kind = 'lock' AND o.stack_id IS NOT NULL GROUP BY 1, 2, 3
),
by_place AS (
	SELECT process_id, address, sum(wait_ns) AS wait_ns, place
	FROM by_stack JOIN site USING (stack_id) GROUP BY process_id, address, place
),
main_place AS (SELECT process_id, address, place, max(wait_ns) FROM by_place GROUP BY 1, 2)
UPDATE lock AS l SET name = l.kind || ' in ' || m.place, is_variable = 0
FROM main_place m WHERE l.name IS NULL AND m.process_id = l.process_id AND m.address = l.address;

UPDATE lock SET name = printf('%s at 0x%x', kind, address), is_variable = 0 WHERE name IS NULL;

UPDATE off_cpu AS o SET object = l.name
FROM thread t, lock l
WHERE o.kind = 'lock' AND t.id = o.thread_id AND l.process_id = t.process_id
	AND l.address = o.address;
