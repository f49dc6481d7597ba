-- needs: device_tasks
SELECT rank, name, id, kind, (
	SELECT json_group_array(value) FROM (SELECT value FROM json_each(ranks) ORDER BY value)
) AS members
FROM trace_rank, ascend_group;
