-- needs: device_tasks
-- The modules of a model, and the kernels that each launched. They are the mstx ranges of the
-- domain "Module" if there are any, and else those that PyTorch records with stacks.
CREATE TEMP TABLE module_range (
	id INTEGER PRIMARY KEY, thread_id INTEGER, name TEXT, start_ns INTEGER, end_ns INTEGER, depth INTEGER,
	parent_id INTEGER, parents TEXT
);

INSERT INTO module_range (thread_id, name, start_ns, end_ns)
SELECT thread_id, name, start_ns, end_ns FROM (SELECT 1 FROM session WHERE key = 'trace') CROSS JOIN mark
WHERE domain = 'Module' AND kind = 'range' AND end_ns > start_ns;

INSERT INTO module_range (thread_id, name, start_ns, end_ns)
SELECT thread_id, substr(name, 12), start_ns, end_ns
FROM (SELECT 1 FROM session WHERE key = 'trace' AND NOT EXISTS (SELECT 1 FROM module_range)) CROSS JOIN mark
WHERE name GLOB 'nn.Module: *' AND kind = 'range' AND end_ns > start_ns;

-- How many are open on a thread after each begins or ends.
CREATE TEMP TABLE module_edge AS
SELECT id, thread_id, at_ns, change, sum(change) OVER (
	PARTITION BY thread_id ORDER BY at_ns, change, change * (start_ns - end_ns), change * id
	ROWS UNBOUNDED PRECEDING
) AS depth
FROM (
	SELECT id, thread_id, start_ns, end_ns, start_ns AS at_ns, 1 AS change FROM module_range
	UNION ALL
	SELECT id, thread_id, start_ns, end_ns, end_ns, -1 FROM module_range
) ORDER BY thread_id, at_ns, change, change * depth;
CREATE INDEX temp.module_edge_time ON module_edge (thread_id, at_ns);

UPDATE module_range SET depth = e.depth FROM module_edge e WHERE e.id = module_range.id AND change = 1;
CREATE INDEX temp.module_range_depth ON module_range (thread_id, depth, start_ns);

UPDATE module_range AS m SET parent_id = (
	SELECT id FROM module_range WHERE thread_id = m.thread_id AND depth = m.depth - 1 AND start_ns <= m.start_ns
	ORDER BY start_ns DESC LIMIT 1
);
CREATE INDEX temp.module_range_parent ON module_range (parent_id);

-- A path stops growing at 32 levels, so that a deep recursion stays cheap.
WITH RECURSIVE path (id, parents, whole) AS (
	SELECT id, '', name FROM module_range WHERE parent_id IS NULL
	UNION ALL
	SELECT m.id, whole, iif(depth > 32, whole, whole || '/' || name)
	FROM path JOIN module_range m ON m.parent_id = +path.id
)
UPDATE module_range SET parents = path.parents FROM path WHERE path.id = module_range.id;

CREATE TEMP TABLE module_operator AS
SELECT thread_id, start_ns, end_ns, name FROM (SELECT 1 FROM module_range LIMIT 1) CROSS JOIN mark
WHERE category IN ('cpu_op', 'Operator');
CREATE INDEX temp.module_operator_time ON module_operator (thread_id, start_ns, end_ns DESC);

-- The innermost module at each launch, and at each operator that has a backward pass.
CREATE TEMP TABLE module_at (
	thread_id INTEGER, at_ns INTEGER, module_id INTEGER, PRIMARY KEY (thread_id, at_ns)
) WITHOUT ROWID;

INSERT INTO module_at
SELECT thread_id, at_ns, (
	SELECT id FROM module_range m WHERE m.thread_id = p.thread_id AND m.start_ns <= p.at_ns AND m.depth = (
		SELECT depth FROM module_edge e WHERE e.thread_id = +p.thread_id AND e.at_ns <= +p.at_ns
		ORDER BY e.at_ns DESC, e.rowid DESC LIMIT 1
	) ORDER BY m.start_ns DESC LIMIT 1
) FROM (SELECT 1 FROM module_range LIMIT 1) CROSS JOIN (
	SELECT host_id AS thread_id, launch_ns AS at_ns FROM device_task WHERE host_id IS NOT NULL
	UNION
	SELECT track_id, at_ns FROM trace_flow WHERE NOT is_end
) p;

CREATE TEMP TABLE forward_operator (flow_id TEXT PRIMARY KEY, module_id) WITHOUT ROWID;

INSERT OR IGNORE INTO forward_operator
SELECT id, module_id FROM trace_flow f CROSS JOIN module_at a ON a.thread_id = +f.track_id AND a.at_ns = +f.at_ns
WHERE NOT is_end AND module_id IS NOT NULL;

-- A module's backward pass is a run of the backward operators of its own operators.
CREATE TEMP TABLE backward_range AS
WITH operator AS (
	SELECT module_id, track_id AS thread_id, at_ns AS start_ns, (
			SELECT max(end_ns) FROM module_operator WHERE thread_id = +track_id AND start_ns = +at_ns
		) AS end_ns,
		row_number() OVER (PARTITION BY track_id ORDER BY at_ns)
			- row_number() OVER (PARTITION BY track_id, module_id ORDER BY at_ns) AS run
	FROM trace_flow CROSS JOIN forward_operator ON flow_id = id WHERE is_end
)
SELECT module_id, thread_id, min(start_ns) AS start_ns, max(end_ns) AS end_ns
FROM operator GROUP BY thread_id, module_id, run;
CREATE INDEX temp.backward_range_time ON backward_range (thread_id, start_ns);

-- `instance` tells one call of a module from another.
CREATE TEMP TABLE module_kernel AS
WITH placed AS MATERIALIZED (
	SELECT t.*, module_id, (
		SELECT iif(b.end_ns >= launch_ns, b.rowid, NULL) FROM backward_range b
		WHERE b.thread_id = +host_id AND b.start_ns <= +launch_ns ORDER BY b.start_ns DESC LIMIT 1
	) AS backward_id, (
		SELECT id FROM (
			SELECT o.rowid AS id, o.end_ns FROM module_operator o
			WHERE o.thread_id = host_id AND o.start_ns <= launch_ns
			ORDER BY o.start_ns DESC, o.end_ns LIMIT 50
		) o WHERE o.end_ns >= launch_ns
	) AS operator_id
	FROM device_task t CROSS JOIN module_at ON thread_id = host_id AND at_ns = launch_ns WHERE role != 'copy'
)
SELECT m.parents, iif(b.rowid IS NULL, '', '[Backward]') || m.name AS module,
	iif(p.module_id IS NULL, -b.rowid, m.id) AS instance, coalesce(o.name, '') AS operator,
	coalesce(o.start_ns, launch_ns) AS operator_ns, role, link, p.name, p.start_ns, duration_ns
FROM placed p LEFT JOIN backward_range b ON b.rowid = backward_id
JOIN module_range m ON m.id = coalesce(p.module_id, b.module_id)
LEFT JOIN module_operator o ON o.rowid = operator_id;

DROP TABLE backward_range;
DROP TABLE forward_operator;
DROP TABLE module_at;
DROP TABLE module_operator;
DROP TABLE module_edge;
