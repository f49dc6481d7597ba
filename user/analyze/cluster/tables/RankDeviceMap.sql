SELECT rank AS rankId, device_id AS deviceId, host_uid AS hostUid, input AS profilePath
FROM rank_ascend JOIN ranks USING (rank) ORDER BY rank;
