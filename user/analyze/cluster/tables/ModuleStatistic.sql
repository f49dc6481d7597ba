SELECT parents AS parentModule, module, operator AS opName, kernels AS kernelList,
	total_ns AS "totalKernelDuration(ns)", 1.0 * total_ns / count AS "avgKernelDuration(ns)",
	count AS opCount, rank AS rankID
FROM gathered ORDER BY rank, first_ns;
