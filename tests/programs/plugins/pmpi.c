/* A PMPI tool that counts the messages sent between a program's start and its report. */
#include <mpi.h>
#include <stdio.h>

static long totals[2];

static void count(int items, MPI_Datatype type) {
  int bytes;
  PMPI_Type_size(type, &bytes);
  totals[0]++;
  totals[1] += (long)items * bytes;
}

#define WRAP(name)                                                                                 \
  int name(const void *data, int items, MPI_Datatype type, int to, int tag, MPI_Comm comm,         \
           MPI_Request *request) {                                                                 \
    count(items, type);                                                                            \
    return P##name(data, items, type, to, tag, comm, request);                                     \
  }
WRAP(MPI_Isend)
WRAP(MPI_Issend)

int MPI_Finalize(void) {
  int rank;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Reduce(rank ? totals : MPI_IN_PLACE, totals, 2, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
  if (!rank)
    printf("PMPI saw: %ld (%ld bytes)\n", totals[0], totals[1]);
  return PMPI_Finalize();
}
