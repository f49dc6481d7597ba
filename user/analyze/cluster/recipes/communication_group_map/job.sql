-- title: Groups of ranks
-- position: 9d
-- gathers: rank_collective rank_group rank_hccl_time
-- tables: CommunicationGroupMapping
-- empty: it needs an Ascend profile with collectives
SELECT * FROM CommunicationGroupMapping;
