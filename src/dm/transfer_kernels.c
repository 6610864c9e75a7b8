#include "dm/transfer_kernels.h"

#ifdef __CUDACC__
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 3")
#endif

KRILL_INLINE double positive_part(double value) {
  return value > 0 ? value : 0;
}

KRILL_INLINE double plane_at(const double *plane, ptrdiff_t node) {
  return plane ? plane[node] : 0;
}

/* A fine node's two coarse neighbours, and the weight of the upper one. */
typedef struct {
  ptrdiff_t lower;
  ptrdiff_t upper;
  double weight;
} Between;

KRILL_INLINE Between between(const TransferAxis *axis, ptrdiff_t fine) {
  const double position = axis->position[fine];
  const ptrdiff_t lower = axis->neighbour[2 * fine];
  const double weight = position - (double)lower;
  const Between result = {lower, axis->neighbour[2 * fine + 1], weight};
  return result;
}

KRILL_GRID_KERNEL(interpolate_along_x, GridTransferArgs) {
  const ptrdiff_t fields = args->fields;
  const ptrdiff_t line = k * args->axis[1].work + j;
  const Between x = between(&args->axis[0], i);
  const double *from = args->from + line * args->axis[0].work * fields;
  double *to = args->to + (line * args->axis[0].fine + i) * fields;
  for (ptrdiff_t f = 0; f < fields; f++)
    to[f] = (1 - x.weight) * from[x.lower * fields + f] + x.weight * from[x.upper * fields + f];
}

KRILL_GRID_KERNEL(interpolate_across_lines, GridTransferArgs) {
  const ptrdiff_t length = (ptrdiff_t)args->axis[0].fine * args->fields;
  const Between y = between(&args->axis[1], j);
  const Between z = between(&args->axis[2], k);
  const double *near = args->from + z.lower * args->axis[1].work * length + i;
  const double *far = args->from + z.upper * args->axis[1].work * length + i;
  const double value =
      (1 - z.weight) *
          ((1 - y.weight) * near[y.lower * length] + y.weight * near[y.upper * length]) +
      z.weight * ((1 - y.weight) * far[y.lower * length] + y.weight * far[y.upper * length]);
  const ptrdiff_t at = (k * args->axis[1].fine + j) * length + i;
  args->to[at] = plane_at(args->base, at) + args->alpha * value;
}

/* One coarse node, and the fine nodes that contribute to it. */
typedef struct {
  Support support[3];
  const double *weight[3]; /* indexed by fine node */
  bool at_wall;
} Patch;

KRILL_INLINE Patch patch_of(const TransferAxis *axis, ptrdiff_t i, ptrdiff_t j, ptrdiff_t k) {
  const ptrdiff_t coarse[3] = {i, j, k};
  Patch patch;
  patch.at_wall = false;
  UNROLLED
  for (int a = 0; a < 3; a++) {
    patch.support[a] = axis[a].support[coarse[a]];
    patch.weight[a] = axis[a].weight + coarse[a] * axis[a].span;
    patch.at_wall |= axis[a].wall_share && patch.support[a].wall >= 0;
  }
  return patch;
}

KRILL_INLINE ptrdiff_t fine_node(const TransferAxis *axis, const int *at) {
  return ((ptrdiff_t)at[2] * axis[1].fine + at[1]) * axis[0].fine + at[0];
}

KRILL_INLINE double wall_share_at(const TransferAxis *axis, int a, int end, const int *at,
                                  int fields, int f, int h) {
  const int u = a == 0 ? 1 : 0;
  const int v = a == 2 ? 1 : 2;
  const ptrdiff_t face = ((ptrdiff_t)end * axis[v].fine + at[v]) * axis[u].fine + at[u];
  return axis[a].wall_share[(face * fields + f) * fields + h];
}

/* The entry of the restriction from field h of fine node `at` to field f of the patch's node. */
KRILL_INLINE double row_weight(const TransferAxis *axis, const Patch *patch, const int *at,
                               int fields, int f, int h) {
  double weight = 1;
  int walls = 0;
  for (int a = 0; a < 3; a++)
    weight *= patch->weight[a][at[a] - patch->support[a].first];
  for (int a = 0; a < 3 && patch->at_wall; a++) {
    const Support *support = &patch->support[a];
    if (axis[a].wall_share && support->wall >= 0 && at[a] != support->wall_node) {
      weight *= wall_share_at(axis, a, support->wall, at, fields, f, h);
      walls++;
    }
  }
  return f == h || walls == 1 ? weight : 0;
}

