-- A lock is called after its file or its variable. One on the heap is called after the place that
-- mostly takes it, which is the line that waited for it longest.

CREATE TEMP TABLE lock_name (id INTEGER PRIMARY KEY, name TEXT, is_variable INTEGER);

INSERT OR IGNORE INTO lock_name
SELECT l.id, v.name, 1 FROM lock l JOIN variable v USING (process_id, address)
UNION ALL
SELECT id, 'GIL', 1 FROM lock WHERE kind = 'gil';

CREATE TEMP TABLE lock_use AS
SELECT l.id, l.kind, u.* FROM (
	SELECT t.process_id, o.address, o.stack_id, max(o.object) AS object,
		total(iif(o.listed, o.wait_ns, o.wait_weight_ns)) AS wait_ns
	FROM off_cpu_group o JOIN thread t ON t.id = o.thread_id
	WHERE o.kind = 'lock' GROUP BY 1, 2, 3
) u JOIN lock l USING (process_id, address);

INSERT OR IGNORE INTO lock_name SELECT id, object, 1 FROM lock_use WHERE kind = 'file' AND object IS NOT NULL;

INSERT OR IGNORE INTO lock_name
SELECT id, replace(kind, 'file', 'file lock') || ' in ' || place, 0 FROM lock_use JOIN site USING (stack_id)
WHERE place IS NOT NULL GROUP BY id, place ORDER BY sum(wait_ns) DESC;

INSERT OR IGNORE INTO lock_name SELECT id, printf('%s at 0x%x', kind, address), 0 FROM lock;

UPDATE lock AS l SET name = n.name, is_variable = n.is_variable FROM lock_name n WHERE n.id = l.id;

UPDATE off_cpu_group AS o SET object = l.name
FROM thread t, lock l
WHERE o.kind = 'lock' AND t.id = o.thread_id AND l.process_id = t.process_id
	AND l.address = o.address;

DROP TABLE lock_use;
DROP TABLE lock_name;
