SELECT 'host' AS Device_id,
	coalesce((SELECT value / 1024 FROM session WHERE key = 'network_bytes_per_s'), 'N/A')
		AS "Netcard Speed(KB/s)",
	round(peak, 3) AS "Peak Used Speed(KB/s)", round(peak / 0.8, 3) AS "Recommend Speed(KB/s)"
FROM (SELECT max(speed) / 1024.0 AS peak FROM HOST_NETWORK_USAGE) WHERE peak IS NOT NULL;