/* The fields h that a patch's row f takes from, or that take from f. */
#define FOR_FIELDS(patch, f, fields)                                                               \
  for (int h = (patch).at_wall ? 0 : (f); h < ((patch).at_wall ? (fields) : (f) + 1); h++)

#define FOR_SUPPORT(at, patch, a)                                                                  \
  for ((at)[a] = (patch).support[a].first;                                                         \
       (at)[a] < (patch).support[a].first + (patch).support[a].count; (at)[a]++)
#define FOR_PATCH(at, patch)                                                                       \
  FOR_SUPPORT(at, patch, 2) FOR_SUPPORT(at, patch, 1) FOR_SUPPORT(at, patch, 0)

KRILL_INLINE ptrdiff_t work_node(const TransferAxis *axis, ptrdiff_t i, ptrdiff_t j, ptrdiff_t k) {
  return (k * axis[1].work + j) * axis[0].work + i;
}

/* The usual patch lies away from the walls, and is 3 by 3 by `layers`. This gives 0 for others. */
KRILL_INLINE int regular_layers(const Patch *patch) {
  const int layers = patch->support[2].count;
  const bool square = patch->support[0].count == 3 && patch->support[1].count == 3;
  return square && !patch->at_wall && (layers == 1 || layers == 3) ? layers : 0;
}

/* Weighs a regular patch's values across `along`, which leaves a sum for each place along it. */
KRILL_INLINE void sum_across(const TransferAxis *axis, const Patch *patch, int layers, int along,
                             const double *values, ptrdiff_t step, double *sum) {
  const int corner[3] = {patch->support[0].first, patch->support[1].first, patch->support[2].first};
  const double *first = values + fine_node(axis, corner) * step;
  sum[0] = sum[1] = sum[2] = 0;
  UNROLLED
  for (int c = 0; c < layers; c++) {
    UNROLLED
    for (int b = 0; b < 3; b++) {
      const double *line = first + ((ptrdiff_t)c * axis[1].fine + b) * axis[0].fine * step;
      UNROLLED
      for (int a = 0; a < 3; a++) {
        const double weight = (along == 2 ? 1 : patch->weight[2][c]) *
                              (along == 1 ? 1 : patch->weight[1][b]) *
                              (along == 0 ? 1 : patch->weight[0][a]);
        sum[along == 0 ? a : along == 1 ? b : c] += weight * line[a * step];
      }
    }
  }
}

KRILL_INLINE double restrict_regular(const TransferAxis *axis, const Patch *patch, int layers,
                                     const double *values, ptrdiff_t step) {
  double sum[3];
  sum_across(axis, patch, layers, 0, values, step, sum);
  return patch->weight[0][0] * sum[0] + patch->weight[0][1] * sum[1] + patch->weight[0][2] * sum[2];
}

KRILL_GRID_KERNEL(restrict_to_work, GridTransferArgs) {
  const int fields = args->fields;
  const Patch patch = patch_of(args->axis, i, j, k);
  double *to = args->to + work_node(args->axis, i, j, k) * fields;
  for (int f = 0; f < fields; f++) {
    double sum = 0;
    int at[3];
    if (regular_layers(&patch) == 1) {
      sum = restrict_regular(args->axis, &patch, 1, args->from + f, fields);
    } else if (regular_layers(&patch) == 3) {
      sum = restrict_regular(args->axis, &patch, 3, args->from + f, fields);
    } else {
      FOR_PATCH(at, patch) {
        FOR_FIELDS(patch, f, fields) {
          sum += row_weight(args->axis, &patch, at, fields, f, h) *
                 args->from[fine_node(args->axis, at) * fields + h];
        }
      }
    }
    to[f] = sum;
  }
}

