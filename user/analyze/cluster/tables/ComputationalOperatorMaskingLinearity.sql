SELECT step AS stepId, parallel_type AS parallelType, start_ns AS stepStartTime, end_ns AS stepEndTime,
	communication_ns AS totalCommunicationOperatorTime,
	1.0 * communication_ns / (end_ns - start_ns) AS timeRatioOfStepCommunicationOperator,
	exposed_ns AS totalTimeWithoutCommunicationBlackout,
	round(1.0 * exposed_ns / (end_ns - start_ns), 5) AS ratioOfUnmaskedCommunication
FROM gathered WHERE parallel_type != 'all' ORDER BY rank, position, step;
