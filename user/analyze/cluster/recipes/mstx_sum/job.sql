SELECT * FROM gathered ORDER BY sum(total_ns) OVER (PARTITION BY name, domain) DESC, name, rank;