KRILL_GRID_KERNEL(restrict_transposed, GridTransferArgs) {
  const int fields = args->fields;
  const int at[3] = {(int)i, (int)j, (int)k};
  const Between x = between(&args->axis[0], i);
  const Between y = between(&args->axis[1], j);
  const Between z = between(&args->axis[2], k);
  for (int f = 0; f < fields; f++) {
    double sum = 0;
    for (ptrdiff_t c = z.lower; c <= z.upper; c++) {
      for (ptrdiff_t b = y.lower; b <= y.upper; b++) {
        for (ptrdiff_t a = x.lower; a <= x.upper; a++) {
          const Patch patch = patch_of(args->axis, a, b, c);
          FOR_FIELDS(patch, f, fields) {
            sum += row_weight(args->axis, &patch, at, fields, h, f) *
                   args->from[work_node(args->axis, a, b, c) * fields + h];
          }
        }
      }
    }
    args->to[fine_node(args->axis, at) * fields + f] = sum;
  }
}

/* The shares make the restriction obey the adjoint problem's boundary conditions. So a wall that
   fixes a value takes nothing, and one that depends on the slope of such a value, as vorticity does
   on that of the velocity, takes from that field's equations. */
KRILL_SUM_KERNEL(find_wall_share, WallShareArgs, 1) {
  const int a = args->axis;
  const int *size = args->size;
  const ptrdiff_t stride = a == 0 ? 1 : a == 1 ? size[0] : (ptrdiff_t)size[0] * size[1];
  const ptrdiff_t wall =
      (i / stride * size[a] + (args->end ? size[a] - 1 : 0)) * stride + i % stride;
  const ptrdiff_t inside = wall + (args->end ? -stride : stride);
  const double given = plane_at(args->given, wall);
  const double taken = plane_at(args->outward, inside);
  const bool comparable = fabs(taken) > 0.1 * fabs(plane_at(args->inward, inside));
  double share = 0;
  if (args->wall_field == args->field && given != 0)
    share = comparable ? positive_part(given / taken) : 1;
  else if (comparable && plane_at(args->inward, wall) == 0)
    share = given / taken;
  args->share[(i * args->fields + args->wall_field) * args->fields + args->field] = share;
  KRILL_RESULT(0) += share != 0;
}

/* Gives the part of `value` that acts on coarse nodes which no wall's equation holds fixed, and
   adds the rest to `fixed`. */
KRILL_INLINE double free_part(const TransferAxis *axis, const int *at, int fields, int field,
                              double value, double (*fixed)[2]) {
  for (int a = 0; a < 3; a++) {
    const Between near = between(&axis[a], at[a]);
    for (int end = 0; end < 2 && axis[a].wall_share && near.lower != near.upper; end++) {
      if (axis[a].support[end ? near.upper : near.lower].wall != end ||
          wall_share_at(axis, a, end, at, fields, field, field) != 0)
        continue;
      const double part = value * (end ? near.weight : 1 - near.weight);
      fixed[a][end] += part;
      value -= part;
    }
  }
  return value;
}

/* A row is taken as its sum times the node's value, plus couplings times differences. This adds
   what two couplings of a fine node, `position` past the coarse one, give its two couplings. */
KRILL_INLINE void spread_couplings(const double *position, double coarse, double lower,
                                   double upper, double *side) {
  const double before = position[-1] - coarse;
  const double here = position[0] - coarse;
  const double after = position[1] - coarse;
  side[0] += lower * (positive_part(-before) - positive_part(-here)) +
             upper * (positive_part(-after) - positive_part(-here));
  side[1] += lower * (positive_part(before) - positive_part(here)) +
             upper * (positive_part(after) - positive_part(here));
}

/* Gives the coarse row's couplings along one axis, and returns the fine ones' part of its sum. */
KRILL_INLINE double coarsen_axis(const StarOperatorArgs *args, const Patch *patch, int layers,
                                 int a, ptrdiff_t coarse, double *side) {
  double across[2][3] = {{0, 0, 0}, {0, 0, 0}};
  double sum = 0;
  if (!args->side[a][0])
    return 0;
  for (int end = 0; end < 2; end++) {
    if (args->fine.side[a][end])
      sum_across(args->axis, patch, layers, a, args->fine.side[a][end], 1, across[end]);
  }
  for (int t = 0; t < (a == 2 ? layers : 3); t++) {
    const double lower = patch->weight[a][t] * across[0][t];
    const double upper = patch->weight[a][t] * across[1][t];
    spread_couplings(args->axis[a].position + patch->support[a].first + t, (double)coarse, lower,
                     upper, side);
    sum += lower + upper;
  }
  return sum;
}

