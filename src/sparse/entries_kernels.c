#include "sparse/entries_kernels.h"

KRILL_KERNEL(list_chosen, ChosenArgs) {
  if (args->before[i + 1] > args->before[i])
    args->list[args->before[i]] = (int)i;
}

KRILL_KERNEL(flag_zeros, FlagZerosArgs) {
  args->flag[i] = args->value[i] == 0;
}

KRILL_KERNEL(gather_ints, GatherIntsArgs) {
  args->to[i] = args->from[args->position[i]];
}

KRILL_SUM_KERNEL(count_unequal_ints, IntPairArgs, 1) {
  KRILL_RESULT(0) += args->a[i] != args->b[i] ? 1.0 : 0.0;
}

KRILL_KERNEL(locate_diagonal, DiagonalPositionArgs) {
  args->position[i] = find_entry(&args->A, (int)i, (int)i);
}

KRILL_SUM_KERNEL(locate_entries, LocateArgs, 1) {
  const int at = find_entry(&args->Y, row_of_entry(&args->X, i), args->X.column[i]);
  args->position[i] = at;
  KRILL_RESULT(0) += at < 0 ? 1.0 : 0.0;
}

KRILL_KERNEL(place_values, PlaceValuesArgs) {
  double *value = &args->value[args->position[i]];
  const double term = args->x ? args->alpha * args->x[i] : args->alpha;
  *value = args->add ? *value + term : term;
}

KRILL_KERNEL(keys_of_entries, EntryKeyArgs) {
  args->key[i] = entry_key(args->layout, row_of_entry(&args->A, i), args->A.column[i]);
}

KRILL_KERNEL(starts_of_diagonal, DiagonalStartArgs) {
  args->start[i] = lower_bound(args->row, 0, args->count, (int)i);
}

KRILL_KERNEL(size_rows, RowSizeArgs) {
  double size = args->continues ? args->size[i] : 0;
  for (int at = args->A.start[i], end = args->A.start[i + 1]; at < end; at++) {
    const double magnitude = fabs(args->A.value[at]);
    size = args->largest ? KrillLarger(size, magnitude) : size + magnitude;
  }
  args->size[i] = size;
}

KRILL_KERNEL(scale_rows_and_columns, ScaleEntriesArgs) {
  const double by_row = args->left ? args->left[row_of_entry(&args->A, i)] : 1;
  args->A.value[i] *= args->right ? by_row * args->right[args->A.column[i]] : by_row;
}

KRILL_KERNEL(zero_marked, ZeroMarkedArgs) {
  const int is_marked = args->row_mark[i] != 0;
  if (!is_marked && !args->column_mark)
    return;
  for (int at = args->A.start[i], end = args->A.start[i + 1]; at < end; at++) {
    const int column = args->A.column[at];
    if (!is_marked && args->column_mark[column] == 0)
      continue;
    if (!is_marked && args->x)
      args->b[i] -= args->A.value[at] * args->x[column];
    args->A.value[at] = is_marked && column == i ? args->diagonal : 0;
  }
}

KRILL_KERNEL(fix_right_side, FixRowsArgs) {
  args->b[args->row[i]] = args->diagonal * args->x[args->row[i]];
}

KRILL_KERNEL(mark_kept_entries, KeptEntriesArgs) {
  const int row = row_of_entry(&args->A, i);
  args->kept[i] = args->row_mark[row] == 0 || (args->keeps_diagonal && args->A.column[i] == row);
}

KRILL_KERNEL(copy_point_blocks, PointBlockArgs) {
  const int first = (int)i - (int)i % args->size;
  const int end = args->A.start[i + 1];
  int at = lower_bound(args->A.column, args->A.start[i], end, first);
  for (int c = 0; c < args->size; c++) {
    const int is_stored = at < end && args->A.column[at] == first + c;
    args->blocks[i * args->size + c] = is_stored ? args->A.value[at] : 0;
    at += is_stored;
  }
}
