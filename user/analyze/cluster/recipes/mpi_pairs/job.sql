-- title: MPI messages by pair of ranks
-- position: 4c
-- empty: no point-to-point MPI message was traced; record with --trace mpi
SELECT rank, peer, count, bytes FROM rank_mpi WHERE peer IS NOT NULL ORDER BY rank, peer;
