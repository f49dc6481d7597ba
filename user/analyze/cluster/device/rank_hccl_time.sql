-- needs: hccl_steps
SELECT rank, hccl_time.* FROM trace_rank, hccl_time WHERE step IN hccl_step;
