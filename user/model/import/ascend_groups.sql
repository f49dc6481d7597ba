-- The groups of ranks that the framework described, and which of them each collective is in.
DELETE FROM ascend_metadata WHERE NOT json_valid(value);

INSERT OR IGNORE INTO ascend_group
SELECT hccl_group_name(key), key, g.value ->> 'group_name', g.value -> 'global_ranks'
FROM ascend_metadata m, json_each(m.value) g WHERE name = 'parallel_group_info' AND g.type = 'object';

UPDATE ascend_task SET group_name = g.name, group_id = g.id FROM (
	SELECT name AS known_as, name, id FROM ascend_group
	UNION ALL
	SELECT substr(name, -3), name, id FROM ascend_group GROUP BY 1 HAVING count(*) = 1
) g WHERE group_name = known_as;

UPDATE hccl_time SET step = 'step' WHERE step IS NULL;
UPDATE hccl_bandwidth SET step = 'step' WHERE step IS NULL;
UPDATE hccl_link SET step = 'step' WHERE step IS NULL;
