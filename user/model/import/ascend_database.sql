-- From copies of the framework's and the device's tables to the model, laid out as in
-- trace_view.json. msprof.sql has run.
CREATE TEMP TABLE string (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO string SELECT * FROM msprof_STRING_IDS WHERE typeof(id) = 'integer';

INSERT OR IGNORE INTO ascend_metadata SELECT * FROM msprof_META_DATA;

-- The ids of launches, of the queue and of backward passes are counted apart, and so may clash. A
-- backward pass's is shared by two operators. Types 50001 to 50004 are an operator, the queue, a
-- Python function and a mark.
CREATE TEMP TABLE connection AS
SELECT c.connectionId AS id, globalTid, startNs, endNs,
	count(*) OVER (PARTITION BY c.connectionId) AS sharers,
	row_number() OVER (PARTITION BY c.connectionId ORDER BY startNs) AS turn,
	row_number() OVER (PARTITION BY c.connectionId ORDER BY endNs - startNs) AS by_length
FROM msprof_PYTORCH_API a JOIN msprof_CONNECTION_IDS c ON c.id = a.connectionId
LEFT JOIN string n ON n.id = a.name
WHERE type IS NOT 50002 AND n.value NOT GLOB 'Enqueue*' AND n.value NOT GLOB 'Dequeue*';

CREATE TEMP TABLE task (
	link INTEGER PRIMARY KEY, category, name, startNs, endNs, connectionId, stream, task_type, type,
	core, shapes, state, group_id, data_type, count, from_mstx
);

INSERT INTO task (category, name, startNs, endNs, connectionId, stream, task_type, type, core, shapes,
	state)
SELECT CASE WHEN c.name IS NOT NULL THEN 'npu_kernel' WHEN k.value GLOB 'MEMCPY*' THEN 'npu_copy' END,
	coalesce(n.value, k.value, ''), startNs, endNs, connectionId, coalesce(streamId + 0, 0), k.value,
	o.value, core.value, s.value, nullif(state.value, 'N/A')
FROM msprof_TASK t LEFT JOIN (SELECT * FROM msprof_COMPUTE_TASK_INFO GROUP BY globalTaskId) c
	USING (globalTaskId)
LEFT JOIN string k ON k.id = t.taskType LEFT JOIN string n ON n.id = c.name
LEFT JOIN string o ON o.id = opType LEFT JOIN string core ON core.id = c.taskType
LEFT JOIN string s ON s.id = inputShapes LEFT JOIN string state ON state.id = opState;

INSERT INTO task (category, name, startNs, endNs, connectionId, type, group_id, data_type, count)
SELECT 'npu_collective', coalesce(n.value, ''), startNs, endNs, connectionId, o.value, g.value, d.name,
	count
FROM msprof_COMMUNICATION_OP LEFT JOIN string n ON n.id = opName LEFT JOIN string o ON o.id = opType
LEFT JOIN string g ON g.id = groupName LEFT JOIN msprof_ENUM_HCCL_DATA_TYPE d ON d.id = dataType;

-- At the lowest level of detail the collectives are only marks, with their facts as JSON.
INSERT INTO task (category, name, startNs, endNs, connectionId, type, group_id, data_type, count,
	from_mstx)
WITH message AS MATERIALIZED (
	SELECT connectionId, replace(value, '\"', '"') AS text
	FROM msprof_MSTX_EVENTS JOIN string ON id = message
	WHERE NOT EXISTS (SELECT 1 FROM msprof_COMMUNICATION_OP) AND value LIKE '{%groupName%'
), marked AS MATERIALIZED (
	SELECT connectionId, (text ->> 'opName') || '_' AS type, text ->> 'groupName' AS group_id,
		upper(text ->> 'dataType') AS data_type, (text ->> 'count') + 0 AS count
	FROM message WHERE json_valid(text)
)
SELECT 'npu_collective', format('%s_%s_%d_1', type, substr(hccl_group_name(group_id), -3),
		row_number() OVER (PARTITION BY group_id, type ORDER BY startNs) - 1),
	startNs, endNs, connectionId, type, group_id, data_type, count, 1
FROM marked JOIN msprof_TASK USING (connectionId) WHERE type IS NOT NULL AND group_id IS NOT NULL;

-- The user's innermost frame, as in a trace.
CREATE TEMP TABLE caller (id INTEGER PRIMARY KEY, site, position);

INSERT INTO caller
SELECT c.id, value, min(stackDepth + 1e6 * (value GLOB '*-packages/*' OR value GLOB 'torch/*'))
FROM msprof_PYTORCH_CALLCHAINS c JOIN string s ON s.id = stack
WHERE typeof(c.id) = 'integer' AND value GLOB '[^<]*): *' GROUP BY c.id;

-- CANN and the device have no pids of their own, and get them from 1,000,000,000 up.
CREATE TEMP TABLE event (pid, tid, category, name, startNs, endNs, shape, site, link);

-- Some versions store an operator's shapes and its types in each other's columns.
INSERT INTO event
SELECT globalTid >> 32, globalTid & 0xffffffff, CASE
	WHEN type = 50003 THEN 'python_function'
	WHEN n.value GLOB 'Enqueue*' THEN 'enqueue' WHEN n.value GLOB 'Dequeue*' THEN 'dequeue'
	ELSE 'cpu_op' END,
	coalesce(n.value, ''), startNs, endNs, iif(s.value GLOB '*[A-Za-z]*', d.value, s.value), site, NULL
FROM msprof_PYTORCH_API LEFT JOIN string n ON n.id = name LEFT JOIN string s ON s.id = inputShapes
LEFT JOIN string d ON d.id = inputDtypes LEFT JOIN caller c ON c.id = callchainId;

INSERT INTO event (pid, tid, category, name, startNs, endNs)
SELECT globalTid >> 32, globalTid & 0xffffffff, 'GC', 'GC', startNs, endNs FROM msprof_GC_RECORD
UNION ALL
SELECT 1000000000, globalTid & 0xffffffff, NULL, CASE type WHEN 20000 THEN 'AscendCL@'
	WHEN 15000 THEN 'Model@' WHEN 10000 THEN 'Node@' WHEN 5000 THEN 'Runtime@' ELSE '' END
	|| coalesce(value, ''), startNs, endNs
FROM msprof_CANN_API LEFT JOIN string ON id = name
UNION ALL
SELECT 1000000003, 0, NULL, 'ProfilerStep#' || id, startNs, endNs FROM msprof_STEP_TIME
WHERE id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM event WHERE name GLOB 'ProfilerStep#*');

