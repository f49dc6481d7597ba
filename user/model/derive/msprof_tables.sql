-- Also run on a copy, whose rows may have been narrowed since these were made.
DELETE FROM META_DATA;
DELETE FROM STRING_IDS;
DELETE FROM SESSION_TIME_INFO;
DELETE FROM HOST_INFO;
DELETE FROM RANK_DEVICE_MAP;
DELETE FROM ENUM_MSTX_EVENT_TYPE;
DELETE FROM MSTX_EVENTS;
DELETE FROM OSRT_API;
DELETE FROM CPU_USAGE;
DELETE FROM HOST_MEM_USAGE;
DELETE FROM HOST_DISK_USAGE;
DELETE FROM HOST_NETWORK_USAGE;

INSERT INTO META_DATA VALUES ('SCHEMA_VERSION', '1.2.0'), ('SCHEMA_VERSION_MAJOR', '1'),
	('SCHEMA_VERSION_MINOR', '2'), ('SCHEMA_VERSION_MICRO', '0');

INSERT INTO ENUM_MSTX_EVENT_TYPE VALUES (0, 'marker'), (1, 'push/pop'), (2, 'start/end'),
	(3, 'marker_ex');

INSERT INTO SESSION_TIME_INFO
SELECT (SELECT value FROM session WHERE key = 'start_ns'),
	(SELECT value FROM session WHERE key = 'end_ns');

INSERT INTO HOST_INFO
SELECT coalesce((SELECT value FROM session WHERE key = 'boot_id'), value), value
FROM session WHERE key = 'hostname';

INSERT INTO RANK_DEVICE_MAP
SELECT coalesce((SELECT value FROM session WHERE key = 'rank'), -1), -1;

-- msprof-analyze takes only type 3 for an instant, and only ranges that have a connectionId.
-- A range that never ended lasts to the end.
INSERT INTO MSTX_EVENTS
SELECT m.start_ns,
	iif(m.kind = 'instant', m.start_ns, coalesce(m.end_ns, (SELECT endTimeNs FROM SESSION_TIME_INFO))),
	CASE WHEN m.kind = 'instant' THEN 3 WHEN m.range_id IS NULL THEN 1 ELSE 2 END,
	m.range_id, iif(m.category GLOB '[0-9]*', CAST(m.category AS INTEGER), NULL),
	string_id(m.name), t.pid << 32 | t.tid,
	coalesce(e.pid << 32 | e.tid, t.pid << 32 | t.tid),
	string_id(coalesce(m.domain, 'default')), m.rowid
FROM mark m LEFT JOIN thread t ON t.id = m.thread_id
LEFT JOIN thread e ON e.id = m.end_thread_id
WHERE m.source != 'trace' AND m.source != 'kupl';

INSERT INTO OSRT_API
SELECT string_id(name), pid << 32 | tid, start_ns, end_ns FROM syscalls;

-- A trace may have very many counters, and none is the host's. The bound saves reading them.
CREATE TEMP VIEW host_counter AS
SELECT * FROM counter
WHERE rowid <= (SELECT iif(count(*), 0, 1 << 62) FROM session WHERE key = 'importer' AND value = 'trace');

-- The target's use of each CPU is known from its samples, in tenths of a second.
INSERT INTO CPU_USAGE
SELECT max(time_ns / 100000000 * 100000000, (SELECT startTimeNs FROM SESSION_TIME_INFO)), cpu,
	min(100, round(sum(weight) / 1e6, 2))
FROM (SELECT 1 FROM host_counter WHERE name = 'target.cpu_pct' LIMIT 1) CROSS JOIN sample
WHERE event = 'cpu-clock' GROUP BY 1, 2;

INSERT INTO CPU_USAGE
SELECT time_ns, CAST(instance AS INTEGER), value FROM host_counter
WHERE name = 'cpu.busy_pct' AND value IS NOT NULL AND NOT EXISTS (SELECT 1 FROM CPU_USAGE)
ORDER BY 1, 2;

INSERT INTO HOST_MEM_USAGE
SELECT time_ns, round(100.0 * value / (SELECT value FROM session WHERE key = 'memory_bytes'), 6)
FROM host_counter WHERE name = 'target.resident_bytes' AND value IS NOT NULL ORDER BY 1;

INSERT INTO HOST_DISK_USAGE
SELECT time_ns, max(value) FILTER (WHERE name = 'target.read_bytes_per_s') AS reads,
	max(value) FILTER (WHERE name = 'target.write_bytes_per_s'),
	coalesce(max(value) FILTER (WHERE name = 'disk.busy_pct'), 0)
FROM host_counter
WHERE name IN ('target.read_bytes_per_s', 'target.write_bytes_per_s', 'disk.busy_pct')
GROUP BY time_ns HAVING reads IS NOT NULL;

-- What goes through the loopback is received as it is sent, and counts once.
INSERT INTO HOST_NETWORK_USAGE
SELECT time_ns, coalesce(round(100.0 * total(value) FILTER (WHERE instance != 'lo') / (
		SELECT value FROM session WHERE key = 'network_bytes_per_s'), 6), 0),
	sum(value)
FROM host_counter
WHERE value IS NOT NULL AND (name = 'network.sent_bytes_per_s'
	OR name = 'network.received_bytes_per_s' AND instance != 'lo')
GROUP BY time_ns;

DROP VIEW host_counter;
