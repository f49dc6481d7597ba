SELECT rank AS rankId, group_id AS groupName, duration_ns AS communicationTime, name AS opName,
	type AS opType, data_type AS dataType, bytes AS dataSize, transmit_ns AS transmitTime,
	ranks AS relatedRanks
FROM transmission WHERE has_outlier;
