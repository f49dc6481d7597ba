-- title: Collectives that were recorded as marks
-- position: 9j
-- gathers: rank_collective
-- empty: it needs an Ascend database whose collectives are only mstx marks
SELECT rank, name AS opName, start_ns AS startNs, end_ns AS endNs, group_id AS groupName,
	data_type AS dataType, count, type AS opType
FROM rank_collective WHERE from_mstx ORDER BY rank, start_ns;
