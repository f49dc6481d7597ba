-- From the files beside trace_view.json to the model.

-- A spreadsheet rounds the times, so a kernel is known by its name and its turn.
CREATE TEMP TABLE detail AS
SELECT *, row_number() OVER (PARTITION BY name ORDER BY start_us + 0, rowid) AS turn,
	count(*) OVER (PARTITION BY name) AS turns
FROM kernel_details WHERE name != '' AND coalesce(core, '') NOT IN ('HCCL', 'COMMUNICATION');

CREATE TEMP TABLE detailed AS
SELECT link, d.* FROM (
	SELECT link, name, row_number() OVER (PARTITION BY name ORDER BY start_ns) AS turn,
		count(*) OVER (PARTITION BY name) AS turns
	FROM mark WHERE category = 'npu_kernel'
) k LEFT JOIN detail d ON d.name = k.name AND d.turn = k.turn AND d.turns = k.turns;

UPDATE ascend_task SET type = d.type, core = d.core, shapes = d.shapes, state = nullif(d.state, 'N/A')
FROM detailed d WHERE d.link = ascend_task.link AND d.name IS NOT NULL;

INSERT INTO loss
SELECT 'kernels that kernel_details.csv lacks', count(*), 'they count, with no type or shapes'
FROM detailed WHERE name IS NULL AND EXISTS (SELECT 1 FROM kernel_details) HAVING count(*);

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
FROM mark m LEFT JOIN (SELECT name, group_name FROM hccl_time GROUP BY name) h USING (name)
WHERE m.category = 'npu_collective' AND m.link = ascend_task.link;

DROP TABLE operation;
DROP TABLE detailed;
DROP TABLE detail;
DROP TABLE kernel_details;
DROP TABLE ascend_json;