KRILL_INLINE double coarsen_regular(const StarOperatorArgs *args, const Patch *patch, int layers,
                                    const ptrdiff_t *coarse, double (*side)[2]) {
  return (args->fine.centre ? restrict_regular(args->axis, patch, layers, args->fine.centre, 1)
                            : 0) +
         coarsen_axis(args, patch, layers, 0, coarse[0], side[0]) +
         coarsen_axis(args, patch, layers, 1, coarse[1], side[1]) +
         coarsen_axis(args, patch, layers, 2, coarse[2], side[2]);
}

KRILL_INLINE double coarsen_any(const StarOperatorArgs *args, const Patch *patch, bool near_wall,
                                const ptrdiff_t *coarse, double (*side)[2]) {
  const TransferAxis *axis = args->axis;
  double total = 0;
  double fixed[3][2] = {{0, 0}, {0, 0}, {0, 0}};
  int at[3];
  FOR_PATCH(at, *patch) {
    const ptrdiff_t node = fine_node(axis, at);
    const double weight =
        row_weight(axis, patch, at, args->fields, args->row_field, args->fine_row_field);
    double sum = plane_at(args->fine.centre, node);
    for (int a = 0; a < 3; a++) {
      if (!args->side[a][0])
        continue;
      const double lower = plane_at(args->fine.side[a][0], node);
      const double upper = plane_at(args->fine.side[a][1], node);
      spread_couplings(axis[a].position + at[a], (double)coarse[a], weight * lower, weight * upper,
                       side[a]);
      sum += lower + upper;
    }
    sum *= weight;
    total += near_wall ? free_part(axis, at, args->fields, args->column_field, sum, fixed) : sum;
  }
  /* A coupling to a wall that the program eliminated must stay eliminated. */
  for (int n = 0; n < 6; n++) {
    double *coupling = &side[n / 2][n % 2];
    const double rest = fixed[n / 2][n % 2];
    const double cancelled = (rest > 0) == (*coupling > 0)  ? 0
                             : fabs(rest) < fabs(*coupling) ? rest
                                                            : -*coupling;
    *coupling += cancelled;
    total += cancelled;
  }
  return total;
}

KRILL_GRID_KERNEL(coarsen_star, StarOperatorArgs) {
  const TransferAxis *axis = args->axis;
  const Patch patch = patch_of(axis, i, j, k);
  const ptrdiff_t coarse[3] = {i, j, k};
  const bool adds = args->fine_row_field != args->row_field;
  if (adds && !patch.at_wall)
    return;
  bool near_wall = false;
  for (int a = 0; a < 3; a++)
    near_wall |= axis[a].wall_share && (coarse[a] < 2 || coarse[a] >= axis[a].work - 2);
  const int layers = near_wall ? 0 : regular_layers(&patch);
  double side[3][2] = {{0, 0}, {0, 0}, {0, 0}};
  double centre = layers == 1   ? coarsen_regular(args, &patch, 1, coarse, side)
                  : layers == 3 ? coarsen_regular(args, &patch, 3, coarse, side)
                                : coarsen_any(args, &patch, near_wall, coarse, side);
  const ptrdiff_t node = work_node(axis, i, j, k);
  for (int a = 0; a < 3; a++) {
    for (int end = 0; end < 2 && args->side[a][0]; end++) {
      args->side[a][end][node] = side[a][end] + (adds ? args->side[a][end][node] : 0);
      centre -= side[a][end];
    }
  }
  args->centre[node] = centre + (adds ? args->centre[node] : 0);
}

/* Adds `value` times the interpolation's row for a fine column to the coarse row's planes. */
KRILL_INLINE void spread_column(const BoxOperatorArgs *args, const double *distance, double value,
                                ptrdiff_t node) {
  int first[3];
  double upper[3];
  for (int a = 0; a < 3; a++) {
    first[a] = (int)(distance[a] + args->width[a]);
    upper[a] = distance[a] + args->width[a] - first[a];
  }
  for (int c = 0; c <= (upper[2] > 0); c++) {
    for (int b = 0; b <= (upper[1] > 0); b++) {
      const int line = (first[2] + c) * (2 * args->width[1] + 1) + first[1] + b;
      double *const *coarse = args->coarse + (ptrdiff_t)line * (2 * args->width[0] + 1) + first[0];
      const double part = value * (c ? upper[2] : 1 - upper[2]) * (b ? upper[1] : 1 - upper[1]);
      coarse[0][node] += part * (1 - upper[0]);
      if (upper[0] > 0)
        coarse[1][node] += part * upper[0];
    }
  }
}

