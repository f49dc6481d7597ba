-- From the files beside trace_view.json to the model.

-- A spreadsheet rounds the times, so a kernel is known by its name and its turn.
CREATE TEMP TABLE detail AS
SELECT * FROM kernel_details WHERE name != '' AND coalesce(core, '') NOT IN ('HCCL', 'COMMUNICATION')
ORDER BY name, start_us + 0, rowid;

CREATE TEMP TABLE kernel AS
SELECT link, name FROM task WHERE category = 'npu_kernel' AND EXISTS (SELECT 1 FROM kernel_details)
ORDER BY name, start_ns;

CREATE TEMP TABLE turns AS
SELECT k.first, k.count, d.first - k.first AS shift
FROM (SELECT name, min(rowid) AS first, count(*) AS count FROM kernel GROUP BY name) k
JOIN (SELECT name, min(rowid) AS first, count(*) AS count FROM detail GROUP BY name) d USING (name, count);

INSERT INTO ascend_task (link, type, core, shapes, state)
SELECT k.link, d.type, d.core, d.shapes, nullif(d.state, 'N/A')
FROM turns t CROSS JOIN kernel k ON k.rowid >= t.first AND k.rowid < t.first + t.count
CROSS JOIN detail d ON d.rowid = k.rowid + t.shift WHERE true
ON CONFLICT DO UPDATE SET type = excluded.type, core = excluded.core, shapes = excluded.shapes,
	state = excluded.state;

INSERT INTO loss
SELECT 'kernels that kernel_details.csv lacks',
	(SELECT count(*) FROM kernel) - (SELECT coalesce(sum(count), 0) FROM turns) AS lacking,
	'they count, with no type or shapes'
WHERE lacking;

INSERT OR IGNORE INTO ascend_metadata
SELECT key, value FROM ascend_json, json_each(text) WHERE name = 'profiler_metadata.json';

-- Both files go by step, type and "name@group". Their totals are ours to add up.
CREATE TEMP TABLE operation AS
SELECT f.name AS file, step.key AS step, type.key AS type,
	substr(op.key, 1, instr(op.key || '@', '@') - 1) AS name,
	substr(op.key, instr(op.key || '@', '@') + 1) AS group_name, op.value AS body
FROM ascend_json f, json_each(f.text) step,
	json_each(iif(step.type = 'object', step.value, '{}')) type,
	json_each(iif(type.type = 'object', type.value, '{}')) op
WHERE f.name GLOB 'communication*' AND op.type = 'object' AND op.key NOT GLOB 'Total*';

INSERT INTO hccl_time
SELECT step, o.type, name, group_name, value ->> '$."Start Timestamp(us)"',
	value ->> '$."Elapse Time(ms)"', value ->> '$."Transit Time(ms)"', value ->> '$."Wait Time(ms)"',
	value ->> '$."Synchronization Time(ms)"', value ->> '$."Idle Time(ms)"'
FROM operation o, json_each(body) part
WHERE file = 'communication.json' AND key = 'Communication Time Info' AND part.type = 'object';

INSERT INTO hccl_bandwidth
SELECT step, o.type, name, group_name, band.key, band.value ->> '$."Transit Size(MB)"' AS size,
	band.value ->> '$."Transit Time(ms)"', band.value ->> '$."Bandwidth(GB/s)"',
	band.value ->> '$."Large Packet Ratio"', coalesce(packet.key, 0),
	iif(packet.type = 'array', packet.value ->> 0, 0), iif(packet.type = 'array', packet.value ->> 1, 0)
FROM operation o, json_each(body, '$."Communication Bandwidth Info"') band
LEFT JOIN json_each(iif(band.type = 'object', band.value, '{}'), '$."Size Distribution"') packet
WHERE file = 'communication.json' AND iif(band.type = 'object', size > 0, 0);

INSERT INTO hccl_link
SELECT step, o.type, name, group_name, key + 0, substr(key, instr(key, '-') + 1),
	value ->> '$."Transport Type"', value ->> '$."Transit Size(MB)"', value ->> '$."Transit Time(ms)"',
	value ->> '$."Op Name"'
FROM operation o, json_each(body) link
WHERE file = 'communication_matrix.json' AND key GLOB '[0-9]*-[0-9]*' AND link.type = 'object';

-- A collective is called TYPE_GROUP_TURN_1, with the last three digits of its group's name.
UPDATE ascend_task SET type = substr(m.name, 1, instr(m.name || '__', '__')),
	group_name = coalesce(h.group_name, substr(m.name, instr(m.name || '__', '__') + 2, 3))
FROM task m LEFT JOIN (SELECT name, group_name FROM hccl_time GROUP BY name) h USING (name)
WHERE m.category = 'npu_collective' AND m.link = ascend_task.link;

DROP TABLE task;
DROP TABLE operation;
DROP TABLE turns;
DROP TABLE kernel;
DROP TABLE detail;
DROP TABLE kernel_details;
DROP TABLE ascend_json;
