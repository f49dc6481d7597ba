! Two ranks exchange 10 reals and sum 3 integers, 7 times. -DBINDING names the module.
program ring
  use BINDING
  implicit none
  real(8) :: sent(10) = 1, received(10)
  integer :: rank, step, error, sums(3) = 1

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do step = 1, 7
    call MPI_Sendrecv(sent, 10, MPI_DOUBLE_PRECISION, 1 - rank, 0, received, 10, &
                      MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
  if (sums(1) /= 128) error stop
end program
