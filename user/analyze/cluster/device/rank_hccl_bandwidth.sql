-- needs: hccl_steps
SELECT rank, hccl_bandwidth.* FROM trace_rank, hccl_bandwidth WHERE step IN hccl_step;
