-- needs: device_tasks
-- Quartiles over all ranks need every duration. A JSON array holds them compactly.
SELECT rank, name, coalesce(type, 'N/A') AS type, coalesce(core, 'N/A') AS core,
	coalesce(shapes, 'N/A') AS shapes, json_group_array(duration_ns) AS durations
FROM trace_rank, device_task JOIN ascend_task USING (link) WHERE role = 'kernel' GROUP BY 2, 3, 4, 5;
