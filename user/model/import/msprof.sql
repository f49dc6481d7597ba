-- From copies of msprof's host tables to the model. A globalTid is the pid in its high 32 bits and
-- the tid in its low ones.
CREATE INDEX temp.msprof_string ON msprof_STRING_IDS (id);

-- Only a range has an end, and it may not say on which thread.
UPDATE msprof_MSTX_EVENTS SET endNs = NULL WHERE coalesce(eventType, 0) NOT IN (1, 2);
UPDATE msprof_MSTX_EVENTS SET endGlobalTid = NULL
WHERE typeof(endGlobalTid) != 'integer' OR endGlobalTid < 0 OR globalTid IS NULL;

INSERT OR IGNORE INTO session
SELECT 'start_ns', startTimeNs FROM msprof_SESSION_TIME_INFO WHERE endTimeNs > startTimeNs
UNION ALL SELECT 'end_ns', endTimeNs FROM msprof_SESSION_TIME_INFO WHERE endTimeNs > startTimeNs
UNION ALL SELECT 'hostname', hostName FROM msprof_HOST_INFO
UNION ALL SELECT 'host_uid', hostUid FROM msprof_HOST_INFO
UNION ALL SELECT 'device_id', deviceId FROM msprof_RANK_DEVICE_MAP WHERE deviceId >= 0
UNION ALL SELECT 'rank', rankId FROM msprof_RANK_DEVICE_MAP WHERE rankId >= 0;

INSERT INTO thread (pid, tid, name, start_ns, end_ns)
SELECT id >> 32, id & 0xffffffff, 'thread ' || (id & 0xffffffff), min(startNs),
	max(max(startNs, coalesce(endNs, 0)))
FROM (
	SELECT globalTid AS id, startNs, endNs FROM msprof_MSTX_EVENTS
	UNION ALL SELECT endGlobalTid, endNs, endNs FROM msprof_MSTX_EVENTS WHERE endNs > startNs
	UNION ALL SELECT globalTid, startNs, endNs FROM msprof_OSRT_API
) WHERE id IS NOT NULL GROUP BY id;

INSERT INTO process (pid, name, rank)
SELECT DISTINCT pid, 'process ' || pid, (SELECT value FROM session WHERE key = 'rank') FROM thread;

UPDATE thread SET process_id = p.id FROM process p WHERE p.pid = thread.pid;

CREATE TEMP TABLE msprof_thread (global INTEGER PRIMARY KEY, id INTEGER);
INSERT INTO msprof_thread SELECT pid << 32 | tid, id FROM thread;

-- Types 1 and 2 are ranges, by push and pop or by start and end; the others are instants.
INSERT INTO mark (thread_id, source, kind, domain, category, name, start_ns, end_ns, end_thread_id,
	range_id)
SELECT t.id, 'mstx', iif(eventType IN (1, 2), 'range', 'instant'), d.value, category,
	coalesce(n.value, ''), startNs, iif(eventType IN (1, 2), endNs, startNs),
	coalesce(e.id, t.id), iif(eventType = 2, rangeId, NULL)
FROM msprof_MSTX_EVENTS m JOIN msprof_thread t ON t.global = m.globalTid
LEFT JOIN msprof_thread e ON e.global = m.endGlobalTid
LEFT JOIN msprof_STRING_IDS n ON n.id = m.message LEFT JOIN msprof_STRING_IDS d ON d.id = m.domainId;

INSERT INTO syscall (thread_id, name, start_ns, end_ns)
SELECT t.id, coalesce(n.value, '[unknown]'), startNs, endNs
FROM msprof_OSRT_API o JOIN msprof_thread t ON t.global = o.globalTid
LEFT JOIN msprof_STRING_IDS n ON n.id = o.name;

INSERT INTO syscall_total (thread_id, time_ns, name, count, total_ns, min_ns, max_ns)
SELECT thread_id, min(start_ns), name, count(*), sum(end_ns - start_ns), min(end_ns - start_ns),
	max(end_ns - start_ns)
FROM syscall GROUP BY thread_id, name;

INSERT INTO counter (time_ns, name, instance, value)
SELECT timestampNs, 'cpu.busy_pct', cpuId, usage FROM msprof_CPU_USAGE
UNION ALL SELECT timestampNs, 'target.memory_pct', NULL, usage FROM msprof_HOST_MEM_USAGE
UNION ALL SELECT timestampNs, 'target.read_bytes_per_s', NULL, readRate FROM msprof_HOST_DISK_USAGE
UNION ALL SELECT timestampNs, 'target.write_bytes_per_s', NULL, writeRate FROM msprof_HOST_DISK_USAGE
UNION ALL SELECT timestampNs, 'disk.busy_pct', NULL, usage FROM msprof_HOST_DISK_USAGE
UNION ALL SELECT timestampNs, 'network.busy_pct', NULL, usage FROM msprof_HOST_NETWORK_USAGE
UNION ALL SELECT timestampNs, 'network.moved_bytes_per_s', NULL, speed FROM msprof_HOST_NETWORK_USAGE;

INSERT INTO loss
SELECT 'msprof events without a thread', count(*), 'rows whose globalTid is NULL are left out'
FROM (SELECT globalTid FROM msprof_MSTX_EVENTS UNION ALL SELECT globalTid FROM msprof_OSRT_API)
WHERE globalTid IS NULL HAVING count(*);

INSERT INTO loss
SELECT 'msprof events without a name', count(*), 'STRING_IDS lacks their names; they are kept'
FROM (SELECT message AS id FROM msprof_MSTX_EVENTS UNION ALL SELECT name FROM msprof_OSRT_API) e
WHERE e.id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM msprof_STRING_IDS s WHERE s.id = e.id)
HAVING count(*);

DROP TABLE msprof_thread;
