SELECT group_id AS GroupName, substr(group_name, -3) AS GroupId, group_concat(rank, ';') AS Ranks
FROM (SELECT DISTINCT group_id, group_name, rank FROM rank_collective ORDER BY 1, rank)
GROUP BY 1 ORDER BY 2;
