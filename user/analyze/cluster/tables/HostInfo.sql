SELECT DISTINCT host_uid AS hostUid, host AS hostName
FROM rank_ascend JOIN ranks USING (rank) WHERE host_uid IS NOT NULL;
