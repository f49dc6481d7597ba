-- needs: device_tasks
SELECT rank, step, name, coalesce(type, name) AS type, group_name,
	coalesce(group_id, group_name) AS group_id, data_type, count, start_ns, end_ns, duration_ns,
	count * iif(data_type GLOB '*[0-9]', ltrim(data_type, 'BFHINPTU') / 8, NULL) AS bytes, from_mstx,
	is_ascend, device_task.launch_ns
FROM trace_rank, device_task LEFT JOIN ascend_task USING (link) WHERE role = 'collective'
ORDER BY start_ns;
