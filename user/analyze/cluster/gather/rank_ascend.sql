-- needs: device_tasks
-- A row for each rank that ran on an Ascend device.
SELECT rank, (SELECT value || '' FROM session WHERE key = 'host_uid') AS host_uid,
	(SELECT value + 0 FROM session WHERE key = 'device_id') AS device_id,
	(SELECT value FROM ascend_metadata WHERE name = 'distributed_args') AS parallelism
FROM trace_rank WHERE EXISTS (SELECT 1 FROM ascend_task);