INSERT INTO event (pid, tid, category, name, startNs, endNs, link)
SELECT iif(stream IS NULL, 1000000002, 1000000001), coalesce(stream, 0), category, name, startNs, endNs,
	-link
FROM task;

CREATE TEMP TABLE track AS
SELECT pid, tid, min(startNs) AS start_ns, max(endNs) AS end_ns FROM event GROUP BY pid, tid;

UPDATE process SET name = 'Python' WHERE pid IN (SELECT pid FROM track);

INSERT INTO process (pid, name)
SELECT DISTINCT pid, CASE pid WHEN 1000000000 THEN 'CANN' WHEN 1000000001 THEN 'Ascend Hardware'
	WHEN 1000000002 THEN 'HCCL' WHEN 1000000003 THEN 'Steps' ELSE 'Python' END
FROM track WHERE pid NOT IN (SELECT pid FROM process);

UPDATE process SET rank = (SELECT value FROM session WHERE key = 'rank');

INSERT INTO trace_process
SELECT id, iif(pid IN (1000000001, 1000000002), 'NPU', 'CPU') FROM process;

UPDATE thread SET start_ns = min(thread.start_ns, t.start_ns), end_ns = max(thread.end_ns, t.end_ns)
FROM track t WHERE t.pid = thread.pid AND t.tid = thread.tid;

INSERT INTO thread (process_id, pid, tid, name, start_ns, end_ns)
SELECT p.id, pid, tid, CASE pid WHEN 1000000001 THEN 'Stream ' || tid
	WHEN 1000000002 THEN 'Communication' ELSE 'Thread ' || tid END, t.start_ns, t.end_ns
FROM track t JOIN process p USING (pid) WHERE (pid, tid) NOT IN (SELECT pid, tid FROM thread);

INSERT INTO mark (thread_id, end_thread_id, source, kind, category, name, start_ns, end_ns, shape, site,
	link)
SELECT t.id, t.id, 'trace', 'range', category, e.name, startNs, endNs, shape, site, link
FROM event e CROSS JOIN thread t USING (pid, tid);

INSERT INTO ascend_task
SELECT -link, task_type, task.type, core, shapes, state, hccl_group_name(group_id), group_id, data_type,
	count, from_mstx, t.id, coalesce(op.startNs, call.startNs), op.endNs, call.endNs
FROM task LEFT JOIN (SELECT * FROM msprof_CANN_API GROUP BY connectionId) call USING (connectionId)
LEFT JOIN connection op ON op.id = task.connectionId AND op.by_length = 1
LEFT JOIN thread t ON t.pid = op.globalTid >> 32 AND t.tid = op.globalTid & 0xffffffff;

INSERT INTO trace_flow
SELECT 'fwdbwd', c.id, turn = 2, t.id, startNs
FROM connection c JOIN thread t ON t.pid = globalTid >> 32 AND t.tid = globalTid & 0xffffffff
WHERE sharers = 2;

INSERT INTO counter (time_ns, name, process_id, instance, value)
SELECT timestampNs, 'AI Core Freq', (SELECT id FROM process WHERE pid = 1000000001), 'MHz', freq
FROM msprof_AICORE_FREQ;

DROP TABLE track;
DROP TABLE event;
DROP TABLE caller;
DROP TABLE task;
DROP TABLE connection;
DROP TABLE string;