/* hat[a][1 + t][1 + d] is what fine node t of a patch takes along axis a from the coarse node d
   away. Lines of three are padded to four, so that they vectorise. */
typedef double Hats[3][5][4];

KRILL_INLINE void add_line(double *sum, double factor, const double *line) {
  for (int x = 0; x < 4; x++)
    sum[x] += factor * line[x];
}

/* Adds one fine point's part of a coarse row to `row`. The interpolation is a product of hats, so
   this contracts one axis at a time. */
KRILL_INLINE void contract_point(const BoxOperatorArgs *args, const Patch *patch, int p,
                                 double (*weight)[3][3], Hats hat, double (*row)[3][4]) {
  const signed char *offset = args->offset[p];
  const Support *support = patch->support;
  for (int c = 0; c < support[2].count; c++) {
    double layer[3][4] = {{0}};
    for (int b = 0; b < support[1].count; b++) {
      const int at[3] = {support[0].first, support[1].first + b, support[2].first + c};
      const double *fine = args->fine[p] + fine_node(args->axis, at);
      double line[4] = {0};
      for (int a = 0; a < support[0].count; a++)
        add_line(line, weight[c][b][a] * fine[a], hat[0][1 + a + offset[0]]);
      UNROLLED
      for (int y = 0; y < 3; y++)
        add_line(layer[y], hat[1][1 + b + offset[1]][y], line);
    }
    UNROLLED
    for (int z = 0; z < 3; z++) {
      UNROLLED
      for (int y = 0; y < 3; y++)
        add_line(row[z][y], hat[2][1 + c + offset[2]][z], layer[y]);
    }
  }
}

/* For patches and stencils of at most three nodes along each axis. */
KRILL_INLINE void coarsen_narrow(const BoxOperatorArgs *args, const Patch *patch,
                                 const ptrdiff_t *coarse) {
  const Support *support = patch->support;
  const int *width = args->width;
  double weight[3][3][3];
  double row[3][3][4] = {{{0}}};
  Hats hat;
  int at[3];
  FOR_PATCH(at, *patch) {
    weight[at[2] - support[2].first][at[1] - support[1].first][at[0] - support[0].first] =
        row_weight(args->axis, patch, at, args->fields, args->row_field, args->fine_row_field);
  }
  for (int a = 0; a < 3; a++) {
    for (int t = -width[a]; t < support[a].count + width[a]; t++) {
      const double distance = args->axis[a].position[support[a].first + t] - (double)coarse[a];
      for (int d = 0; d < 4; d++)
        hat[a][1 + t][d] = positive_part(1 - fabs(distance + 1 - d));
    }
  }
  for (int p = 0; p < args->points; p++)
    contract_point(args, patch, p, weight, hat, row);
  double *const *plane = args->coarse;
  const ptrdiff_t node = work_node(args->axis, coarse[0], coarse[1], coarse[2]);
  for (int z = 1 - width[2]; z <= 1 + width[2]; z++) {
    for (int y = 1 - width[1]; y <= 1 + width[1]; y++) {
      for (int x = 1 - width[0]; x <= 1 + width[0]; x++)
        (*plane++)[node] += row[z][y][x];
    }
  }
}

KRILL_GRID_KERNEL(coarsen_box, BoxOperatorArgs) {
  const TransferAxis *axis = args->axis;
  const Patch patch = patch_of(axis, i, j, k);
  const ptrdiff_t coarse[3] = {i, j, k};
  if (args->fine_row_field != args->row_field && !patch.at_wall)
    return;
  bool narrow = true;
  for (int a = 0; a < 3; a++)
    narrow &= args->width[a] <= 1 && patch.support[a].count <= 3;
  if (narrow) {
    coarsen_narrow(args, &patch, coarse);
    return;
  }
  int at[3];
  FOR_PATCH(at, patch) {
    const double weight =
        row_weight(axis, &patch, at, args->fields, args->row_field, args->fine_row_field);
    for (int p = 0; p < args->points; p++) {
      double distance[3];
      for (int a = 0; a < 3; a++)
        distance[a] = axis[a].position[at[a] + args->offset[p][a]] - (double)coarse[a];
      spread_column(args, distance, weight * args->fine[p][fine_node(axis, at)],
                    work_node(axis, i, j, k));
    }
  }
}

