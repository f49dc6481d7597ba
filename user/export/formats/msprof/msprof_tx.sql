-- Microseconds since the epoch have too many digits for a floating-point number.
SELECT 'host' AS Device_id, m.globalTid >> 32 AS pid, m.globalTid & 0xffffffff AS tid,
	coalesce(m.category, 0) AS category, t.name AS event_type, 0 AS payload_type,
	0 AS payload_value, printf('%d.%03d', m.startNs / 1000, m.startNs % 1000) AS "Start_time(us)",
	printf('%d.%03d', m.endNs / 1000, m.endNs % 1000) AS "End_time(us)", 0 AS message_type,
	(SELECT value FROM STRING_IDS WHERE id = m.message) AS message,
	(SELECT value FROM STRING_IDS WHERE id = m.domainId) AS domain,
	'N/A' AS "Device Start_time(us)", 'N/A' AS "Device End_time(us)"
FROM MSTX_EVENTS m JOIN ENUM_MSTX_EVENT_TYPE t ON t.id = m.eventType ORDER BY m.startNs;
