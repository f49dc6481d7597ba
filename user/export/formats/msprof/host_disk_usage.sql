SELECT 'host' AS Device_id, round(reads, 3) AS "Peak Disk Read(KB/s)",
	round(reads / 0.8, 3) AS "Recommend Disk Read(KB/s)",
	round(writes, 3) AS "Peak Disk Write(KB/s)",
	round(writes / 0.8, 3) AS "Recommend Disk Write(KB/s)"
FROM (SELECT max(readRate) / 1024.0 AS reads, max(writeRate) / 1024.0 AS writes FROM HOST_DISK_USAGE)
WHERE reads IS NOT NULL;
