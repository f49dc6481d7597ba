-- temporary: yes
-- Each group's ranks by their place in it. A rank shows its place by its link to itself.
SELECT group_name, place, rank, min(preference) AS preference FROM (
	SELECT name AS group_name, key AS place, value AS rank, 0 AS preference
	FROM (SELECT * FROM rank_group GROUP BY name), json_each(members)
	UNION ALL
	SELECT group_name, source, rank, 1 FROM rank_hccl_link WHERE source = destination
) GROUP BY group_name, place;
