-- Traced MPI calls by name, and sends by peer.
SELECT rank, name, peer, sum(count) AS count, sum(total_ns) AS total_ns, sum(bytes) AS bytes
FROM mpi_total GROUP BY rank, name, peer;
