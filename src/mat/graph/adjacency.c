/* Graphs as matrices: from a program's arrays, from a mesh, and from any square matrix. */
#include "mat/graph/private.h"

static void take_magnitudes(const SplitCsr *csr) {
  for (int which = 0; which < 2; which++) {
    const Csr *part = split_part(csr, which);
    for (int k = 0; k < csr_entries(part); k++)
      part->value[k] = fabs(part->value[k]);
  }
}

PetscErrorCode graph_symmetrize(Mat A, SplitCsr *graph) {
  const SplitCsr *csr;
  SCOPED_BY(split_csr_destroy) SplitCsr transposed = {0};
  PetscCall(split_transpose(A, &transposed));
  PetscCall(mat_get_csr(A, &csr));
  PetscCall(split_copy(csr, graph));
  PetscCall(mat_release_csr(A));
  take_magnitudes(graph);
  take_magnitudes(&transposed);
  return split_absorb(graph, &transposed);
}

static PetscErrorCode free_array(void *array) {
  return PetscFree(array);
}

PetscErrorCode MatCreateMPIAdj(MPI_Comm comm, PetscInt m, PetscInt N, PetscInt i[], PetscInt j[],
                               PetscInt weights[], Mat *A) {
  CHECK_POINTER(i);
  PetscCheck(m >= 0 && N >= 0 && i[m] >= 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "A graph's numbers of local rows, of columns and of entries must not be negative");
  SCRATCH(double, value, i[m]);
  for (PetscInt k = 0; k < i[m]; k++)
    value[k] = weights ? (double)weights[k] : 1;
  PetscInt rows = m;
  PetscCall(comm_allreduce(comm, &rows, 1, MPIU_INT, MPI_SUM));
  PetscCall(
      MatCreateMPIAIJWithArrays(comm, m, rows == N ? m : PETSC_DECIDE, rows, N, i, j, value, A));
  /* The program may go on reading them while the matrix lives. */
  PetscCall(object_attach(*A, "row starts", i, free_array));
  PetscCall(object_attach(*A, "neighbours", j, free_array));
  return object_attach(*A, "edge weights", weights, free_array);
}

/* With M for the mesh's pattern filled with ones, M M' counts the nodes that two cells share. */
PetscErrorCode MatMeshToCellGraph(Mat mesh, PetscInt common, Mat *dual) {
  CHECK_MAT(mesh);
  CHECK_POINTER(dual);
  MPI_Comm comm = mesh->object.comm;
  PetscCheck(common >= 1, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "Neighbouring cells have at least 1 node in common, not %" PetscInt_FMT, common);
  TEMPORARY(Mat, ones);
  TEMPORARY(Mat, shared);
  GlobalCsr rows;
  PetscCall(mat_copy_rows(mesh, mesh->rows.local, NULL, &rows));
  for (int k = 0; k < rows.start[rows.rows]; k++)
    rows.value[k] = 1;
  PetscCall(mat_from_global(comm, &mesh->rows, &mesh->columns, ON_HOST, &rows, &ones));
  PetscCall(MatMatTransposeMult(ones, ones, MAT_INITIAL_MATRIX, PETSC_DETERMINE, &shared));
  PetscCall(mat_copy_rows(shared, shared->rows.local, NULL, &rows));
  for (int i = 0, k = 0, kept = 0; i < rows.rows; i++) {
    for (; k < rows.start[i + 1]; k++) {
      if (rows.value[k] < (double)common || rows.column[k] == mesh->rows.first + i)
        continue;
      rows.column[kept] = rows.column[k];
      rows.value[kept++] = 1;
    }
    rows.start[i + 1] = kept;
  }
  *dual = NULL;
  return mat_from_global(comm, &mesh->rows, &mesh->rows, ON_HOST, &rows, dual);
}
