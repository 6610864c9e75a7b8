#include "mat/query_kernels.h"

KRILL_KERNEL(read_global_diagonal, GlobalDiagonalArgs) {
  const GlobalRows *A = &args->A;
  const GlobalIndex wanted = A->first_row + (GlobalIndex)i;
  const int is_own = wanted >= A->first_column && wanted - A->first_column < A->columns;
  const int column =
      is_own ? (int)(wanted - A->first_column) : place_of_ghost(A->ghosts, A->ghost_column, wanted);
  const CsrArrays part = is_own ? A->part[0] : A->part[1];
  const int at = find_entry(&part, (int)i, column);
  args->diagonal[i] = at < 0 ? 0 : part.value[at];
}

KRILL_KERNEL(find_largest_column, LargestColumnArgs) {
  const GlobalRows *A = &args->A;
  GlobalIndex first = args->largest[i] > 0 ? GLOBAL_INDEX_MAX : 0;
  for (int which = 0; which < 2; which++) {
    const CsrArrays *part = &A->part[which];
    for (int at = part->start[i]; at < part->start[i + 1]; at++) {
      const GlobalIndex column =
          which ? A->ghost_column[part->column[at]] : A->first_column + part->column[at];
      if (fabs(part->value[at]) == args->largest[i] && column < first)
        first = column;
    }
  }
  args->column[i] = first;
}

KRILL_KERNEL(flag_filled_rows, FilledRowsArgs) {
  args->flag[i] = i == args->rows || args->start[i + 1] > args->start[i];
}

KRILL_KERNEL(widen_indices, WidenArgs) {
  args->wide[i] = args->narrow[i];
}

KRILL_KERNEL(fold_columns, FoldColumnsArgs) {
  double result = 0;
  for (int at = args->start[i], end = args->start[i + 1]; at < end; at++)
    result = fold_entry(args->fold, result, args->value[args->position[at]]);
  args->result[i] = result;
}