/* Whether, along some axis, a node's couplings to one side add up to the wrong sign. */
KRILL_INLINE bool is_convective(const UpwindArgs *args, double sign, ptrdiff_t node) {
  for (int a = 0; a < 3; a++) {
    double lower = 0;
    double upper = 0;
    for (int p = 0; p < args->points; p++) {
      lower += args->offset[p][a] < 0 ? sign * plane_at(args->plane[p], node) : 0;
      upper += args->offset[p][a] > 0 ? sign * plane_at(args->plane[p], node) : 0;
    }
    if ((lower > 0) != (upper > 0) && lower + upper <= 0)
      return true;
  }
  return false;
}

KRILL_KERNEL(upwind_couplings, UpwindArgs) {
  const int middle = args->points / 2;
  double *centre = args->plane[middle] + i;
  const double sign = *centre < 0 ? -1 : 1;
  bool downwind = false;
  for (int p = 0; p < args->points; p++)
    downwind |= p != middle && sign * plane_at(args->plane[p], i) > 0;
  if (!downwind || !is_convective(args, sign, i))
    return;
  for (int p = 0; p < middle; p++) {
    if (!args->plane[p] || !args->plane[args->points - 1 - p])
      continue;
    double *lower = args->plane[p] + i;
    double *upper = args->plane[args->points - 1 - p] + i;
    const double skew = fabs(*lower - *upper) / 2;
    const double diffusion =
        sign * positive_part(skew - positive_part(-sign * (*lower + *upper) / 2));
    *lower -= diffusion;
    *upper -= diffusion;
    *centre += 2 * diffusion;
  }
}

KRILL_INLINE int walls_at(const FixedNodeArgs *args, const int *at) {
  int walls = 0;
  for (int a = 0; a < 3; a++)
    walls += at[a] == args->wall[a][0] || at[a] == args->wall[a][1];
  return walls;
}

/* The sum of the neighbours' couplings to a node. On a wall, only those along it count. */
KRILL_INLINE double couplings_to(const FixedNodeArgs *args, int node) {
  const int *size = args->size;
  const int stride[3] = {1, size[0], size[0] * size[1]};
  const int at[3] = {node % size[0], node / size[0] % size[1], node / stride[2]};
  double sum = 0;
  for (int side = 0; side < 6; side++) {
    const int a = side / 2;
    const int step = side % 2 ? -1 : 1;
    int near[3] = {at[0], at[1], at[2]};
    near[a] += step;
    if (near[a] >= 0 && near[a] < size[a] && (!walls_at(args, at) || walls_at(args, near)))
      sum += plane_at(args->planes.side[a][side % 2], node + step * stride[a]);
  }
  return sum;
}

KRILL_SUM_KERNEL(rescale_fixed_nodes, FixedNodeArgs, 1) {
  bool fixed = true;
  for (int side = 0; side < 6 && fixed; side++)
    fixed = plane_at(args->planes.side[side / 2][side % 2], i) == 0;
  const double used = fixed ? couplings_to(args, (int)i) : 0;
  if (args->centre)
    args->centre[i] = used != 0 ? -used : plane_at(args->planes.centre, i);
  KRILL_RESULT(0) += used != 0;
}

KRILL_SUM_KERNEL(sum_axis_strengths, StrengthArgs, 4) {
  const double sign = plane_at(args->planes.centre, i * args->step) < 0 ? -1 : 1;
  double strength[3];
  double total = 0;
  for (int a = 0; a < 3; a++) {
    const double lower = -sign * plane_at(args->planes.side[a][0], i * args->step);
    const double upper = -sign * plane_at(args->planes.side[a][1], i * args->step);
    strength[a] = fabs(lower) < fabs(upper) ? fabs(lower) : fabs(upper);
    KRILL_RESULT(3) += lower + upper >= 0 && fabs(lower - upper) > 1.02 * (lower + upper);
    total += strength[a];
  }
  for (int a = 0; a < 3; a++)
    KRILL_RESULT(a) += total > 0 ? strength[a] / total : 0;
}
